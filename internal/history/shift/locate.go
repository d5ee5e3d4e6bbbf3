package shift

import (
	"math"
	"slices"
)

// locate places the one shift of some values, given roughly where it is. Ranks would
// place it worse, since they forget how far a value lies from each level.
func locate(values []float64, at int) Shift {
	const rounds = 3
	var costs []float64
	for range rounds {
		costs = costsOfCuts(values, at)
		at = 1 + slices.Index(costs, slices.Min(costs))
	}
	s := Shift{At: at, Earliest: at, Latest: at, Before: median(values[:at]), After: median(values[at:])}
	const odds = 20 // against a place that is still worth naming
	for i, cost := range costs {
		if cost-costs[at-1] < math.Log(odds) {
			s.Earliest, s.Latest = min(s.Earliest, i+1), max(s.Latest, i+1)
		}
	}
	return s
}

// costsOfCuts is the negative log-likelihood, less a constant, of a cut after each value
// but the last. The two levels and the noise are those that a cut at a given place shows.
func costsOfCuts(values []float64, at int) []float64 {
	before, after := median(values[:at]), median(values[at:])
	residuals := make([]float64, len(values))
	for i, v := range values {
		if residuals[i] = math.Abs(v - after); i < at {
			residuals[i] = math.Abs(v - before)
		}
	}
	const sigmasPerMAD, least = 1.4826, 1e-3 // of the step: most values may be equal
	noise := max(sigmasPerMAD*median(residuals), least*math.Abs(after-before), math.SmallestNonzeroFloat64)
	cost := func(residual float64) float64 { // under Student's t
		const freedom, farthest = 5, 1e100
		z := min(math.Abs(residual)/noise, farthest)
		return (freedom + 1) / 2 * math.Log1p(z*z/freedom)
	}
	costs, sum := make([]float64, len(values)-1), 0.0
	for i := range costs {
		sum += cost(values[i]-before) - cost(values[i]-after)
		costs[i] = sum
	}
	return costs
}
