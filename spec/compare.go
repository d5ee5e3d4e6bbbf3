package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/msgr"
)

// DefaultTolerance is the change that counts as none, where no other is given.
const DefaultTolerance = 0.03

// Compare is a scenario's compare block, as it applies to one case.
type Compare struct {
	// Baseline names the case that differs from this one only in having the
	// baseline's value. It may be this case, or one that the plan does not run.
	Baseline  string
	Metrics   []Metric
	Tolerance float64
	FailOn    []string // verdicts
}

var compareSchema = &schema{
	kind: "compare", single: true,
	required: []string{"axis", "baseline", "metrics"}, optional: []string{"tolerance", "fail_on"},
}

func (l *loader) readCompare(scenario *block, cases []expandedCase) {
	blocks := scope{l, scenario, l.globals}.nested("compare")
	if len(blocks) == 0 {
		return
	}
	axes := axesOf(cases)
	for i := range cases {
		if c := &cases[i]; c.Enabled && !l.stopped {
			s := scope{l, blocks[0].block, withNames(l.globals, map[string]cty.Value{"matrix": c.values})}
			c.Compare = readCaseCompare(s, c, axes, namesInCase(s, &c.Case))
		}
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

func readCaseCompare(s scope, c *expandedCase, axes []axis, names map[string][]string) *Compare {
	if s.damaged {
		return nil
	}
	compare := &Compare{
		Metrics:   need(s, "metrics", metrics(s.figures, names)).value,
		Tolerance: get(s, "tolerance", tolerance).or(DefaultTolerance),
		FailOn:    get(s, "fail_on", oneOrMore(oneOf("better", "worse", "equivalent", "inconclusive"))).value,
	}
	if slices.Contains(c.ExpectFailure, msgr.CauseRegression) && (len(c.ExpectFailure) > 1 || len(compare.FailOn) == 0) {
		s.errorf(s.at, "Invalid expect_failure", "To expect a regression, give the compare block a fail_on, and expect no other cause.")
	}
	chosen := need(s, "axis", axisAmong(axes))
	if !chosen.given() {
		return nil
	}
	a := axes[chosen.value]
	if len(a.labels) == 1 {
		s.warnf(chosen.attr.at, "nothing is compared, since %s has only one value.", a.name)
	}
	baseline := need(s, "baseline", func(v cty.Value) (string, error) {
		label := describe(v)
		if !slices.Contains(a.labels, label) {
			return "", fmt.Errorf("in no case is %s %q.%s", a.name, shorten(label, 80), suggest(label, a.labels))
		}
		return label, nil
	})
	pairs := slices.Clone(c.pairs)
	pairs[chosen.value] = a.name + "=" + baseline.value
	compare.Baseline = caseName(c.Scenario, pairs)
	return compare
}

func axisAmong(axes []axis) parser[int] {
	return func(v cty.Value) (int, error) {
		name, err := text(v)
		if err != nil {
			return 0, err
		}
		if len(axes) == 0 {
			return 0, errors.New("the scenario has no matrix, so it has no cases to compare")
		}
		return axisIndex(axes, name)
	}
}

func tolerance(v cty.Value) (float64, error) {
	if n, err := toNumber(v); err == nil {
		if f, _ := n.Float64(); f >= 0 && f < 1 {
			return f, nil
		}
	}
	return 0, expected("a fraction from 0 to below 1, such as 0.03 for 3%", v)
}

// namesInCase gives the keys of the figures that are keyed by a declared name.
// Figures whose keys are not all known are left out.
func namesInCase(s scope, c *Case) map[string][]string {
	names := map[string][]string{"hosts": s.hostNames}
	if len(s.errors) > 0 {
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
