package compare

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/runner/result"
)

// SeedFree reports whether the simulator gives a case the same figures under every seed.
// The seed decides payloads, which change no figure, and the draws that are looked for here.
func SeedFree(s *result.Settings) bool {
	if s == nil || s.Fabric != nil { // on a fabric, the seed also picks the paths and the marks
		return false
	}
	for _, t := range s.Traffic {
		if t == nil || len(t.Size) > 1 || len(t.ReplySize) > 1 || t.Arrivals == string(pattern.ArrivalsPoisson) {
			return false
		}
	}
	return !slices.ContainsFunc(s.Faults, func(f result.FaultSettings) bool { return f.Ratio > 0 && f.Ratio < 1 })
}

// exact reports whether more runs of a case would only repeat its values. Runs that
// differ overrule the settings, since a registered policy may draw lots of its own.
func (t Test) exact(c *result.Case, values []float64) bool {
	return t.Simulated && SeedFree(c.Settings) && len(values) > 0 && slices.Min(values) == slices.Max(values)
}

// Exact reports whether a comparison's change is known, and not estimated.
func Exact(c *result.Comparison) bool { return c.Confidence == 1 }

// Untested reports whether a comparison is inconclusive for want of runs or of figures,
// and not because the runs vary.
func Untested(c *result.Comparison) bool {
	return c.Verdict == result.Inconclusive && c.Low == nil && c.High == nil
}
