package hcleval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A failed alltrue is explained by its false elements, and says nothing of the others.

// element marks an expression that gives an alltrue one element each time it is evaluated.
type element struct {
	of    *metered             // the call
	loops []*hclsyntax.ForExpr // between the call and the expression, outermost first
}

// tally is what one evaluation of an alltrue has met so far.
type tally struct {
	elements, failed int
	shown            []string // the first that failed
}

// markElements finds the elements of a call within its argument, however their lists are put together.
func markElements(call *metered, expr hclsyntax.Expression, loops []*hclsyntax.ForExpr) {
	e := expr.(*metered)
	var parts []hclsyntax.Expression
	switch inner := e.Expression.(type) {
	case *hclsyntax.ParenthesesExpr:
		parts = append(parts, inner.Expression)
	case *hclsyntax.TupleConsExpr:
		parts = inner.Exprs
	case *hclsyntax.ForExpr:
		if inner.KeyVar == "" { // the key names the element, so bind it where no spec can read it
			inner.KeyVar = fmt.Sprintf("key at %d", inner.SrcRange.Start.Byte)
		}
		parts, loops = append(parts, inner.ValExpr), append(slices.Clip(loops), inner)
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains([]string{"alltrue", "concat", "flatten", "values"}, inner.Name) {
			parts = inner.Args
		}
	}
	if len(parts) == 0 {
		e.element = &element{call, loops}
	}
	for _, part := range parts {
		markElements(call, part, loops)
	}
}

// sawElement counts an element. The reads from first on were made within it.
func (w *watch) sawElement(e *metered, ctx *hcl.EvalContext, first int) {
	if e.last.IsKnown() && e.last.Type() != cty.Bool {
		return // a list that was made elsewhere
	}
	if len(e.element.loops) == 0 { // it was written out, so all that it reads is its own
		for i := first; i < len(w.reads); i++ {
			w.reads[i].varies = true
		}
	}
	t := w.tallies[e.element.of]
	t.elements++
	if e.last.RawEquals(cty.False) {
		if t.failed++; t.failed <= maxReadsShown {
			t.shown = append(t.shown, w.describeElement(e, ctx, w.reads[first:]))
		}
	}
	w.tallies[e.element.of] = t
}

// sawAlltrue puts a call's false elements in the place of all that its loops read.
// Any other function has no elements.
func (w *watch) sawAlltrue(call *metered, first int) {
	t := w.tallies[call]
	delete(w.tallies, call)
	if t.elements == 0 {
		return
	}
	seen := map[hcl.Range]bool{}
	for i := first; i < len(w.reads); i++ {
		r := &w.reads[i]
		// What is left is each figure that the elements were all compared with, once.
		shared := !r.varies && r.lines == nil && !IsSequence(r.Value) && !seen[r.At]
		r.hidden, seen[r.At] = r.hidden || !shared || t.failed == 0, true
	}
	if t.failed == 0 {
		return
	}
	lines := []string{fmt.Sprintf("alltrue fails for %d of %d:", t.failed, t.elements)}
	for _, line := range t.shown {
		lines = append(lines, "  "+line)
	}
	if more := t.failed - len(t.shown); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	w.reads = append(w.reads, read{At: call.Range(), Value: call.last, lines: lines})
}

// describeElement names an element, and gives the figures that are its own.
func (w *watch) describeElement(e *metered, ctx *hcl.EvalContext, reads []read) string {
	var names, values []string
	for _, loop := range e.element.loops {
		names = append(names, w.nameOf(variableIn(ctx, loop.KeyVar), variableIn(ctx, loop.ValVar)))
	}
	if len(names) == 0 {
		names = []string{oneLine(w.source(e.Range()))}
	}
	for _, r := range reads {
		var value string
		switch {
		case r.hidden || r.unneeded || len(values) == maxReadsShown:
		case r.lines != nil:
			value = oneLine(r.lines[0] + "\n" + strings.Join(r.lines[1:], ";\n"))
		case r.varies && len(nullFigures(r.Value)) == 0 && !slices.Contains(names, Describe(r.Value)):
			value = oneLine(w.source(r.At)) + " = " + unitOf(r.expr, e.element.loops).describe(r.Value)
		}
		if value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	line := strings.Join(names, ", ")
	if len(values) > 0 {
		line += ": " + strings.Join(values, ", ")
	}
	return Shorten(line, maxLineShown)
}

func variableIn(ctx *hcl.EvalContext, name string) cty.Value {
	value, _ := hcl.Traversal{hcl.TraverseRoot{Name: name}}.TraverseAbs(ctx) // a loop has bound it
	return value
}

// nameOf says which host, flow, cable or other thing a loop has come to.
func (w *watch) nameOf(key, value cty.Value) string {
	if name, isHandle := HandleName(value); isHandle {
		return name
	}
	var ends string
	if IsMapping(value) {
		members := value.AsValueMap()
		if name := members["name"]; name != cty.NilVal && members["matrix"] != cty.NilVal { // a case
			return Describe(name)
		}
		if members["from"] != cty.NilVal && members["to"] != cty.NilVal {
			ends = Describe(members["from"]) + " → " + Describe(members["to"])
		}
	}
	switch {
	case IsString(key) && ends != "":
		return fmt.Sprintf("%s (%s)", key.AsString(), ends)
	case IsString(key):
		return key.AsString()
	case ends != "":
		return ends
	case IsString(value):
		return value.AsString()
	}
	if names := w.keysOf(value); len(names) == 1 {
		return names[0]
	}
	return "[" + Describe(key) + "]"
}

// keysOf finds the hosts, traffics or programs that have these figures, once values() has dropped their names.
func (w *watch) keysOf(figures cty.Value) (names []string) {
	for _, root := range w.figures {
		if !IsMapping(root) || !IsMapping(figures) {
			continue
		}
		for name, member := range root.Elements() {
			if member.RawEquals(figures) {
				names = append(names, name.AsString())
			}
		}
	}
	return names
}
