package apply

import (
	"fmt"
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

// unit is a group in a batch. It is judged once all its runs are made.
type unit struct {
	*application
	*group
	runsLeft int
}

// bond is the same for the cases of a plan that are judged together, and so must run together.
type bond struct {
	checks   *plan.Checks
	baseline string // or the case's own name
}

func bondOf(c *plan.Case) bond {
	if checks := plan.ChecksOf(c); checks != nil {
		return bond{checks: checks}
	}
	if c.Compare != nil {
		return bond{baseline: c.Compare.Baseline}
	}
	return bond{baseline: c.Name}
}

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
func (d *dispatcher) warnOfTooFewRepeats() {
	warned := map[string]bool{}
	for _, u := range d.units {
		for _, i := range u.candidates() {
			c := &u.plan.Cases[i]
			if d.Result.Lab.Simulated && compare.SeedFree(u.outcomes[i].Settings) && compare.SeedFree(u.outcomes[u.baseline].Settings) {
				continue
			}
			if least := compare.LeastRepeats(u.comparisons); max(c.Repeat, u.plan.Cases[u.baseline].Repeat) < least && !warned[c.Scenario] {
				warned[c.Scenario] = true
				fmt.Fprintf(d.Log, "Warning: every verdict of %q will be inconclusive: it needs repeat = %d or more.\n", c.Scenario, least)
			}
		}
	}
}

// compare gives a group that has finished its verdicts.
func (d *dispatcher) compare(a *application, g *group) {
	for _, i := range g.cases {
		c, outcome := &a.plan.Cases[i], a.outcomes[i]
		switch {
		case c.Compare == nil || i == g.baseline:
		case g.baseline == noBaseline:
			outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("It was not compared, since its baseline %s was not run.", c.Compare.Baseline))
		default:
			test := compare.Test{Tolerance: c.Compare.Tolerance, Comparisons: a.comparisons, Simulated: d.Result.Lab.Simulated}
			for _, metric := range c.Compare.Metrics {
				found := test.Cases(a.outcomes[g.baseline], outcome, metric)
				outcome.Comparisons = append(outcome.Comparisons, found)
				if warning := compare.Hollow(&found, metric, a.outcomes[g.baseline], outcome); warning != "" {
					outcome.Warnings = append(outcome.Warnings, warning)
				}
			}
			if outcome.Status == result.Pass {
				d.judgeVerdicts(c, outcome, a.outcomes[g.baseline])
			}
		}
	}
}

func (d *dispatcher) judgeVerdicts(c *plan.Case, outcome, baseline *result.Case) {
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
	if d.Rerun != nil {
		outcome.Failure.Rerun = d.Rerun(c.Scenario, d.Seed) // the case alone would have no baseline
	}
}
