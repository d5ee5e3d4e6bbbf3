package hcleval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Unknown stands for a value that failed, or that only a run can give.
var Unknown = cty.DynamicVal

// Parser turns a known value that is not null into a Go value.
type Parser[T any] func(cty.Value) (T, error)

func Sentence(s string) string {
	if !strings.HasSuffix(s, ".") && !strings.HasSuffix(s, "?") {
		s += "."
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

func IsPresent(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }
func IsString(v cty.Value) bool  { return IsPresent(v) && v.Type() == cty.String }

func IsMapping(v cty.Value) bool {
	return IsPresent(v) && (v.Type().IsObjectType() || v.Type().IsMapType())
}

func IsSequence(v cty.Value) bool { return IsPresent(v) && v.CanIterateElements() && !IsMapping(v) }

func Expected(what string, v cty.Value) error {
	got := Describe(v)
	if IsString(v) {
		got = strconv.Quote(got)
	}
	return fmt.Errorf("expected %s, not %s", what, Shorten(got, 80))
}

// Describe spells a value briefly, as in the name of a case.
func Describe(v cty.Value) string {
	if name, ok := HandleName(v); ok {
		return name
	}
	var parts []string
	switch {
	case !IsPresent(v) || v.Type() == unmeasuredType:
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
	case IsMapping(v):
		for key, element := range v.Elements() {
			parts = append(parts, key.AsString()+"="+Describe(element))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	for _, element := range v.Elements() {
		parts = append(parts, Describe(element))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func collection(v cty.Value) (cty.Value, error) {
	if !v.CanIterateElements() {
		return v, Expected("a list, a set or a map", v)
	}
	return v, nil
}

func Text(v cty.Value) (string, error) {
	if !v.Type().IsPrimitiveType() {
		return "", Expected("a string", v)
	}
	return Describe(v), nil
}

func NonEmptyText(v cty.Value) (string, error) {
	s, err := Text(v)
	if err == nil && s == "" {
		err = errors.New("it cannot be empty")
	}
	return s, err
}

func Boolean(v cty.Value) (bool, error) {
	if v.Type().IsPrimitiveType() {
		if s := strings.ToLower(Describe(v)); s == "true" || s == "false" {
			return s == "true", nil
		}
	}
	return false, Expected("true or false", v)
}

func ToNumber(v cty.Value) (*big.Float, error) {
	if IsString(v) && strings.Contains(v.AsString(), ",") {
		return nil, fmt.Errorf("%w; write a decimal point in place of a decimal comma, and no separator for thousands", Expected("a number", v))
	}
	n, err := convert.Convert(v, cty.Number)
	if err != nil {
		return nil, Expected("a number", v)
	}
	if outOfRange(n.AsBigFloat()) {
		return nil, errHugeNumber
	}
	return n.AsBigFloat(), nil
}

func Integer[T int | int64](least, most T) Parser[T] {
	return func(v cty.Value) (T, error) {
		f, err := ToNumber(v)
		if err != nil {
			return 0, err
		}
		n, accuracy := f.Int64()
		if accuracy != big.Exact || n < int64(least) || n > int64(most) {
			return 0, Expected(fmt.Sprintf("a whole number from %d to %d", least, most), v)
		}
		return T(n), nil
	}
}

// Positive parses a number above 0.
func Positive(most float64) Parser[float64] {
	return func(v cty.Value) (float64, error) {
		n, err := ToNumber(v)
		if err != nil {
			return 0, err
		}
		f, _ := n.Float64()
		if f <= 0 || f > most {
			return 0, Expected(fmt.Sprintf("a number above 0 and at most %g", most), v)
		}
		return f, nil
	}
}

// measure adapts one of package quantity's parsers.
func measure[T any](parse func(string) (T, error)) Parser[T] {
	return func(v cty.Value) (value T, err error) {
		s, err := Text(v)
		if err != nil {
			return value, err
		}
		return parse(s)
	}
}

func ByteSize(least, most int64) Parser[int] {
	return func(v cty.Value) (int, error) {
		n, err := measure(quantity.ParseBytes)(v)
		if err == nil && (n < least || n > most) {
			err = Expected(fmt.Sprintf("a size from %s to %s", quantity.FormatBytes(least), quantity.FormatBytes(most)), v)
		}
		return int(n), err
	}
}

func BitRate(v cty.Value) (float64, error) {
	rate, err := measure(quantity.ParseBitRate)(v)
	if err == nil && rate < 1 {
		err = Expected("at least 1bit/s", v)
	}
	return rate, err
}

func Duration(v cty.Value) (time.Duration, error) {
	d, err := measure(quantity.ParseDuration)(v)
	if err == nil && d > maxDuration {
		err = Expected("at most "+quantity.FormatDuration(maxDuration), v)
	}
	return d, err
}

func PositiveDuration(v cty.Value) (time.Duration, error) {
	d, err := Duration(v)
	if err == nil && d == 0 {
		err = Expected("a duration above 0", v)
	}
	return d, err
}

// OneOf parses an enumerated value, in any letter case.
func OneOf[S ~string](choices ...S) Parser[S] {
	return func(v cty.Value) (S, error) {
		s, err := Text(v)
		if err != nil {
			return "", err
		}
		i := slices.IndexFunc(choices, func(choice S) bool { return strings.EqualFold(string(choice), strings.TrimSpace(s)) })
		if i < 0 {
			return "", fmt.Errorf("%q is not one of the choices.%s", Shorten(s, 80), Suggest(s, choices))
		}
		return choices[i], nil
	}
}

func ListOf[T any](parse Parser[T]) Parser[[]T] {
	return func(v cty.Value) (list []T, err error) {
		if !IsSequence(v) {
			return nil, Expected("a list", v)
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

func OneOrMore[T any](parse Parser[T]) Parser[[]T] {
	return func(v cty.Value) ([]T, error) {
		if !IsSequence(v) {
			v = cty.TupleVal([]cty.Value{v})
		}
		return ListOf(parse)(v)
	}
}

func exactly[T any](n int, parse Parser[[]T]) Parser[[]T] {
	return func(v cty.Value) ([]T, error) {
		list, err := parse(v)
		if err == nil && len(list) != n {
			err = Expected(fmt.Sprintf("a list of %d", n), v)
		}
		return list, err
	}
}

// FirstRepeat returns the first element that an earlier one equals.
func FirstRepeat[T comparable](list []T) (repeated T, found bool) {
	seen := make(map[T]bool, len(list))
	for _, element := range list {
		if seen[element] {
			return element, true
		}
		seen[element] = true
	}
	return repeated, false
}

func StartsWithProgram(parse Parser[[]string]) Parser[[]string] {
	return func(v cty.Value) ([]string, error) {
		argv, err := parse(v)
		if err != nil || len(argv) == 0 || argv[0] == "" {
			return nil, Expected(`a list of a program and its arguments, such as ["ls", "-l"]`, v)
		}
		return argv, nil
	}
}

func CommandLine(v cty.Value) ([]string, error) { return StartsWithProgram(ListOf(Text))(v) }

// SortedKeys lists a map's keys in order.
func SortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// ToJSON differs from cty's encoder in that a handle becomes its name.
func ToJSON(v cty.Value) string {
	_, isHandle := HandleName(v)
	var parts []string
	switch {
	case isHandle || IsString(v) || IsPresent(v) && v.Type() == cty.Number && v.AsBigFloat().IsInf():
		return JSONString(Describe(v))
	case IsMapping(v):
		for key, element := range v.Elements() {
			parts = append(parts, JSONString(key.AsString())+":"+ToJSON(element))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case IsSequence(v):
		for _, element := range v.Elements() {
			parts = append(parts, ToJSON(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return Describe(v)
}

// JSONString quotes text.
func JSONString(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}
