package hcleval

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// A string becomes a number wherever one is wanted, and so must keep to the range
// of numbers there. Elsewhere "123e4567" is only text, such as a commit's name.

func outOfRange(n *big.Float) bool {
	exponent := n.MantExp(nil)
	return max(exponent, -exponent) > maxExponent
}

// checkNumbers aborts if converting a value to a type gives a number out of range.
func (m *meter) checkNumbers(v cty.Value, t cty.Type) {
	switch {
	case t == cty.NilType || !isPresent(v):
	case t == cty.Number && IsString(v):
		if n, err := cty.ParseNumberVal(v.AsString()); err == nil {
			m.checkNumbers(n, t)
		}
	case t == cty.Number && v.Type() == cty.Number:
		if outOfRange(v.AsBigFloat()) {
			m.abort(errHugeNumber)
		}
	case t.IsCollectionType() && v.CanIterateElements():
		for _, element := range v.Elements() {
			m.checkNumbers(element, t.ElementType())
		}
	case t.IsObjectType() && IsMapping(v):
		for name, element := range v.AsValueMap() {
			m.checkNumbers(element, t.AttributeTypes()[name])
		}
	case t.IsTupleType() && IsSequence(v) && v.LengthInt() == t.Length():
		for i, element := range v.AsValueSlice() {
			m.checkNumbers(element, t.TupleElementType(i))
		}
	}
}

// digitsWork is the cost of reading text as a number, which is quadratic.
func digitsWork(s string) float64 {
	const pairsOfDigitsPerValue = 100_000
	digits := float64(len(s) - len(strings.TrimLeft(s, "+-.0123456789")))
	return digits * digits / pairsOfDigitsPerValue
}

// operandType is what an operator converts its operands to, and otherwise cty.NilType.
func operandType(expr hclsyntax.Expression) cty.Type {
	switch e := expr.(type) {
	case *hclsyntax.UnaryOpExpr:
		return e.Op.Impl.Params()[0].Type
	case *hclsyntax.BinaryOpExpr:
		return e.Op.Impl.Params()[0].Type
	}
	return cty.NilType
}

var verbAndArgument = regexp.MustCompile(`%[-+# .\d]*(?:\[(\d+)\])?([%a-zA-Z])`)

// formatting is formatWork, with a check of what the verbs print as numbers.
func (m *meter) formatting(args []cty.Value) float64 {
	if !IsString(args[0]) {
		return 0
	}
	at := 0
	for _, match := range verbAndArgument.FindAllStringSubmatch(args[0].AsString(), -1) {
		if match[2] == "%" {
			continue
		}
		at++
		if chosen, err := strconv.Atoi(match[1]); err == nil {
			at = chosen
		}
		if at > 0 && at < len(args) && strings.ContainsAny(match[2], "bdoxXeEfgG") {
			m.weigh(args[at], walked, 0) // many verbs may choose one argument
			m.checkNumbers(args[at], cty.Number)
			m.checkNumbers(args[at], cty.List(cty.Number))
		}
	}
	return formatWork(args)
}
