package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Outcome is what a Difference means to a gate.
type Outcome string

// The outcomes.
const (
	Passed    Outcome = "pass"
	Failed    Outcome = "fail"
	NotJudged Outcome = "not_judged"
)

func (d *Difference) outcome(failOn []result.Verdict) Outcome {
	refused := func(c result.Comparison) bool { return slices.Contains(failOn, c.Verdict) }
	switch {
	case len(d.Broken) > 0 || slices.ContainsFunc(d.Comparisons, refused):
		return Failed
	case len(d.NotJudged) > 0:
		return NotJudged
	case d.dropped && slices.Contains(failOn, result.Inconclusive):
		return Failed
	}
	return Passed
}

// warnIfWorsePasses is for one who takes -fail-on to add to its default.
func (d *Difference) warnIfWorsePasses() {
	if d.Outcome == Passed && slices.ContainsFunc(d.Comparisons, func(c result.Comparison) bool { return c.Verdict == result.Worse }) {
		d.warnf("A figure is worse, and passes only because -fail-on does not list worse.")
	}
}

func (d *Difference) cannotJudgef(format string, args ...any) {
	if reason := fmt.Sprintf(format, args...); !slices.Contains(d.NotJudged, reason) {
		d.NotJudged = append(d.NotJudged, reason)
	}
}

func (d *Difference) requireFinished(r *result.Result, which string) {
	unfinished := 0
	for i := range r.Cases {
		if c := &r.Cases[i]; !ended(c) && c.Status != result.Skipped {
			unfinished++
		}
	}
	if unfinished > 0 {
		d.cannotJudgef("The %s result is unfinished: %d of its %s did not run to the end.", which, unfinished, quantity.FormatCount(len(r.Cases), "case"))
	}
}

// requireSameShards takes a result that lacks shards for unfinished, unless the other lacks
// the same ones: each job of a pipeline may compare its own.
func (d *Difference) requireSameShards(older, newer *result.Result) {
	switch before, after := describeShards(older), describeShards(newer); {
	case before != after:
		d.cannotJudgef("The old result has %s, and the new one has %s. Merge all the shards with rdmactl show.", before, after)
	case after != allCases:
		d.warnf("Both results have %s. The other shards are not compared.", after)
	}
}

const allCases = "all its cases"

func describeShards(r *result.Result) string {
	s := r.Selection
	if s == nil || len(s.Shards) >= s.ShardCount {
		return allCases
	}
	var shards []string
	for _, shard := range slices.Sorted(slices.Values(s.Shards)) {
		shards = append(shards, fmt.Sprintf("%d/%d", shard, s.ShardCount))
	}
	return "only shard " + strings.Join(shards, " and ")
}

// requireTested excuses a case that failed: it is either broken, or had no figures to keep up.
func (d *Difference) requireTested(p *pair, c *result.Comparison) {
	switch {
	case !Untested(c) || failed(p.older) || failed(p.newer):
	case c.RepeatsNeeded > 0:
		d.cannotJudgef("There are too few runs of %s: it needs repeat = %d or more in both results.", p.newer.Scenario, c.RepeatsNeeded)
	default:
		d.cannotJudgef("%s of %s has no verdict: %s.", c.Metric, p.newer.Name, c.Reason)
	}
}

func (d *Difference) requireAnyVerdict(pairs int) {
	switch {
	case pairs == 0:
		d.cannotJudgef("No case ran to its end in both results, so there is nothing to compare.")
	case len(d.Comparisons) == 0:
		d.cannotJudgef("The results share no figure, so there is nothing to compare.")
	case len(d.NotJudged) == 0 && !slices.ContainsFunc(d.Comparisons, func(c result.Comparison) bool { return !Untested(&c) }):
		d.cannotJudgef("No case with figures passed in both results, so there is nothing to compare.")
	}
}
