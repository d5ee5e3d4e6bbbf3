package hcleval

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Parser turns a known value that is not null into a Go value.
type Parser[T any] func(cty.Value) (T, error)

// Expected is the error for a value that is not what a parser wants.
func Expected(what string, v cty.Value) error {
	got := Describe(v)
	if IsString(v) {
		got = strconv.Quote(got)
	}
	return fmt.Errorf("expected %s, not %s", what, Shorten(got, 80))
}

func collection(v cty.Value) (cty.Value, error) {
	if !v.CanIterateElements() {
		return v, Expected("a list, a set or a map", v)
	}
	return v, nil
}

// Text parses a string, a number or a bool.
func Text(v cty.Value) (string, error) {
	if !v.Type().IsPrimitiveType() {
		return "", Expected("a string", v)
	}
	return Describe(v), nil
}

// NonEmptyText refuses "".
func NonEmptyText(v cty.Value) (string, error) {
	s, err := Text(v)
	if err == nil && s == "" {
		err = errors.New("it cannot be empty")
	}
	return s, err
}

// Boolean also takes the words, in any letter case.
func Boolean(v cty.Value) (bool, error) {
	if v.Type().IsPrimitiveType() {
		if s := strings.ToLower(Describe(v)); s == "true" || s == "false" {
			return s == "true", nil
		}
	}
	return false, Expected("true or false", v)
}

// ToNumber also takes a number in quotes.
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

// Integer parses a whole number within bounds.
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

// ByteSize parses a size within bounds.
func ByteSize(least, most int64) Parser[int] {
	return func(v cty.Value) (int, error) {
		n, err := measure(quantity.ParseBytes)(v)
		if err == nil && (n < least || n > most) {
			err = Expected(fmt.Sprintf("a size from %s to %s", quantity.FormatBytes(least), quantity.FormatBytes(most)), v)
		}
		return int(n), err
	}
}

// BitRate parses bits per second.
func BitRate(v cty.Value) (float64, error) {
	rate, err := measure(quantity.ParseBitRate)(v)
	if err == nil && rate < 1 {
		err = Expected("at least 1bit/s", v)
	}
	return rate, err
}

// Duration parses one of up to a year.
func Duration(v cty.Value) (time.Duration, error) {
	d, err := measure(quantity.ParseDuration)(v)
	if err == nil && d > maxDuration {
		err = Expected("at most "+quantity.FormatDuration(maxDuration), v)
	}
	return d, err
}

// PositiveDuration refuses 0.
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

// ListOf parses each element of a list.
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

// OneOrMore takes a single value for a list of one.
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

// StartsWithProgram refuses a command line that names no program.
func StartsWithProgram(parse Parser[[]string]) Parser[[]string] {
	return func(v cty.Value) ([]string, error) {
		argv, err := parse(v)
		if err != nil || len(argv) == 0 || argv[0] == "" {
			return nil, Expected(`a list of a program and its arguments, such as ["ls", "-l"]`, v)
		}
		return argv, nil
	}
}

// CommandLine parses a program and its arguments.
func CommandLine(v cty.Value) ([]string, error) { return StartsWithProgram(ListOf(Text))(v) }
