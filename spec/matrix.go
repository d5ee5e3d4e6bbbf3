package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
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
func readMatrix(scenario scope) (m matrix, ok bool) {
	before := scenario.failures
	for _, s := range scenario.nested("matrix") {
		for _, attr := range s.attrsInOrder() {
			if strings.ContainsFunc(attr.name, unicode.IsControl) { // JSON allows any name
				s.errorf(attr.at, "Invalid name", "The axis %q has a control character.", shorten(attr.name, 80))
			} else if attr.name != "exclude" {
				a := need(s, attr.name, parseAxis).value
				a.name = attr.name
				m.axes = append(m.axes, a)
			}
		}
		if s.failures == before {
			m.readExclusions(s)
		}
	}
	size := 1.0
	for _, a := range m.axes {
		size *= float64(len(a.values))
	}
	if size+float64(scenario.cases) > maxCases {
		scenario.stopf(scenario.at, "Too many cases", "This scenario has %.6g cases, and a spec may have at most %d in all.", size, maxCases)
		return m, false
	}
	scenario.cases += int(size)
	return m, scenario.failures == before && scenario.spend(int(size)*len(m.axes)*(1+len(m.rules)/blockWork), scenario.at)
}

func parseAxis(v cty.Value) (a axis, err error) {
	if !isSequence(v) || v.LengthInt() == 0 {
		return a, expected("a list of one value or more", v)
	}
	a.values = v.AsValueSlice()
	for _, value := range a.values {
		label := describe(value)
		if strings.ContainsFunc(label, unicode.IsControl) {
			return a, fmt.Errorf("the value %q has a control character, which a case's name cannot hold", shorten(label, 80))
		}
		a.labels = append(a.labels, label)
	}
	if label, found := firstRepeat(a.labels); found {
		return a, fmt.Errorf("the value %s appears twice, so two cases would have one name", label)
	}
	return a, nil
}

func (m *matrix) readExclusions(s scope) {
	rules := get(s, "exclude", listOf(func(v cty.Value) (map[string]cty.Value, error) {
		if !isMapping(v) || v.LengthInt() == 0 {
			return nil, expected(`a rule such as { mode = "busy" }`, v)
		}
		for _, name := range keysOf(v) {
			if _, err := axisIndex(m.axes, name); err != nil {
				return nil, err
			}
		}
		return v.AsValueMap(), nil
	}))
	for _, values := range rules.value {
		rule := exclusion{}
		for _, name := range sortedKeys(values) {
			i, _ := axisIndex(m.axes, name) // the parser has checked it
			label := describe(values[name])
			// Only a warning, since a variable may have narrowed the axis.
			if rule[i] = slices.Index(m.axes[i].labels, label); rule[i] < 0 {
				s.warnf(rules.attr.at, "a rule excludes nothing, since %s is never %s.", name, label)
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
	Case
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
		members = append(members, jsonString(a.name)+":"+toJSON(a.values[c[i]]))
	}
	object := json.RawMessage("{" + strings.Join(members, ",") + "}")
	return expandedCase{Case{Scenario: scenario, Name: caseName(scenario, pairs), Matrix: object}, pairs, cty.ObjectVal(values)}
}

func caseName(scenario string, pairs []string) string {
	if len(pairs) == 0 {
		return scenario
	}
	return scenario + "[" + strings.Join(pairs, ",") + "]"
}

// toJSON differs from cty's encoder in that a host or a profile becomes its name.
func toJSON(v cty.Value) string {
	_, isReference := referenceName(v)
	var parts []string
	switch {
	case isReference || isString(v) || isPresent(v) && v.Type() == cty.Number && v.AsBigFloat().IsInf():
		return jsonString(describe(v))
	case isMapping(v):
		for key, element := range v.Elements() {
			parts = append(parts, jsonString(key.AsString())+":"+toJSON(element))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case isSequence(v):
		for _, element := range v.Elements() {
			parts = append(parts, toJSON(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return describe(v)
}

func jsonString(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

func axisIndex(axes []axis, name string) (int, error) {
	var names []string
	for _, a := range axes {
		names = append(names, a.name)
	}
	if at := slices.Index(names, name); at >= 0 {
		return at, nil
	}
	return 0, fmt.Errorf("the matrix has no axis %q.%s", shorten(name, 80), suggest(name, names))
}
