package blocks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr"
)

func (l *loader) readCompare(scenario hcleval.Scope, cases []expandedCase) {
	blocks := scenario.Nested("compare")
	if len(blocks) == 0 {
		return
	}
	axes := axesOf(cases)
	for i := range cases {
		if c := &cases[i]; c.Enabled && !l.Stopped {
			c.Compare = l.readCaseCompare(withMatrix(blocks[0], c.values), c, axes)
		}
	}
	l.warnIfOnlyBaselines(blocks[0], cases)
}

// warnIfOnlyBaselines covers an axis with one value, and one whose other cases are not enabled.
func (l *loader) warnIfOnlyBaselines(s hcleval.Scope, cases []expandedCase) {
	compares := func(c expandedCase) bool { return c.Compare != nil }
	hasOther := func(c expandedCase) bool { return compares(c) && c.Compare.Baseline != c.Name }
	if slices.ContainsFunc(cases, compares) && !slices.ContainsFunc(cases, hasOther) {
		l.Warnf(s.PlaceOf("axis"), "nothing is compared, since every case that runs is a baseline.")
	}
}

// axesOf gives the axes with the labels that are left after the exclusions.
func axesOf(cases []expandedCase) (axes []axis) {
	seen := map[string]bool{}
	for _, c := range cases {
		for i, pair := range c.pairs {
			name, label, _ := strings.Cut(pair, "=")
			if i == len(axes) {
				axes = append(axes, axis{name: name})
			}
			if !seen[pair] {
				seen[pair], axes[i].labels = true, append(axes[i].labels, label)
			}
		}
	}
	return axes
}

func (l *loader) readCaseCompare(s hcleval.Scope, c *expandedCase, axes []axis) *plan.Compare {
	if s.Damaged {
		return nil
	}
	compare := &plan.Compare{Metrics: setting.Metrics.GetWith(s, metric.Parser(l.figures, l.namesInCase(&c.Case))).Value}
	setting.Compare.SetDefaults(compare)
	setting.Compare.Read(s, compare)
	if slices.Contains(c.ExpectFailure, msgr.CauseRegression) && (len(c.ExpectFailure) > 1 || len(compare.FailOn) == 0) {
		s.Errorf(s.At, "Invalid expect_failure", "To expect a regression, give the compare block a fail_on, and expect no other cause.")
	}
	chosen := setting.Axis.GetWith(s, axisAmong(axes))
	if !chosen.Given() {
		return nil
	}
	a := axes[chosen.Value]
	baseline := setting.Baseline.GetWith(s, func(v cty.Value) (string, error) {
		label := hcleval.Describe(v)
		if !slices.Contains(a.labels, label) {
			return "", fmt.Errorf("in no case is %s %q.%s", a.name, hcleval.Shorten(label, 80), hcleval.Suggest(label, a.labels))
		}
		return label, nil
	})
	pairs := slices.Clone(c.pairs)
	pairs[chosen.Value] = a.name + "=" + baseline.Value
	compare.Baseline = caseName(c.Scenario, pairs)
	return compare
}

func axisAmong(axes []axis) hcleval.Parser[int] {
	return func(v cty.Value) (int, error) {
		name, err := hcleval.Text(v)
		if err != nil {
			return 0, err
		}
		if len(axes) == 0 {
			return 0, errors.New("the scenario has no matrix, so it has no cases to compare")
		}
		return axisIndex(axes, name)
	}
}

// namesInCase gives the keys of the figures that are keyed by a declared name.
// Figures whose keys are not all known are left out.
func (l *loader) namesInCase(c *plan.Case) map[string][]string {
	names := map[string][]string{"hosts": l.hostNames}
	if len(l.Errors) > 0 {
		return names // a block may be missing
	}
	names["traffic"], names["program"] = nil, nil
	for i := range c.Traffic {
		names["traffic"] = append(names["traffic"], c.Traffic[i].Name)
	}
	for i := range c.Programs {
		names["program"] = append(names["program"], c.Programs[i].Name)
	}
	return names
}
