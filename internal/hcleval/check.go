package hcleval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// ReadCheck is ReadAssertion for a condition across cases. Planned has the roots as they are before
// a run: each case is there, with its figures unknown. That shows a filter which leaves no case.
func ReadCheck(s Scope, roots map[string]*Shape, planned map[string]cty.Value) Assertion {
	before := s.Failures
	a := ReadAssertion(s, roots)
	if s.Failures > before || s.Damaged {
		return a
	}
	spareLoops(a.condition.Expr, roots)
	spareLoops(a.message.Expr, roots)
	if v := s.Eval(a.condition.Expr, WithNames(s.Ctx, planned)); v.IsKnown() {
		s.Errorf(a.condition.At, "Check that reads no figure",
			"The condition is %s whatever the cases measure. Does a filter match no case? To leave a check out, set its enabled.", Describe(v))
	} else if s.Failures == before {
		refuseEmptyParts(s.In(s.Block, WithNames(s.Ctx, planned)), a.condition.Expr)
	}
	return a
}

// refuseEmptyParts finds an alltrue or an anytrue of nothing among the operands of &&, || and !.
// The rest of the condition would hide that this part tests no case.
func refuseEmptyParts(s Scope, expr hclsyntax.Expression) {
	whole := expr.(*metered).Expression
	switch whole.(type) {
	case *hclsyntax.ParenthesesExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
	default:
		return
	}
	for _, operand := range operands(whole) {
		call, isCall := (*operand).(*metered).Expression.(*hclsyntax.FunctionCallExpr)
		if !isCall || call.Name != "alltrue" && call.Name != "anytrue" || len(call.Args) != 1 {
			refuseEmptyParts(s, *operand)
		} else if list := s.Eval(call.Args[0], s.Ctx); IsSequence(list) && list.LengthInt() == 0 {
			s.Errorf(call.Range(), "Check that reads no figure", "This %s has an empty list. Does a filter match no case?", call.Name)
		}
	}
}

// spareLoops has a loop over a root pay only for what it reads. A loop within a loop would
// otherwise pay for every figure of every case each time round.
func spareLoops(expr hclsyntax.Expression, roots map[string]*Shape) {
	e, isMetered := expr.(*metered)
	if !isMetered {
		return
	}
	var over hclsyntax.Expression
	switch loop := e.Expression.(type) {
	case *hclsyntax.ForExpr:
		over = loop.CollExpr
	case *hclsyntax.SplatExpr:
		over = loop.Source
	}
	if collection, ok := over.(*metered); ok {
		if name, ok := collection.Expression.(*hclsyntax.ScopeTraversalExpr); ok && len(name.Traversal) == 1 && roots[name.Traversal.RootName()] != nil {
			collection.use = indexed
		}
	}
	for _, operand := range operands(e.Expression) {
		spareLoops(*operand, roots)
	}
}
