// Package compare decides whether one set of runs differs from another.
//
// The change is the Hodges-Lehmann estimate: the median of the changes between
// each run of one set and each of the other. Its interval inverts the Mann-Whitney
// test, so it assumes nothing about the shape of the noise, and one wild run
// cannot move it far.
package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/aclements/go-moremath/stats"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/runner/result"
)

// falseAlarms bounds the chance that any of a command's intervals misses the truth.
const falseAlarms = 0.05

// Test is how comparisons are judged.
type Test struct {
	Tolerance float64
	// Comparisons is how many are made together. They share the chance of a false
	// alarm equally (Bonferroni), so each interval widens with their number.
	Comparisons int
	// Simulated says that both sides ran on the simulator, where one run can be exact.
	Simulated bool
}

func (t Test) alpha() float64 { return falseAlarms / float64(max(1, t.Comparisons)) }

// LeastRepeats is the fewest runs of each case that can give any verdict, when so
// many comparisons are made together.
func LeastRepeats(comparisons int) int {
	// Even if every run of one case beats every run of the other, chance does that
	// in 2 of the C(2n, n) ways to rank them.
	n, ways := 1, 2.0
	for 2/ways > (Test{Comparisons: comparisons}).alpha() {
		n++
		ways *= float64(2*n*(2*n-1)) / float64(n*n)
	}
	return n
}

// Cases compares one metric of two cases.
func (t Test) Cases(baseline, candidate *result.Case, metric metric.Metric) result.Comparison {
	before, whyNot := measurements(baseline, metric, "the baseline")
	after, whyNotEither := measurements(candidate, metric, "the case")
	c := t.samples(before, after, metric.Better)
	c.Baseline, c.Metric = baseline.Name, metric.Name()
	switch whyNot = cmp.Or(whyNot, whyNotEither); {
	case whyNot != "":
		c.Verdict, c.Reason, c.RepeatsNeeded, c.Low, c.High = result.Inconclusive, whyNot, 0, nil, nil
	case Untested(&c) && t.exact(baseline, before) && t.exact(candidate, after):
		change := pairwiseChanges(before[:1], after[:1])[0]
		c.Verdict, c.Reason, c.RepeatsNeeded = t.verdict(change, change, change, metric.Better), "", 0
		c.Low, c.High, c.Confidence = c.Change, c.Change, 1
	}
	return c
}

// measurements also says why they cannot be trusted, if so. To leave out the runs
// that went wrong would flatter the rest.
func measurements(c *result.Case, metric metric.Metric, who string) (values []float64, whyNot string) {
	runs := c.EachRun()
	for i := range runs {
		value, ok := runs[i].Number(metric.Path...)
		if ok {
			values = append(values, value)
		}
		// A case that ran once and then failed its own comparison still ran well.
		if run := &runs[i]; run.Status != result.Pass && !regressed(run) {
			whyNot = "not every run of " + who + " passed"
		} else if !ok && whyNot == "" {
			whyNot = "it was not measured in every run of " + who
		}
	}
	return values, whyNot
}

func (t Test) samples(before, after []float64, better string) result.Comparison {
	c := result.Comparison{
		Better: better, Verdict: result.Inconclusive, Tolerance: t.Tolerance, Confidence: 1 - t.alpha(),
		BaselineMedian: lowerMedian(before), Median: lowerMedian(after),
	}
	const mostRuns = 2000 // the memory needed grows with their square
	before, after = before[:min(len(before), mostRuns)], after[:min(len(after), mostRuns)]
	changes := pairwiseChanges(before, after)
	if len(changes) == 0 {
		return c
	}
	change := (changes[(len(changes)-1)/2] + changes[len(changes)/2]) / 2
	c.Change = finite(change)
	cut := tail(len(before), len(after), t.alpha())
	if cut < 0 {
		c.RepeatsNeeded = LeastRepeats(t.Comparisons)
		c.Reason = fmt.Sprintf("too few runs: it needs repeat = %d or more", c.RepeatsNeeded)
		return c
	}
	low, high := changes[cut], changes[len(changes)-1-cut]
	c.Low, c.High = finite(low), finite(high)
	if c.Verdict = t.verdict(change, low, high, better); c.Verdict == result.Inconclusive {
		c.Reason = "the runs vary too much to tell"
		if c.RepeatsNeeded = t.repeatsToDecide(min(len(before), len(after)), change, (high-low)/2); c.RepeatsNeeded > 0 {
			c.Reason += fmt.Sprintf(": try repeat = %d", c.RepeatsNeeded)
		}
	}
	return c
}

func (t Test) verdict(change, low, high float64, better string) result.Verdict {
	rose, fell := low > 0 && change > t.Tolerance, high < 0 && change < -t.Tolerance
	switch {
	case low >= -t.Tolerance && high <= t.Tolerance:
		return result.Equivalent
	case !rose && !fell:
		return result.Inconclusive
	case rose == (better == "higher"):
		return result.Better
	}
	return result.Worse
}

// repeatsToDecide supposes that the change stays, and that the interval narrows
// with the root of the runs. It is 0 if no sensible number would do.
func (t Test) repeatsToDecide(runs int, change, halfWidth float64) int {
	const most = 1000
	room := math.Abs(change) // to clear zero
	if room <= t.Tolerance {
		room = max(t.Tolerance-room, t.Tolerance/2) // to fit the tolerance
	}
	excess := halfWidth / room
	if needed := math.Ceil(float64(runs) * excess * excess); needed <= most {
		return max(int(needed), runs+(runs+1)/2)
	}
	return 0
}

// pairwiseChanges are sorted. One from zero is infinite.
func pairwiseChanges(before, after []float64) (changes []float64) {
	for _, b := range before {
		for _, a := range after {
			if a == b {
				changes = append(changes, 0)
			} else {
				changes = append(changes, (a-b)/math.Abs(b))
			}
		}
	}
	slices.Sort(changes)
	return changes
}

// tail is how many pairwise changes the interval leaves out at each end, or -1 if
// even all of them together are not confident enough.
func tail(n, m int, alpha float64) int {
	const mostExactPairs = 900
	cdf := stats.UDist{N1: n, N2: m}.CDF
	if pairs := float64(n * m); pairs > mostExactPairs && min(n, m) > 3 {
		normal := stats.NormalDist{Mu: pairs/2 - 0.5, Sigma: math.Sqrt(pairs * float64(n+m+1) / 12)}
		cdf = normal.CDF
	}
	return sort.Search(n*m/2, func(u int) bool { return 2*cdf(float64(u)) > alpha }) - 1
}

// lowerMedian agrees with a case's figures, which are always measured values.
func lowerMedian(values []float64) *float64 {
	if len(values) == 0 {
		return nil
	}
	return &slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

func finite(f float64) *float64 {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil
	}
	return &f
}
