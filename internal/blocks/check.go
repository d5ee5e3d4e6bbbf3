package blocks

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// checkedCase is what a check knows of a case before it has run.
type checkedCase struct {
	name   string
	key    string // under case, as in "size=64,mode=busy"
	matrix cty.Value
	// unverified names the traffic whose bytes are not checked.
	unverified []string
}

// owner is the case as a message names it.
func (c *checkedCase) owner() string { return fmt.Sprintf("case[%q]", c.key) }

func unverifiedTraffic(c *plan.Case) (names []string) {
	for i := range c.Traffic {
		if t := &c.Traffic[i]; !t.Verify {
			names = append(names, t.Name)
		}
	}
	return names
}

// scenarioChecks are a scenario's enabled checks, and the cases that they read.
type scenarioChecks struct {
	cases      []checkedCase
	conditions map[string]hcleval.Assertion // by the check's name
}

// readChecks gives a scenario's cases its check blocks. Unless the cases are sound, it cannot tell which names they have.
func (l *loader) readChecks(scenario hcleval.Scope, cases []expandedCase, sound bool) {
	blocks := hcleval.Distinct(l.Evaluator, scenario.Nested("check"))
	if len(blocks) == 0 {
		return
	}
	all := scenarioChecks{conditions: map[string]hcleval.Assertion{}}
	checks := &plan.Checks{}
	for i := range cases {
		c := &cases[i]
		if plan.JoinChecks(&c.Case, checks); c.Enabled {
			all.cases = append(all.cases, checkedCase{c.Name, strings.Join(c.pairs, ","), c.values, unverifiedTraffic(&c.Case)})
		}
	}
	shapes, planned := l.shapesOfCases(cases), all.planned()
	for _, s := range blocks {
		enabled := hcleval.Get(s, "enabled", hcleval.Boolean).Or(true) && len(all.cases) > 0
		checks.Blocks = append(checks.Blocks, plan.Check{Name: s.Name(), Enabled: enabled})
		if enabled && sound {
			all.conditions[s.Name()] = hcleval.ReadCheck(s, shapes, planned)
		}
	}
	checks.Evaluate = all.evaluate
}

// shapesOfCases has the names that a check can read. A traffic or a program need be in only one case.
func (l *loader) shapesOfCases(cases []expandedCase) map[string]*hcleval.Shape {
	axes, keys := map[string]*hcleval.Shape{}, []string{}
	traffic, programs := map[string]bool{}, map[string]bool{}
	for _, c := range cases {
		if !c.Enabled {
			continue
		}
		keys = append(keys, strings.Join(c.pairs, ","))
		for axis := range c.values.Type().AttributeTypes() {
			axes[axis] = nil
		}
		for i := range c.Traffic {
			traffic[c.Traffic[i].Name] = true
		}
		for i := range c.Programs {
			programs[c.Programs[i].Name] = true
		}
	}
	known := func(names map[string]bool) []string { return append([]string{}, hcleval.SortedKeys(names)...) } // nil would take any name
	members := l.shapesOfFigures(map[string][]string{"traffic": known(traffic), "program": known(programs), "hosts": l.hostNames})
	members["name"], members["matrix"] = nil, hcleval.ObjectShape(axes)
	list := hcleval.ListShape(hcleval.ObjectShape(members))
	return map[string]*hcleval.Shape{"cases": list, "case": list.Keyed(keys)}
}

// names gives cases and case their values, from the figures of each case.
func (all *scenarioChecks) names(figures []map[string]cty.Value) map[string]cty.Value {
	list, byKey := make([]cty.Value, len(all.cases)), map[string]cty.Value{}
	for i, c := range all.cases {
		members := map[string]cty.Value{"name": cty.StringVal(c.name), "matrix": c.matrix}
		maps.Copy(members, figures[i])
		list[i] = cty.ObjectVal(members)
		byKey[c.key] = list[i]
	}
	return map[string]cty.Value{"cases": cty.TupleVal(list), "case": cty.ObjectVal(byKey)}
}

// planned is the names before a run, with every figure unknown.
func (all *scenarioChecks) planned() map[string]cty.Value {
	unknown := map[string]cty.Value{}
	for _, root := range resultFigures.Names() {
		unknown[root] = hcleval.Unknown
	}
	return all.names(slices.Repeat([]map[string]cty.Value{unknown}, len(all.cases)))
}

func (all *scenarioChecks) evaluate(figures []*result.Figures) (failures map[string]string, warnings map[string][]string) {
	names, err := all.measured(figures, false)
	failures, warnings = map[string]string{}, map[string][]string{}
	for name, condition := range all.conditions {
		if err != nil {
			failures[name] = fmt.Sprintf("The check cannot read the cases' figures: %v.", err)
		} else if message, doubts, failed := condition.Check(names); failed {
			failures[name] = message
		} else {
			warnings[name] = append(doubts, all.uncheckedPayloads(condition, figures)...)
		}
	}
	return failures, warnings
}

// uncheckedPayloads does for a check what [assertions.uncheckedPayloads] does for asserts.
func (all *scenarioChecks) uncheckedPayloads(condition hcleval.Assertion, figures []*result.Figures) (warnings []string) {
	if !condition.Names("corrupt") {
		return nil
	}
	names, _ := all.measured(figures, true) // they have been read once already
	nulls := condition.NullsRead(names)
	for _, c := range all.cases {
		for _, warning := range payloadWarnings("The check", c.owner(), c.unverified, nulls) {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

// measured goes by way of JSON, so a check reads the same from a saved result as from a run.
func (all *scenarioChecks) measured(figures []*result.Figures, hideUnverified bool) (map[string]cty.Value, error) {
	values := make([]map[string]cty.Value, len(figures))
	for i := range figures {
		var hidden []string
		if hideUnverified {
			hidden = all.cases[i].unverified
		}
		data, err := json.Marshal(figures[i])
		if err == nil {
			values[i], err = decodeFigures(all.cases[i].owner(), data, hidden)
		}
		if err != nil {
			return nil, err
		}
	}
	return all.names(values), nil
}
