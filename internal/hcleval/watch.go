package hcleval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const maxReadsShown = 16 // values of one expression in a loop

// watch records the figures that a condition reads.
type watch struct {
	declared *hcl.EvalContext // the names that are not figures
	figures  map[string]cty.Value
	source   func(hcl.Range) string
	reads    []read
	calls    map[*metered]cty.Value // the values of those that no loop changes
	tallies  map[*metered]tally     // of each alltrue that is being evaluated
	sound    map[hcl.Range]bool     // the parts that were not hollow at least once
}

type read struct {
	At    hcl.Range
	Value cty.Value
	// unneeded is set if a guard ruled it out. HCL evaluates both sides of
	// ?:, && and ||, whatever the left one says.
	unneeded bool

	expr   hclsyntax.Expression
	varies bool     // with a loop's variable
	hidden bool     // another read says it better
	lines  []string // for an alltrue, in place of the value
	hollow string   // why this part tested nothing, if it is such a part and no figure
}

// evaluate gives the value of what e wraps. A call that no loop changes is made only once, so
// that each of n flows can be compared with their median in time n. The watch may be nil.
func (w *watch) evaluate(e *metered, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	call, isCall := e.Expression.(*hclsyntax.FunctionCallExpr)
	if w == nil || !isCall || !slices.Contains(summaries, call.Name) {
		return e.Expression.Value(ctx)
	}
	if value, known := w.calls[e]; known {
		return value, nil
	}
	first := len(w.reads)
	value, diags := call.Value(ctx)
	within := w.reads[first:]
	if len(within) == 0 || diags.HasErrors() || slices.ContainsFunc(within, func(r read) bool { return len(nullFigures(r.Value)) > 0 }) {
		return value, diags
	}
	varies := w.varies(call, ctx)
	if !varies {
		w.calls[e] = value
	}
	// Outside a loop there is room to show the list itself.
	if ctx.Parent() != w.declared {
		w.reads = append(w.reads[:first], read{At: e.Range(), Value: value, expr: call, varies: varies})
	}
	return value, diags
}

// varies reports whether an expression reads the variable of a loop around it.
func (w *watch) varies(expr hclsyntax.Expression, ctx *hcl.EvalContext) bool {
	for ; ctx != nil && ctx.Parent() != w.declared; ctx = ctx.Parent() {
		for _, path := range expr.Variables() {
			if _, bound := ctx.Variables[path.RootName()]; bound {
				return true
			}
		}
	}
	return false
}

func (w *watch) count() int {
	if w == nil {
		return 0
	}
	return len(w.reads)
}

// saw notes an expression that has just been evaluated. The reads from first on were made within it.
func (w *watch) saw(e *metered, ctx *hcl.EvalContext, first int) {
	ruleOut := func(guard hclsyntax.Expression, when cty.Value, branch hclsyntax.Expression) {
		// A guard that needed a null figure has decided nothing.
		blind := func(r read) bool { return !r.unneeded && guard.Range().Overlaps(r.At) && len(nullFigures(r.Value)) > 0 }
		if guard.(*metered).last.RawEquals(when) && !slices.ContainsFunc(w.reads[first:], blind) {
			for i := first; i < len(w.reads); i++ {
				w.reads[i].unneeded = w.reads[i].unneeded || branch.Range().Overlaps(w.reads[i].At)
			}
		}
	}
	switch inner := e.Expression.(type) {
	case *hclsyntax.ConditionalExpr:
		ruleOut(inner.Condition, cty.True, inner.FalseResult)
		ruleOut(inner.Condition, cty.False, inner.TrueResult)
	case *hclsyntax.BinaryOpExpr:
		if inner.Op == hclsyntax.OpLogicalAnd || inner.Op == hclsyntax.OpLogicalOr {
			ruleOut(inner.LHS, cty.BoolVal(inner.Op == hclsyntax.OpLogicalOr), inner.RHS)
		}
		w.sawEquality(e, inner, first)
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.SplatExpr:
		if len(nullFigures(e.last)) > 0 || isPlain(e.last) && slices.ContainsFunc(inner.Variables(), func(path hcl.Traversal) bool { return w.isFigure(path, ctx) }) {
			w.reads = append(w.reads, read{At: e.Range(), Value: e.last, expr: inner, varies: w.varies(inner, ctx)})
		}
	case *hclsyntax.FunctionCallExpr:
		if len(nullFigures(e.last)) > 0 {
			w.reads = append(w.reads, read{At: e.Range(), Value: e.last})
		}
		w.sawAlltrue(e, first)
		w.sawQuantifier(e, inner)
		w.sawContains(e, inner, first)
	}
	if e.element != nil {
		w.sawElement(e, ctx, first)
	}
}

// isFigure reports whether a reference is to a figure, or to a for expression's variable.
func (w *watch) isFigure(path hcl.Traversal, ctx *hcl.EvalContext) bool {
	for ; ctx != nil && ctx != w.declared; ctx = ctx.Parent() {
		if _, bound := ctx.Variables[path.RootName()]; bound {
			return true
		}
	}
	return false
}

// isPlain reports whether a value is a scalar or a list of them.
func isPlain(v cty.Value) bool {
	if IsSequence(v) {
		for _, first := range v.Elements() {
			return first.Type().IsPrimitiveType()
		}
	}
	return isPresent(v) && v.Type().IsPrimitiveType()
}

// nullFigures names a value that is a null figure, or those in a list of scalars.
func nullFigures(v cty.Value) (names []string) {
	if isPresent(v) && v.Type() == unmeasuredType {
		return []string{*v.EncapsulatedValue().(*string)}
	}
	if IsSequence(v) {
		for _, element := range v.Elements() {
			if IsMapping(element) {
				break
			}
			names = append(names, nullFigures(element)...)
		}
	}
	return names
}

// unmeasured has a line for each null figure that the condition needed.
func (w *watch) unmeasured() (lines []string) {
	for _, r := range w.reads {
		for _, name := range nullFigures(r.Value) {
			line := name + " is null: it was not measured"
			if !r.unneeded && len(lines) < maxReadsShown && !slices.Contains(lines, line) {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// measured has a line for each expression that read a figure, with its values.
func (w *watch) measured() (lines []string) {
	values := map[hcl.Range][]string{}
	for _, r := range w.reads {
		switch {
		case r.hidden || len(nullFigures(r.Value)) > 0:
		case r.lines != nil:
			if !r.unneeded && len(lines) <= 4*maxReadsShown {
				lines = append(lines, r.lines...)
			}
		default:
			values[r.At] = append(values[r.At], unitOf(r.expr, nil).describe(r.Value))
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(values), compareRanges) {
		shown := values[at]
		if len(shown) > maxReadsShown {
			shown = append(shown[:maxReadsShown], "...")
		}
		if line := oneLine(w.source(at)) + " = " + Shorten(strings.Join(shown, ", "), maxLineShown); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
