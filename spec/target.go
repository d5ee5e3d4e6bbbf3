package spec

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// selectCases puts the targeted cases in the plan.
func (l *loader) selectCases(cases []expandedCase, targets []string) {
	if len(l.errors) > 0 {
		return // cases may be missing
	}
	var names []string
	for _, c := range cases {
		if len(targets) == 0 || slices.ContainsFunc(targets, c.matches) {
			l.plan.Cases = append(l.plan.Cases, c.Case)
		}
		names = append(names, c.Scenario, c.Name)
	}
	slices.Sort(names)
	for _, target := range targets {
		if !slices.ContainsFunc(cases, func(c expandedCase) bool { return c.matches(target) }) {
			l.errorf(nowhere, "Unknown target", "No scenario or case matches -target %q.%s", target, suggest(target, slices.Compact(slices.Clone(names))))
		}
	}
	switch {
	case len(l.errors) > 0:
	case len(cases) == 0:
		l.errorf(nowhere, "No case to run", "The spec has no scenario, or its matrices leave no case.")
	case !slices.ContainsFunc(l.plan.Cases, func(c Case) bool { return c.Enabled }):
		l.errorf(nowhere, "No case to run", "Every selected case has enabled = false on the lab %q.", l.plan.Lab.Name)
	}
}

// matches reports whether a target names this case, its scenario, or its
// scenario and some of its axes.
func (c expandedCase) matches(target string) bool {
	target = cty.NormalizeString(target)
	if target == c.Scenario || target == c.Name {
		return true
	}
	wanted, opened := strings.CutPrefix(target, c.Scenario+"[")
	wanted, closed := strings.CutSuffix(wanted, "]")
	if !opened || !closed {
		return false
	}
	// Values may hold commas, so the case's own pairs are matched, not the target split.
	for wanted += ","; wanted != ""; {
		i := slices.IndexFunc(c.pairs, func(pair string) bool { return strings.HasPrefix(wanted, pair+",") })
		if i < 0 {
			return false
		}
		wanted = strings.TrimLeft(wanted[len(c.pairs[i])+1:], " ")
	}
	return true
}
