package quantity_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

func check[T comparable](t *testing.T, parse func(string) (T, error), accepted map[string]T, refused map[string]string) {
	t.Helper()
	for text, want := range accepted {
		if got, err := parse(text); got != want || err != nil {
			t.Errorf("%q: got %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range refused {
		if got, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %s", text, got, err, want)
		}
	}
}

func TestParseBytes(t *testing.T) {
	check(t, quantity.ParseBytes, map[string]int64{
		"0": 0, "512": 512, "64B": 64, "64 bytes": 64, "4KiB": 4096, " 4 KiB ": 4096, "4kib": 4096, "4KIB": 4096, "4K": 4096, "4k": 4096,
		"4Ki": 4096, "4KB": 4000, "4kB": 4000, "1MB": 1e6, "2.5MiB": 5 << 19, "1G": 1 << 30, "1e3": 1000,
	}, map[string]string{
		"4Mb": `"4MiB" (powers of 1024) or "4MB"`, "4mb": "bits", "4b": `"4B"`, "4Mbit": "bits", "1,5MiB": `"1.5MiB" or "15MiB"`,
		"4\u00a0KiB": "non-breaking", "“4K”": "curly", "-1": "negative", "0.1KiB": "whole", "1e30": "too large",
		"": "write a number", "4XB": "write a number", "4K 4K": "write a number", "4\u212a": "write a number",
	})
}

func TestParseBitRate(t *testing.T) {
	check(t, quantity.ParseBitRate, map[string]float64{
		"10Gbit/s": 10e9, "10 GBIT/S": 10e9, "10Gbps": 10e9, "10gbps": 10e9, "10Gb/s": 10e9, "10G": 10e9, "2.5Mbit": 2.5e6,
		"9600bps": 9600, "1GB/s": 8e9, "1MBps": 8e6, "1KiB/s": 8192,
	}, map[string]string{"10GBPS": `"10Gbit/s" or "10GB/s"`, "10GB": "bits or bytes", "1gib/s": "bits or bytes", "100": "a unit", "1,5Gbps": "comma"})
}

func TestParseDuration(t *testing.T) {
	const us = time.Microsecond
	check(t, quantity.ParseDuration, map[string]time.Duration{
		"0": 0, "0s": 0, "250us": 250 * us, "250\u00b5s": 250 * us, "250 \u03bcs": 250 * us, "250US": 250 * us, "2.9s": 2900 * time.Millisecond,
		"1m30s": 90 * time.Second, "1 min 30 sec": 90 * time.Second, "2h": 2 * time.Hour,
	}, map[string]string{"5": `"5s", "5ms" or "5us"`, "1m30": "no unit", "": "write a number", "1d": "write a number", "-1s": "negative", "0.1ns": "nanosecond", "1e9h": "too large"})
}

func TestFormat(t *testing.T) {
	for _, test := range [][2]string{
		{quantity.FormatBytes(0), "0B"}, {quantity.FormatBytes(1000), "1000B"}, {quantity.FormatBytes(129 << 10), "129KiB"},
		{quantity.FormatBytes(5 << 19), "2.5MiB"}, {quantity.FormatBytes(1<<20 - 1), "1MiB"},
		{quantity.FormatBitRate(9.4159e9), "9.42Gbit/s"}, {quantity.FormatBitRate(999.9e6), "1Gbit/s"},
		{quantity.FormatDuration(0), "0s"}, {quantity.FormatDuration(268435456), "268ms"}, {quantity.FormatDuration(1500), "1.5us"},
		{quantity.FormatDuration(10 * time.Minute), "10m"}, {quantity.FormatDuration(130 * time.Second), "2m10s"}, {quantity.FormatDuration(time.Hour), "1h"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %s, want %s", test[0], test[1])
		}
	}
}

// Whatever parses is not negative, and prints as something that parses to nearly the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"4KiB", "1.5e3 MB", "10Gbit/s", "1m30.5s", "1,5", ".5K", "5.s"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		roundTrip(t, text, quantity.ParseBitRate, quantity.FormatBitRate)
		roundTrip(t, text, quantity.ParseDuration, quantity.FormatDuration)
		// A rounded size need not be a whole number of bytes.
		if n, err := quantity.ParseBytes(text); err == nil && n < 0 {
			t.Errorf("%q is %d bytes", text, n)
		}
	})
}

func roundTrip[T float64 | time.Duration](t *testing.T, text string, parse func(string) (T, error), format func(T) string) {
	t.Helper()
	value, err := parse(text)
	if err != nil || value > 1e18 || value >= 0 && value < 1 {
		return
	}
	again, err := parse(format(value))
	if err != nil || math.Abs(float64(again-value)) > float64(value)/100 {
		t.Errorf("%q is %v, prints as %s, and that is %v, %v", text, value, format(value), again, err)
	}
}
