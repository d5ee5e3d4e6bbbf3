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
	reads    []read
}

type read struct {
	At    hcl.Range
	Value cty.Value
	// unneeded is set if a guard ruled it out. HCL evaluates both sides of
	// ?:, && and ||, whatever the left one says.
	unneeded bool
}

func (w *watch) count() int {
	if w == nil {
		return 0
	}
	return len(w.reads)
}

// saw notes an expression that has just been evaluated. The reads from first on were made within it.
func (w *watch) saw(e *metered, first int) {
	ruleOut := func(guard hclsyntax.Expression, when cty.Value, branch hclsyntax.Expression) {
		if guard.(*metered).last.RawEquals(when) {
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
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.SplatExpr:
		if len(nullFigures(e.last)) > 0 || isPlain(e.last) && slices.ContainsFunc(inner.Variables(), w.isFigure) {
			w.reads = append(w.reads, read{At: e.Range(), Value: e.last})
		}
	case *hclsyntax.FunctionCallExpr:
		if len(nullFigures(e.last)) > 0 {
			w.reads = append(w.reads, read{At: e.Range(), Value: e.last})
		}
	}
}

// isFigure reports whether a reference is to a figure, or to a for expression's variable.
func (w *watch) isFigure(path hcl.Traversal) bool {
	for ctx := w.declared; ctx != nil; ctx = ctx.Parent() {
		if _, declared := ctx.Variables[path.RootName()]; declared {
			_, isFigure := w.figures[path.RootName()]
			return isFigure
		}
	}
	return true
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
func (w *watch) measured(source func(hcl.Range) string) (lines []string) {
	values := map[hcl.Range][]string{}
	for _, r := range w.reads {
		if len(nullFigures(r.Value)) == 0 {
			values[r.At] = append(values[r.At], Describe(r.Value))
		}
	}
	for _, at := range slices.SortedFunc(maps.Keys(values), compareRanges) {
		shown := values[at]
		if len(shown) > maxReadsShown {
			shown = append(shown[:maxReadsShown], "...")
		}
		if line := oneLine(source(at)) + " = " + Shorten(strings.Join(shown, ", "), maxLineShown); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
