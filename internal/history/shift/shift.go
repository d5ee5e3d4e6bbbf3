// Package shift finds where a series of noisy values moved to another level.
//
// Whether a stretch of the series has a shift is decided by a permutation test on ranks
// (test.go). It assumes only that the order of the values means nothing while the level
// holds, so its rate of false alarms is the same under any noise. Where the shift lies
// is then a matter of likelihood, under noise with a heavy tail (locate.go).
package shift

import (
	"math"
	"slices"
)

// Shift is a change of level.
type Shift struct {
	// At is the index of the first value of the new level. It may well be any from Earliest to Latest.
	At, Earliest, Latest int
	Before, After        float64 // medians, as far as the neighbouring shifts
}

// Change is a fraction of the level before. It is infinite if that was zero.
func (s Shift) Change() float64 {
	if s.After == s.Before {
		return 0
	}
	return (s.After - s.Before) / math.Abs(s.Before)
}

func (s Shift) exceeds(tolerance float64) bool { return math.Abs(s.Change()) > tolerance }

// Find gives the shifts that are larger than a fraction of their level, in order.
// Alpha bounds the chance that it finds any in a series that has none.
func Find(values []float64, alpha, tolerance float64) []Shift {
	bounds := slices.Concat([]int{0}, split(values, 0, len(values), alpha), []int{len(values)})
	// Each cut was made while others were unknown. It is now judged and placed between its neighbours.
	var shifts []Shift
	for i := 1; i+1 < len(bounds); {
		from := bounds[i-1]
		s := locate(values[from:bounds[i+1]], bounds[i]-from)
		if !s.exceeds(tolerance) {
			bounds, shifts, i = slices.Delete(bounds, i, i+1), nil, 1
			continue
		}
		s.At, s.Earliest, s.Latest = from+s.At, from+s.Earliest, from+s.Latest
		bounds[i], shifts = s.At, append(shifts, s)
		i++
	}
	for i := range shifts {
		shifts[i].Before, shifts[i].After = median(values[bounds[i]:bounds[i+1]]), median(values[bounds[i+1]:bounds[i+2]])
	}
	return shifts
}

// split cuts values[from:to] until no part has a shift.
func split(values []float64, from, to int, alpha float64) []int {
	part := values[from:to]
	cuts := test(part, alpha)
	if len(cuts) == 0 {
		return nil
	}
	// A cut that is one value off would leave a part that seems to have a shift of its own.
	bounds := slices.Concat([]int{0}, cuts, []int{len(part)})
	for i := 1; i+1 < len(bounds); i++ {
		bounds[i] = bounds[i-1] + locate(part[bounds[i-1]:bounds[i+1]], bounds[i]-bounds[i-1]).At
	}
	var all []int
	for i := 1; i < len(bounds); i++ {
		all = append(append(all, split(values, from+bounds[i-1], from+bounds[i], alpha)...), from+bounds[i])
	}
	return all[:len(all)-1]
}

// Exact is Find for values that have no noise, where every step is a shift.
func Exact(values []float64, tolerance float64) (shifts []Shift) {
	for i := 1; i < len(values); i++ {
		if s := (Shift{At: i, Earliest: i, Latest: i, Before: values[i-1], After: values[i]}); s.exceeds(tolerance) {
			shifts = append(shifts, s)
		}
	}
	return shifts
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[(len(sorted)-1)/2]/2 + sorted[len(sorted)/2]/2
}
