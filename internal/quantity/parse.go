// Package quantity reads and writes sizes, bit rates and durations. It accepts
// what people type, and refuses what has two meanings.
package quantity

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
	"unicode"
)

const maxLength = 64

var (
	term     = regexp.MustCompile(`^\+?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?) *([\pL/]*) *`)
	sizeUnit = regexp.MustCompile(`^(?:([kmgtKMGT])([iI]?))?(?i)(b|bytes?|bits?)?$`)
	rateUnit = regexp.MustCompile(`^(?:([kmgtKMGT])([iI]?))?(?i)(?:(b|bytes?|bits?)(ps|/s|/sec)?)?$`)
)

// ParseBytes reads a size such as "4KiB", "1 MB", "4K" (4096) or "512".
func ParseBytes(text string) (int64, error) {
	return parse(text, "size", func(s string) (int64, error) {
		number, unit, rest := cut(s)
		m := sizeUnit.FindStringSubmatch(unit)
		if number == "" || rest != "" || m == nil {
			return 0, errors.New(`write a number and one of B, KiB, MiB, GiB, TiB, KB, MB, GB or TB, as in "4KiB"`)
		}
		prefix, binary, base := strings.ToUpper(m[1]), m[2] != "", m[3]
		if isBits(base) || base == "b" && !binary {
			if prefix == "" {
				return 0, fmt.Errorf("%s can mean bits; for bytes write %q", unit, number+"B")
			}
			return 0, fmt.Errorf("%s can mean bits; for bytes write %q (powers of 1024) or %q (powers of 1000)",
				unit, number+prefix+"iB", number+prefix+"B")
		}
		size := times(number, multiplier(prefix, binary || base == ""))
		if !size.IsInt() {
			return 0, errors.New("it is not a whole number of bytes")
		}
		return truncate(size)
	})
}

// ParseBitRate reads a rate such as "10Gbit/s", "10Gbps" or "1.25GB/s", and
// returns bits per second.
func ParseBitRate(text string) (float64, error) {
	return parse(text, "bit rate", func(s string) (float64, error) {
		number, unit, rest := cut(s)
		m := rateUnit.FindStringSubmatch(unit)
		if number == "" || rest != "" || unit == "" || m == nil {
			return 0, errors.New(`write a number and a unit such as bit/s, Mbit/s, Gbit/s or GB/s, as in "10Gbit/s"`)
		}
		prefix, binary, base, per := strings.ToUpper(m[1]), m[2] != "", m[3], m[4]
		// A lone B tells bytes from bits only if its letter case was chosen.
		shouted := base == "B" && per == strings.ToUpper(per)
		if shouted || base == "b" && binary {
			stem := number + prefix + strings.ToLower(m[2])
			return 0, fmt.Errorf("%s can mean bits or bytes; write %q or %q", unit, stem+"bit/s", stem+"B/s")
		}
		scale := multiplier(prefix, binary)
		if base != "" && base != "b" && !isBits(base) {
			scale *= 8
		}
		rate, _ := times(number, scale).Float64()
		return rate, nil
	})
}

// ParseDuration reads a duration such as "250us", "250 µs", "1.5s" or "1m30s".
// Only zero needs no unit.
func ParseDuration(text string) (time.Duration, error) {
	return parse(text, "duration", func(s string) (time.Duration, error) {
		total := new(big.Rat)
		for more := s != "0"; more; more = s != "" {
			number, unit, rest := cut(s)
			if number != "" && unit == "" && rest == "" {
				return 0, fmt.Errorf("it has no unit; write %q, %q or %q", number+"s", number+"ms", number+"us")
			}
			scale := timeUnit(unit)
			if scale == 0 {
				return 0, errors.New(`write a number and one of ns, us, ms, s, m or h, as in "250us"`)
			}
			total.Add(total, times(number, int64(scale)))
			s = rest
		}
		ns, err := truncate(total)
		if ns == 0 && err == nil && total.Sign() != 0 {
			err = errors.New("it is less than a nanosecond")
		}
		return time.Duration(ns), err
	})
}

func timeUnit(unit string) time.Duration {
	// Upper case folds the micro sign and the Greek mu together.
	switch strings.ToLower(strings.ToUpper(unit)) {
	case "ns", "nsec":
		return time.Nanosecond
	case "us", "μs", "usec", "μsec":
		return time.Microsecond
	case "ms", "msec":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hour", "hours":
		return time.Hour
	}
	return 0
}

// parse refuses what is wrong in any kind of quantity, and hands the rest to read.
func parse[T any](text, kind string, read func(string) (T, error)) (value T, err error) {
	s := strings.Trim(strings.ReplaceAll(text, "\t", " "), " \r\n")
	switch {
	case len(s) > maxLength:
		return value, fmt.Errorf("%.20q... is too long for a %s", s, kind)
	case strings.Contains(s, ","):
		err = fmt.Errorf("a comma can be a decimal comma or separate thousands; write %q or %q",
			strings.Replace(s, ",", ".", 1), strings.ReplaceAll(s, ",", ""))
	case strings.ContainsFunc(s, func(r rune) bool { return r != ' ' && unicode.Is(unicode.Zs, r) }):
		err = errors.New("it holds a non-breaking space; use an ordinary space or none")
	case strings.ContainsAny(s, "“”‘’„"):
		err = errors.New("it holds curly quotes; remove them")
	case strings.HasPrefix(s, "-"):
		err = errors.New("it is negative")
	default:
		value, err = read(s)
	}
	if err != nil {
		err = fmt.Errorf("%q is not a %s: %w", text, kind, err)
	}
	return value, err
}

// cut takes a number and its unit off the front of s. The number is empty if there is none.
func cut(s string) (number, unit, rest string) {
	m := term.FindStringSubmatch(s)
	if m == nil {
		return "", "", s
	}
	return m[1], m[2], s[len(m[0]):]
}

func isBits(base string) bool { return strings.HasPrefix(strings.ToLower(base), "bit") }

func multiplier(prefix string, binary bool) int64 {
	scale, step := int64(1), int64(1000)
	if binary {
		step = 1024
	}
	if prefix != "" {
		for range strings.Index("KMGT", prefix) + 1 {
			scale *= step
		}
	}
	return scale
}

// times multiplies exactly, so that "2.9s" is not a nanosecond short.
func times(number string, scale int64) *big.Rat {
	r, _ := new(big.Rat).SetString(number) // cut matched it
	return r.Mul(r, big.NewRat(scale, 1))
}

func truncate(r *big.Rat) (int64, error) {
	whole := new(big.Int).Quo(r.Num(), r.Denom())
	if !whole.IsInt64() {
		return 0, errors.New("it is too large")
	}
	return whole.Int64(), nil
}
