package spec

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// unknown stands for a value that failed, or that only a run can give.
var unknown = cty.DynamicVal

// parser turns a known value that is not null into a Go value.
type parser[T any] func(cty.Value) (T, error)

// option is the value of an attribute that may be absent, null or wrong.
type option[T any] struct {
	value T
	attr  *attribute // nil if there is no value
}

func (o option[T]) given() bool { return o.attr != nil }

func (o option[T]) or(fallback T) T {
	if o.given() {
		return o.value
	}
	return fallback
}

// get evaluates one attribute. As in Terraform, null is the same as leaving it out.
func get[T any](s scope, name string, parse parser[T]) option[T] {
	attr := s.attrs[name]
	if attr == nil {
		return option[T]{}
	}
	v := s.eval(attr.expr, s.ctx)
	if !v.IsWhollyKnown() {
		if s.failures++; len(s.errors) == 0 && !s.unknownsExpected {
			s.errorf(attr.expr.Range(), "Invalid "+name, "This has no value. Is a function given null?")
		}
		return option[T]{}
	}
	if v.IsNull() {
		return option[T]{}
	}
	value, err := parse(v)
	if err != nil {
		d := diagnostic(attr.expr.Range(), "Invalid "+name, "%s", sentence(err.Error()))
		d.Expression, d.EvalContext = attr.expr, s.ctx
		s.add(d)
		return option[T]{}
	}
	return option[T]{value, attr}
}

// need is get for an attribute that must have a value.
func need[T any](s scope, name string, parse parser[T]) option[T] {
	before := s.failures
	o := get(s, name, parse)
	if !o.given() && s.failures == before {
		s.errorf(s.placeOf(name), "Missing "+name, "The attribute %q is required here, and cannot be null.", name)
	}
	return o
}

// placeOf is where an attribute stands, or else where its block does.
func (b *block) placeOf(name string) hcl.Range {
	if attr := b.attrs[name]; attr != nil {
		return attr.at
	}
	return b.at
}

