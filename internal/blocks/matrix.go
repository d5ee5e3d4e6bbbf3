package blocks

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// axis is one dimension of a matrix.
type axis struct {
	name   string
	values []cty.Value
	labels []string // of the values, as in a case's name
}

// combination holds, for each axis, the index of a value.
type combination []int

type matrix struct {
	axes  []axis
	rules []exclusion
}

// exclusion maps the index of an axis to that of a value. It leaves out the
// combinations that have all those values.
type exclusion map[int]int

// readMatrix returns false if the scenario's cases cannot be told.
func (l *loader) readMatrix(scenario hcleval.Scope) (m matrix, ok bool) {
	before := scenario.Failures
	for _, s := range scenario.Nested("matrix") {
		for _, attr := range s.AttrsInOrder() {
			if strings.ContainsFunc(attr.Name, unicode.IsControl) { // JSON allows any name
				s.Errorf(attr.At, "Invalid name", "The axis %q has a control character.", hcleval.Shorten(attr.Name, 80))
			} else if attr.Name != "exclude" {
				a := hcleval.Need(s, attr.Name, parseAxis).Value
				a.name = attr.Name
				m.axes = append(m.axes, a)
			}
		}
		if s.Failures == before {
			m.readExclusions(s)
		}
	}
	size := 1.0
	for _, a := range m.axes {
		size *= float64(len(a.values))
	}
	if size+float64(l.cases) > plan.MaxCases {
		scenario.Stopf(scenario.At, "Too many cases", "This scenario has %.6g cases, and a spec may have at most %d in all.", size, plan.MaxCases)
		return m, false
	}
	l.cases += int(size)
	return m, scenario.Failures == before && scenario.Spend(int(size)*len(m.axes)*(1+len(m.rules)/hcleval.BlockWork), scenario.At)
}

func parseAxis(v cty.Value) (a axis, err error) {
	if !hcleval.IsSequence(v) || v.LengthInt() == 0 {
		return a, hcleval.Expected("a list of one value or more", v)
	}
	a.values = v.AsValueSlice()
	for _, value := range a.values {
		label := hcleval.Describe(value)
		if strings.ContainsFunc(label, unicode.IsControl) {
			return a, fmt.Errorf("the value %q has a control character, which a case's name cannot hold", hcleval.Shorten(label, 80))
		}
		a.labels = append(a.labels, label)
	}
	if label, found := hcleval.FirstRepeat(a.labels); found {
		return a, fmt.Errorf("the value %s appears twice, so two cases would have one name", label)
	}
	return a, nil
}

func (m *matrix) readExclusions(s hcleval.Scope) {
	rules := hcleval.Get(s, "exclude", hcleval.ListOf(func(v cty.Value) (map[string]cty.Value, error) {
		if !hcleval.IsMapping(v) || v.LengthInt() == 0 {
			return nil, hcleval.Expected(`a rule such as { mode = "busy" }`, v)
		}
		for _, name := range hcleval.KeysOf(v) {
			if _, err := axisIndex(m.axes, name); err != nil {
				return nil, err
			}
		}
		return v.AsValueMap(), nil
	}))
	for _, values := range rules.Value {
		rule := exclusion{}
		for _, name := range hcleval.SortedKeys(values) {
			i, _ := axisIndex(m.axes, name) // the parser has checked it
			label := hcleval.Describe(values[name])
			// Only a warning, since a variable may have narrowed the axis.
			if rule[i] = slices.Index(m.axes[i].labels, label); rule[i] < 0 {
				s.Warnf(rules.Attr.At, "a rule excludes nothing, since %s is never %s.", name, label)
			}
		}
		m.rules = append(m.rules, rule)
	}
}

// combinations lists those that no rule excludes. The last axis varies fastest.
func (m matrix) combinations() []combination {
	all := []combination{nil}
	for _, a := range m.axes {
		var longer []combination
		for _, c := range all {
			for i := range a.values {
				if i > 0 {
					c = slices.Clone(c)
				}
				longer = append(longer, append(c, i))
			}
		}
		all = longer
	}
	return slices.DeleteFunc(all, func(c combination) bool { return slices.ContainsFunc(m.rules, c.excludedBy) })
}

func (c combination) excludedBy(rule exclusion) bool {
	for axis, value := range rule {
		if c[axis] != value {
			return false
		}
	}
	return true
}

// expandedCase is a case with the "axis=value" pairs that a target can select it by.
type expandedCase struct {
	plan.Case
	prefix string // of its name, in a suite
	pairs  []string
	values cty.Value // of matrix
}

// newCase names a combination.
func (m matrix) newCase(scenario string, c combination) expandedCase {
	var pairs, members []string
	values := map[string]cty.Value{}
	for i, a := range m.axes {
		values[a.name] = a.values[c[i]]
		pairs = append(pairs, a.name+"="+a.labels[c[i]])
		members = append(members, hcleval.JSONString(a.name)+":"+hcleval.ToJSON(a.values[c[i]]))
	}
	object := json.RawMessage("{" + strings.Join(members, ",") + "}")
	return expandedCase{Case: plan.Case{Scenario: scenario, Name: caseName(scenario, pairs), Matrix: object}, pairs: pairs, values: cty.ObjectVal(values)}
}

func caseName(scenario string, pairs []string) string {
	if len(pairs) == 0 {
		return scenario
	}
	return scenario + "[" + strings.Join(pairs, ",") + "]"
}

func axisIndex(axes []axis, name string) (int, error) {
	var names []string
	for _, a := range axes {
		names = append(names, a.name)
	}
	if at := slices.Index(names, name); at >= 0 {
		return at, nil
	}
	return 0, fmt.Errorf("the matrix has no axis %q.%s", hcleval.Shorten(name, 80), hcleval.Suggest(name, names))
}
