package apply

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// group is the cases that share a baseline, or else one case. Each is an index
// into the plan's.
type group struct {
	cases    []int
	baseline int // noBaseline unless it is among them
}

const noBaseline = -1

func groupCases(p *plan.Plan) (groups []*group) {
	byBaseline := map[string]*group{}
	for i := range p.Cases {
		c := &p.Cases[i]
		if c.Compare == nil {
			groups = append(groups, &group{cases: []int{i}, baseline: noBaseline})
			continue
		}
		g := byBaseline[c.Compare.Baseline]
		if g == nil {
			g = &group{baseline: noBaseline}
			groups, byBaseline[c.Compare.Baseline] = append(groups, g), g
		}
		if g.cases = append(g.cases, i); c.Name == c.Compare.Baseline {
			g.baseline = i
		}
	}
	return groups
}

// order gives the case of each run. Every round runs each case once, in a new
// random order, so that a machine which drifts favours none of them.
func (g *group) order(p *plan.Plan, seed uint64) (order []int) {
	random := rand.New(rand.NewPCG(seed, uint64(g.cases[0])))
	for made := 0; ; made++ {
		round := slices.DeleteFunc(slices.Clone(g.cases), func(i int) bool { return made >= p.Cases[i].Repeat })
		if len(round) == 0 {
			return order
		}
		random.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		order = append(order, round...)
	}
}

// candidates are the cases that get a verdict.
func (g *group) candidates() []int {
	return slices.DeleteFunc(slices.Clone(g.cases), func(i int) bool { return g.baseline == noBaseline || i == g.baseline })
}

func countComparisons(p *plan.Plan, groups []*group) (n int) {
	for _, g := range groups {
		for _, i := range g.candidates() {
			n += len(p.Cases[i].Compare.Metrics)
		}
	}
	return n
}

// warnOfTooFewRepeats says before the runs what the verdicts would say after them.
func warnOfTooFewRepeats(p *plan.Plan, res *result.Result, log io.Writer) {
	groups := groupCases(p)
	comparisons := countComparisons(p, groups)
	warned := map[string]bool{}
	for _, g := range groups {
		for _, i := range g.candidates() {
			c := &p.Cases[i]
			if res.Lab.Simulated && compare.SeedFree(res.Cases[i].Settings) && compare.SeedFree(res.Cases[g.baseline].Settings) {
				continue
			}
			if least := compare.LeastRepeats(comparisons); max(c.Repeat, p.Cases[g.baseline].Repeat) < least && !warned[c.Scenario] {
				warned[c.Scenario] = true
				fmt.Fprintf(log, "Warning: every verdict of %q will be inconclusive: it needs repeat = %d or more.\n", c.Scenario, least)
			}
		}
	}
}

// compare gives a group that has finished its verdicts, as some of so many in all.
func (a *application) compare(g *group, comparisons int) {
	for _, i := range g.cases {
		c, outcome := &a.plan.Cases[i], &a.res.Cases[i]
		switch {
		case c.Compare == nil || i == g.baseline:
		case g.baseline == noBaseline:
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("It was not compared, since its baseline %s was not run.", c.Compare.Baseline))
		default:
			test := compare.Test{Tolerance: c.Compare.Tolerance, Comparisons: comparisons, Simulated: a.res.Lab.Simulated}
			for _, metric := range c.Compare.Metrics {
				outcome.Comparisons = append(outcome.Comparisons, test.Cases(&a.res.Cases[g.baseline], outcome, metric))
			}
			if outcome.Status == result.Pass {
				a.judgeVerdicts(c, outcome, &a.res.Cases[g.baseline])
			}
		}
	}
}

func (a *application) judgeVerdicts(c *plan.Case, outcome, baseline *result.Case) {
	var refused, untested []string
	for i := range outcome.Comparisons {
		if found := &outcome.Comparisons[i]; slices.Contains(c.Compare.FailOn, string(found.Verdict)) {
			refused = append(refused, compare.Sentence(found))
		} else if compare.Untested(found) {
			untested = append(untested, compare.Sentence(found))
		}
	}
	failed, expected := len(refused) > 0, trial.ExpectsRegression(c)
	switch {
	case failed:
		outcome.Failure = verdict.Failuref(msgr.CauseRegression, "%s", strings.Join(refused, "\n"))
	case expected:
		outcome.Failure = verdict.Failuref(msgr.CauseAssertion, "The case was expected to fail with regression, and no verdict is in fail_on.")
	case len(untested) > 0 && len(c.Compare.FailOn) > 0 && baseline.Status == result.Pass: // any other baseline has shut the gate already
		outcome.Failure = verdict.Failuref(msgr.CauseAssertion, "The compare block has a fail_on, and could not judge.\n%s", strings.Join(untested, "\n"))
	default:
		return
	}
	if !failed || !expected {
		outcome.Status = result.Fail
	}
	if a.Rerun != nil {
		outcome.Failure.Rerun = a.Rerun(c.Scenario, a.Seed) // the case alone would have no baseline
	}
}