func sentence(s string) string {
	if !strings.HasSuffix(s, ".") && !strings.HasSuffix(s, "?") {
		s += "."
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

func isPresent(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }
func isString(v cty.Value) bool  { return isPresent(v) && v.Type() == cty.String }

func isMapping(v cty.Value) bool {
	return isPresent(v) && (v.Type().IsObjectType() || v.Type().IsMapType())
}

func isSequence(v cty.Value) bool { return isPresent(v) && v.CanIterateElements() && !isMapping(v) }

func expected(what string, v cty.Value) error {
	got := describe(v)
	if isString(v) {
		got = strconv.Quote(got)
	}
	return fmt.Errorf("expected %s, not %s", what, shorten(got, 80))
}

// describe spells a value briefly, as in the name of a case.
func describe(v cty.Value) string {
	if name, ok := referenceName(v); ok {
		return name
	}
	var parts []string
	switch {
	case !isPresent(v) || v.Type() == unmeasuredType:
		return "null"
	case v.Type() == cty.String:
		return v.AsString()
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True())
	case v.Type() == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact {
			return strconv.FormatInt(n, 10)
		}
		f, _ := v.AsBigFloat().Float64()
		return strconv.FormatFloat(f, 'f', -1, 64)
	case isMapping(v):
		for key, element := range v.Elements() {
			parts = append(parts, key.AsString()+"="+describe(element))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	for _, element := range v.Elements() {
		parts = append(parts, describe(element))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func collection(v cty.Value) (cty.Value, error) {
	if !v.CanIterateElements() {
		return v, expected("a list, a set or a map", v)
	}
	return v, nil
}

func text(v cty.Value) (string, error) {
	if !v.Type().IsPrimitiveType() {
		return "", expected("a string", v)
	}
	return describe(v), nil
}

func nonEmptyText(v cty.Value) (string, error) {
	s, err := text(v)
	if err == nil && s == "" {
		err = errors.New("it cannot be empty")
	}
	return s, err
}

func boolean(v cty.Value) (bool, error) {
	if v.Type().IsPrimitiveType() {
		if s := strings.ToLower(describe(v)); s == "true" || s == "false" {
			return s == "true", nil
		}
	}
	return false, expected("true or false", v)
}

func toNumber(v cty.Value) (*big.Float, error) {
	if isString(v) && strings.Contains(v.AsString(), ",") {
		return nil, fmt.Errorf("%w; write a decimal point in place of a decimal comma, and no separator for thousands", expected("a number", v))
	}
	n, err := convert.Convert(v, cty.Number)
	if err != nil {
		return nil, expected("a number", v)
	}
	if outOfRange(n.AsBigFloat()) {
		return nil, errHugeNumber
	}
	return n.AsBigFloat(), nil
}

func integer[T int | int64](least, most T) parser[T] {
	return func(v cty.Value) (T, error) {
		f, err := toNumber(v)
		if err != nil {
			return 0, err
		}
		n, accuracy := f.Int64()
		if accuracy != big.Exact || n < int64(least) || n > int64(most) {
			return 0, expected(fmt.Sprintf("a whole number from %d to %d", least, most), v)
		}
		return T(n), nil
	}
}

// positive parses a number above 0.
func positive(most float64) parser[float64] {
	return func(v cty.Value) (float64, error) {
		n, err := toNumber(v)
		if err != nil {
			return 0, err
		}
		f, _ := n.Float64()
		if f <= 0 || f > most {
			return 0, expected(fmt.Sprintf("a number above 0 and at most %g", most), v)
		}
		return f, nil
	}
}

// measure adapts one of package quantity's parsers.
func measure[T any](parse func(string) (T, error)) parser[T] {
	return func(v cty.Value) (value T, err error) {
		s, err := text(v)
		if err != nil {
			return value, err
		}
		return parse(s)
	}
}

func byteSize(least, most int64) parser[int] {
	return func(v cty.Value) (int, error) {
		n, err := measure(quantity.ParseBytes)(v)
		if err == nil && (n < least || n > most) {
			err = expected(fmt.Sprintf("a size from %s to %s", quantity.FormatBytes(least), quantity.FormatBytes(most)), v)
		}
		return int(n), err
	}
}

func bitRate(v cty.Value) (float64, error) {
	rate, err := measure(quantity.ParseBitRate)(v)
	if err == nil && rate < 1 {
		err = expected("at least 1bit/s", v)
	}
	return rate, err
}

func duration(v cty.Value) (time.Duration, error) {
	d, err := measure(quantity.ParseDuration)(v)
	if err == nil && d > maxDuration {
		err = expected("at most "+quantity.FormatDuration(maxDuration), v)
	}
	return d, err
}

func positiveDuration(v cty.Value) (time.Duration, error) {
	d, err := duration(v)
	if err == nil && d == 0 {
		err = expected("a duration above 0", v)
	}
	return d, err
}

var messageCount = integer[int64](1, math.MaxInt64>>10)

// oneOf parses an enumerated value, in any letter case.
func oneOf[S ~string](choices ...S) parser[S] {
	return func(v cty.Value) (S, error) {
		s, err := text(v)
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(choices, func(choice S) bool { return strings.EqualFold(string(choice), strings.TrimSpace(s)) })
		if i < 0 {
			return "", fmt.Errorf("%q is not one of the choices.%s", shorten(s, 80), suggest(s, choices))
		}
		return choices[i], nil
	}
}

func listOf[T any](parse parser[T]) parser[[]T] {
	return func(v cty.Value) (list []T, err error) {
		if !isSequence(v) {
			return nil, expected("a list", v)
		}
		for _, element := range v.Elements() {
			if element.IsNull() {
				return nil, errors.New("the list holds a null")
			}
			item, err := parse(element)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		return list, nil
	}
}

func oneOrMore[T any](parse parser[T]) parser[[]T] {
	return func(v cty.Value) ([]T, error) {
		if !isSequence(v) {
			v = cty.TupleVal([]cty.Value{v})
		}
		return listOf(parse)(v)
	}
}

func exactly[T any](n int, parse parser[[]T]) parser[[]T] {
	return func(v cty.Value) ([]T, error) {
		list, err := parse(v)
		if err == nil && len(list) != n {
			err = expected(fmt.Sprintf("a list of %d", n), v)
		}
		return list, err
	}
}

// firstRepeat returns the first element that an earlier one equals.
func firstRepeat[T comparable](list []T) (repeated T, found bool) {
	seen := make(map[T]bool, len(list))
	for _, element := range list {
		if seen[element] {
			return element, true
		}
		seen[element] = true
	}
	return repeated, false
}

func startsWithProgram(parse parser[[]string]) parser[[]string] {
	return func(v cty.Value) ([]string, error) {
		argv, err := parse(v)
		if err != nil || len(argv) == 0 || argv[0] == "" {
			return nil, expected(`a list of a program and its arguments, such as ["ls", "-l"]`, v)
		}
		return argv, nil
	}
}

func commandLine(v cty.Value) ([]string, error) { return startsWithProgram(listOf(text))(v) }
