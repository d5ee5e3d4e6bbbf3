package hcleval

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// checkWork bounds one assertion, which may walk the figures of every flow.
const checkWork = 20 * maxWork

// Assertion is a condition and its message, waiting for the figures that they read.
type Assertion struct {
	condition, message *Attribute
	ctx                *hcl.EvalContext
	meter              *meter
	source             func(hcl.Range) string
}

// ReadAssertion checks all that can be checked without figures. Roots are the
// names that the figures will have.
func ReadAssertion(s Scope, roots map[string]*Shape) Assertion {
	a := Assertion{condition: s.Attrs["condition"], message: s.Attrs["error_message"], ctx: s.Ctx, meter: s.meter, source: s.source}
	if a.condition == nil || a.message == nil || s.Muted {
		return a
	}
	checker := nameChecker{Scope: s, bound: roots}
	ctx := checker.unknowns()
	for _, attr := range []*Attribute{a.condition, a.message} {
		before := s.Failures
		if checker.check(attr.Expr); s.Failures > before {
			return a
		}
	}
	if v := s.Eval(a.condition.Expr, ctx); v.IsKnown() || v.Type() != cty.DynamicPseudoType && v.Type() != cty.Bool {
		if _, err := Boolean(v); err != nil {
			s.Errorf(a.condition.At, "Invalid condition", "A condition must be true or false.")
		}
	}
	if v := s.Eval(a.message.Expr, ctx); v.IsKnown() && (v.IsNull() || !v.Type().IsPrimitiveType()) {
		s.Errorf(a.message.At, "Invalid error_message", "An error_message must be a string.")
	}
	return a
}

// Check evaluates the assertion. If that fails, the message has its place, its
// condition and the values that it read. If it holds, the warnings name each part that tested nothing.
func (a Assertion) Check(figures map[string]cty.Value) (message string, warnings []string, failed bool) {
	ctx, m := WithNames(a.ctx, figures), a.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	w, value, diags := a.watched(ctx, figures)

	holds, err := Boolean(value)
	problems := w.unmeasured()
	switch {
	case len(problems) > 0:
	case m.err != nil:
		problems = []string{"it cannot be evaluated: it passes the limits on expressions"}
	case diags.HasErrors():
		problems = []string{"it cannot be evaluated: " + diags[0].Detail}
	case err != nil:
		problems = []string{"it cannot be evaluated: " + err.Error()}
	case holds && len(a.condition.Expr.Variables()) == 0:
		return "", []string{Place(a.condition.At) + ": the condition reads nothing, so it is always true and tested nothing."}, false
	case holds:
		return "", w.hollowParts(), false
	}

	m.left, m.err = checkWork, nil
	headline := a.source(a.message.Expr.Range())
	if v, diags := m.evaluate(a.message.Expr, ctx); !diags.HasErrors() && isPresent(v) {
		headline = strings.TrimSpace(Describe(v))
	}
	condition := Place(a.condition.At) + ": " + oneLine(a.source(a.condition.Expr.Range()))
	return strings.Join(slices.Concat([]string{headline, condition}, w.measured(), problems), "\n  "), nil, true
}

// watched evaluates the condition, and notes what it reads. The caller holds the meter.
func (a Assertion) watched(ctx *hcl.EvalContext, figures map[string]cty.Value) (*watch, cty.Value, hcl.Diagnostics) {
	w := &watch{
		declared: a.ctx, figures: figures, source: a.source,
		calls: map[*metered]cty.Value{}, tallies: map[*metered]tally{}, sound: map[hcl.Range]bool{},
	}
	m := a.meter
	m.left, m.err, m.watch = checkWork, nil, w
	value, diags := m.evaluate(a.condition.Expr, ctx)
	m.watch = nil
	return w, value, diags
}

// NullsRead names the null figures that the condition needs.
func (a Assertion) NullsRead(figures map[string]cty.Value) (names []string) {
	a.meter.mu.Lock()
	defer a.meter.mu.Unlock()
	w, _, _ := a.watched(WithNames(a.ctx, figures), figures)
	for _, r := range w.reads {
		if !r.unneeded {
			names = append(names, nullFigures(r.Value)...)
		}
	}
	return names
}

// Names reports whether the condition's text has a member, after a dot or in quotes.
func (a Assertion) Names(member string) bool {
	text := a.source(a.condition.Expr.Range())
	return strings.Contains(text, "."+member) || strings.Contains(text, `"`+member+`"`)
}

func oneLine(source string) string {
	lines := strings.Split(source, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, " ")
}

// unmeasuredType is the type of a null figure. Its value is the figure's name,
// so that the name survives for expressions and functions.
var unmeasuredType = cty.Capsule("figure that was not measured", reflect.TypeFor[string]())

// FigureValue turns decoded JSON, with its numbers as json.Number, into the value of
// one root of the figures.
func FigureValue(root string, decoded any) cty.Value {
	return figureValue(func() string { return root }, decoded)
}

// figureValue spells the name only of a figure that is null, since that is slow.
func figureValue(name func() string, decoded any) cty.Value {
	switch v := decoded.(type) {
	case bool:
		return cty.BoolVal(v)
	case string:
		return cty.StringVal(v)
	case json.Number:
		if n, err := cty.ParseNumberVal(v.String()); err == nil {
			return n
		}
	case []any:
		elements := make([]cty.Value, len(v))
		for i, element := range v {
			elements[i] = figureValue(func() string { return fmt.Sprintf("%s[%d]", name(), i) }, element)
		}
		return cty.TupleVal(elements)
	case map[string]any:
		members := make(map[string]cty.Value, len(v))
		for key, element := range v {
			members[key] = figureValue(func() string { return Member(name(), key) }, element)
		}
		return cty.ObjectVal(members)
	}
	return cty.CapsuleVal(unmeasuredType, new(name()))
}
