package blocks

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// selectCases puts the targeted cases in the plan.
func (l *loader) selectCases(cases []expandedCase, targets []string, needsCase bool) {
	if len(l.Errors) > 0 {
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
			l.Errorf(hcleval.Nowhere, "Unknown target", "No scenario or case matches -target %q.%s", target, hcleval.Suggest(target, slices.Compact(slices.Clone(names))))
		}
	}
	switch {
	case len(l.Errors) > 0:
	case !needsCase && len(l.plan.Hosts) == 0:
		l.Errorf(hcleval.Nowhere, "No host", "The spec declares no host.")
	case !needsCase:
	case len(cases) == 0:
		l.Errorf(hcleval.Nowhere, "No case to run", "The spec has no scenario, or its matrices leave no case.")
	case !slices.ContainsFunc(l.plan.Cases, func(c plan.Case) bool { return c.Enabled }):
		l.Errorf(hcleval.Nowhere, "No case to run", "Every selected case has enabled = false on the lab %q.", l.plan.Lab.Name)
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
