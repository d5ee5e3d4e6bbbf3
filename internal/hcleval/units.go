package hcleval

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// unit writes a figure for people. It is nil for a plain number.
type unit func(float64) string

// summaries are the functions that make one figure of many, in the same unit.
var summaries = []string{"max", "median", "min", "percentile", "sum"}

// durationParts are the members of latency_ns, blocked_ns and reconnect_ns.
var durationParts = []string{"p50", "p99", "p999", "max", "credit", "send_queue", "ring", "total"}

// unitOf is the unit of an expression's numbers, which is in the name of the figure that it reads.
func unitOf(expr hclsyntax.Expression, loops []*hclsyntax.ForExpr) unit {
	switch e := expr.(type) {
	case *metered:
		return unitOf(e.Expression, loops)
	case *hclsyntax.ParenthesesExpr:
		return unitOf(e.Expression, loops)
	case *hclsyntax.SplatExpr:
		return unitOf(e.Each, loops)
	case *hclsyntax.ForExpr:
		return unitOf(e.ValExpr, append(slices.Clip(loops), e))
	case *hclsyntax.FunctionCallExpr:
		if slices.Contains(summaries, e.Name) && len(e.Args) > 0 {
			return unitOf(e.Args[0], loops)
		}
	case *hclsyntax.RelativeTraversalExpr:
		return unitAtEnd(e.Traversal)
	case *hclsyntax.ScopeTraversalExpr:
		if len(e.Traversal) > 1 {
			return unitAtEnd(e.Traversal)
		}
		for i, loop := range slices.Backward(loops) {
			if loop.ValVar == e.Traversal.RootName() {
				return unitOf(loop.CollExpr, loops[:i])
			}
		}
	}
	return nil
}

func unitAtEnd(path hcl.Traversal) unit {
	// A program names its own metrics, so its "max" or "total" may be anything.
	ownName := len(path) > 1 && stepIs(path[len(path)-2], "metrics")
	switch name, _ := StepName(path[len(path)-1]); {
	case strings.HasSuffix(name, "_bps"):
		return quantity.FormatBitRate
	case strings.HasSuffix(name, "_ns") || !ownName && slices.Contains(durationParts, name):
		return func(ns float64) string { return quantity.FormatDuration(time.Duration(ns)) }
	case slices.Contains(strings.Split(name, "_"), "bytes") && !strings.Contains(name, "_per_"):
		return func(bytes float64) string { return quantity.FormatBytes(int64(bytes)) }
	}
	return nil
}

// describe is Describe, with the unit on a number or on each of a list of them.
func (u unit) describe(v cty.Value) string {
	switch {
	case u != nil && IsSequence(v):
		var parts []string
		for _, element := range v.Elements() {
			parts = append(parts, u.describe(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case u != nil && isPresent(v) && v.Type() == cty.Number:
		n, _ := v.AsBigFloat().Float64()
		return u(n)
	}
	return Describe(v)
}

func stepIs(step hcl.Traverser, name string) bool {
	switch s := step.(type) {
	case hcl.TraverseAttr:
		return s.Name == name
	case hcl.TraverseIndex:
		return s.Key.RawEquals(cty.StringVal(name))
	}
	return false
}
