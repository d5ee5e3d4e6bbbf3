package hcleval

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A part of a condition is hollow if no figure could have changed its value. It gets a warning and
// is no error, since a filter on figures may rightly match nothing in some runs.

// sawQuantifier notes an alltrue or an anytrue of nothing.
func (w *watch) sawQuantifier(e *metered, call *hclsyntax.FunctionCallExpr) {
	if call.Name != "alltrue" && call.Name != "anytrue" || len(call.Args) != 1 {
		return
	}
	list := call.Args[0].(*metered)
	if loop, is := list.Expression.(*hclsyntax.ForExpr); is && len(loop.ValExpr.Variables()) == 0 {
		return // as in [for f in flows : true if f.retries > 0], the filter is the test
	}
	w.notePart(e, IsSequence(list.last) && list.last.LengthInt() == 0, "had an empty list, so it tested nothing. Does a filter match nothing?")
}

// sawEquality notes an == or != of two types, which HCL does not convert. The reads from first on were made within it.
func (w *watch) sawEquality(e *metered, op *hclsyntax.BinaryOpExpr, first int) {
	if op.Op != hclsyntax.OpEqual && op.Op != hclsyntax.OpNotEqual {
		return
	}
	left, right := op.LHS.(*metered).last, op.RHS.(*metered).last
	if !isPresent(left) || !isPresent(right) || !left.Type().IsPrimitiveType() && !right.Type().IsPrimitiveType() {
		return
	}
	differ := !left.Type().Equals(right.Type()) && len(nullFigures(left))+len(nullFigures(right)) == 0
	w.noteTypes(e, differ, first)
}

// sawContains notes a search for a value among some of another type.
func (w *watch) sawContains(e *metered, call *hclsyntax.FunctionCallExpr, first int) {
	if call.Name != "contains" || len(call.Args) != 2 {
		return
	}
	list, sought := call.Args[0].(*metered).last, call.Args[1].(*metered).last
	if !IsSequence(list) || list.LengthInt() == 0 || !isPresent(sought) || len(nullFigures(list))+len(nullFigures(sought)) > 0 {
		return
	}
	mayEqual := func(v cty.Value) bool {
		return v.Type().Equals(sought.Type()) || !v.Type().IsPrimitiveType() && !sought.Type().IsPrimitiveType()
	}
	w.noteTypes(e, !slices.ContainsFunc(list.AsValueSlice(), mayEqual), first)
}

func (w *watch) noteTypes(e *metered, differ bool, first int) {
	// A matrix may mix types on purpose, as in [0, "none"].
	readsFigure := slices.ContainsFunc(w.reads[first:], func(r read) bool { return !readsMatrix(r.expr) })
	w.notePart(e, differ && readsFigure, "compares values of two types, which are never equal. A quantity needs ns, bytes or bps, and a host needs its name.")
}

func readsMatrix(expr hclsyntax.Expression) bool {
	path, is := expr.(*hclsyntax.ScopeTraversalExpr)
	return is && slices.ContainsFunc(path.Traversal, func(step hcl.Traverser) bool {
		attr, is := step.(hcl.TraverseAttr)
		return is && attr.Name == "matrix"
	})
}

// notePart records one evaluation. A hollow one goes among the reads, so that a guard can rule it out.
func (w *watch) notePart(e *metered, hollow bool, why string) {
	if hollow {
		w.reads = append(w.reads, read{At: e.Range(), Value: cty.True, hidden: true, hollow: why})
	} else {
		w.sound[e.Range()] = true
	}
}

// hollowParts has a warning for each part that the condition needed, and that was hollow every time.
func (w *watch) hollowParts() (warnings []string) {
	told := maps.Clone(w.sound)
	for _, r := range w.reads {
		if r.hollow != "" && !r.unneeded && !told[r.At] {
			told[r.At] = true
			warnings = append(warnings, Place(r.At)+": "+Shorten(oneLine(w.source(r.At)), maxLineShown)+" "+r.hollow)
		}
	}
	return warnings
}
