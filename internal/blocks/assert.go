package blocks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// resultFigures has the names that an assertion can read.
var resultFigures = hcleval.ShapeOf(reflect.TypeFor[result.Figures]())

// shapeOfFigures is that of a result, unless there is an example of other figures.
func shapeOfFigures(example []byte) (shape *hcleval.Shape, err error) {
	if example == nil {
		return resultFigures, nil
	}
	if err := json.Unmarshal(example, &shape); err != nil {
		return nil, fmt.Errorf("reading the example of a case's figures: %w", err)
	}
	return shape, nil
}

// readAssertions reads a case's assert blocks. Keys has the names under each root of
// the figures, where they are known.
func (l *loader) readAssertions(scenario hcleval.Scope, c *plan.Case, keys map[string][]string) {
	blocks := scenario.Nested("assert")
	if len(blocks) == 0 {
		return
	}
	roots := l.shapesOfFigures(keys)
	var all assertions
	for _, s := range blocks {
		all = append(all, hcleval.ReadAssertion(s, roots))
	}
	unverified := unverifiedTraffic(c)
	expected := slices.Contains(c.ExpectFailure, msgr.CauseAssertion)
	plan.SetAssertions(c, func(figures []byte) (failures, warnings []string) {
		failures, warnings = all.check(figures, expected)
		return failures, append(warnings, all.uncheckedPayloads(figures, unverified)...)
	})
}

// uncheckedPayloads warns of a count of corrupt messages that no altered byte could raise. A condition may
// pick its figures by any rule, so it is evaluated again with those counts null, to see which it reads.
func (all assertions) uncheckedPayloads(figures []byte, unverified []string) []string {
	if len(unverified) == 0 || !slices.ContainsFunc(all, func(a hcleval.Assertion) bool { return a.Names("corrupt") }) {
		return nil
	}
	roots, _ := decodeFigures("", figures, unverified) // check reports the error
	var nulls []string
	for _, a := range all {
		if a.Names("corrupt") {
			nulls = append(nulls, a.NullsRead(roots)...)
		}
	}
	return payloadWarnings("An assert", "", unverified, nulls)
}

// payloadWarnings has one for each of owner's unverified traffics whose corrupt is among the nulls.
func payloadWarnings(reader, owner string, unverified, nulls []string) (warnings []string) {
	for _, traffic := range unverified {
		if slices.Contains(nulls, hcleval.Member(hcleval.Member(hcleval.Member(owner, "traffic"), traffic), "corrupt")) {
			warnings = append(warnings, fmt.Sprintf("%s reads corrupt, but traffic %q has no verify, so no byte of its payload was checked.", reader, traffic))
		}
	}
	return warnings
}

func (l *loader) shapesOfFigures(keys map[string][]string) map[string]*hcleval.Shape {
	roots := map[string]*hcleval.Shape{}
	for _, root := range resultFigures.Names() {
		roots[root] = l.figures.Member(root).Keyed(keys[root])
	}
	roots["fabric"] = l.figures.Member("fabric") // its names are fixed
	return roots
}

type assertions []hcleval.Assertion

// check warns if they are expected to fail and each that does has read a null figure, since that alone fails it.
func (all assertions) check(figures []byte, expected bool) (failures, warnings []string) {
	roots, err := decodeFigures("", figures, nil)
	if err != nil {
		return []string{fmt.Sprintf("The assertions cannot read the case's figures: %v.", err)}, nil
	}
	var unjudged []string // a null figure for each that failed by one
	for _, a := range all {
		message, doubts, failed := a.Check(roots)
		if warnings = append(warnings, doubts...); !failed {
			continue
		}
		failures = append(failures, message)
		if nulls := a.NullsRead(roots); len(nulls) > 0 {
			unjudged = append(unjudged, nulls[0])
		}
	}
	if expected && len(failures) > 0 && len(unjudged) == len(failures) {
		warnings = append(warnings, fmt.Sprintf("The case failed with assertion as expected, but each assert that failed read a null figure: %s is null.", unjudged[0]))
	}
	return failures, warnings
}

// decodeFigures names a figure that is null as a member of owner, which may be empty.
// It makes corrupt null in each unverified traffic.
func decodeFigures(owner string, figures []byte, unverified []string) (map[string]cty.Value, error) {
	decoder := json.NewDecoder(bytes.NewReader(figures))
	decoder.UseNumber()
	var decoded map[string]any
	if err := decoder.Decode(&decoded); err != nil {
		return nil, err
	}
	if decoded != nil && decoded["faults"] == nil {
		decoded["faults"] = []any{} // no fault is not a missing measurement
	}
	traffic, _ := decoded["traffic"].(map[string]any)
	for _, name := range unverified {
		if t, ran := traffic[name].(map[string]any); ran {
			t["corrupt"] = nil
		}
	}
	roots := map[string]cty.Value{}
	for _, root := range resultFigures.Names() {
		roots[root] = hcleval.FigureValue(hcleval.Member(owner, root), decoded[root])
	}
	return roots, nil
}
