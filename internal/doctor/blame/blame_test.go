package blame

import (
	"fmt"
	"slices"
	"testing"
)

// Sixteen NICs hang on two switches, and every pair is observed.
const (
	nics        = 16
	firstSwitch = 100
)

func everyPair(bad func(a, b int) bool) (observations []Observation) {
	for a := range nics {
		for b := range a {
			route := []Crossing{{Part(a), 1}, {Part(b), 1}, {Part(firstSwitch + a/8), 1}}
			if a/8 != b/8 {
				route = append(route, Crossing{Part(firstSwitch + b/8), 1})
			}
			observations = append(observations, Observation{route, bad(a, b)})
		}
	}
	return observations
}

func TestExplain(t *testing.T) {
	anyOf := func(faulty ...int) func(a, b int) bool {
		return func(a, b int) bool { return slices.Contains(faulty, a) || slices.Contains(faulty, b) }
	}
	for name, test := range map[string]struct {
		bad  func(a, b int) bool
		want string
	}{
		"nothing":                  {anyOf(), "[]"},
		"a NIC":                    {anyOf(3), "[[3]]"},
		"a NIC, now and then":      {func(a, b int) bool { return b == 3 && a%2 == 0 }, "[[3]]"},
		"three NICs of one switch": {anyOf(1, 2, 5), "[[1] [2] [5]]"},
		"a switch":                 {func(_, b int) bool { return b < 8 }, "[[100]]"},
		"a switch and a NIC":       {func(a, b int) bool { return b < 8 || anyOf(12)(a, b) }, "[[100] [12]]"},
		"one pair":                 {func(a, b int) bool { return a == 9 && b == 2 }, "[[]]"},
	} {
		var suspects [][]Part
		for _, v := range Explain(everyPair(test.bad)) {
			suspects = append(suspects, v.Suspects)
		}
		if got := fmt.Sprint(suspects); got != test.want {
			t.Errorf("%s: the suspects are %s, want %s", name, got, test.want)
		}
	}
}
