package hcleval

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// What things cost, in units of one value.
const (
	bytesPerValue = 32
	BlockWork     = 10
	errorWork     = 10
	fractionWork  = 40 // printing one is slow
	setWork       = 16 // for each element: cty hashes and sorts them again and again
	pairsPerValue = 32 // compared when cty finds one type for a tuple's elements
)

var (
	errTooMuchWork = fmt.Errorf("the spec's expressions handle more than %d values in all", maxWork)
	errTooDeep     = fmt.Errorf("a value is nested more than %d deep", maxNesting)
	errHugeNumber  = errors.New("a number is outside the range 1e-308 to 1e308")
)

// meter bounds the work of evaluation. HCL has no limit of its own, and three
// nested for expressions can build a billion values.
type meter struct {
	left int
	err  error  // the limit that was passed
	file string // that holds the expression being evaluated

	// mu is held while an assertion is checked: the cases of a plan share
	// their expressions, and so this meter.
	mu    sync.Mutex
	watch *watch
}

// evaluate gives an unknown value if a limit is passed, and sets m.err.
func (m *meter) evaluate(expr hcl.Expression, ctx *hcl.EvalContext) (value cty.Value, diags hcl.Diagnostics) {
	// A panic is the only way out of HCL's loops. It is also how cty reports
	// arithmetic that has no answer.
	defer func() {
		if cause := recover(); m.err != nil {
			value, diags = Unknown, nil
		} else if cause != nil {
			value, diags = Unknown, hcl.Diagnostics{Diagnostic(expr.Range(), "Invalid expression", "It cannot be evaluated: %v.", cause)}
		}
	}()
	m.file = expr.Range().Filename
	return expr.Value(ctx)
}

// charge may be called only below evaluate.
func (m *meter) charge(work int) {
	if m.left -= work; m.left < 0 {
		m.abort(errTooMuchWork)
	}
}

func (m *meter) chargeUpTo(estimate float64) { m.charge(int(min(estimate, math.MaxInt32))) }

func (m *meter) abort(err error) {
	if m.err == nil {
		m.err, m.left = err, -1
	}
	panic(err)
}

// weigh charges for a value as if no part of it were shared, since whatever
// converts, compares or prints it will walk all of it.
func (m *meter) weigh(v cty.Value, use usage, depth int) {
	m.charge(1)
	switch {
	case depth > maxNesting:
		m.abort(errTooDeep)
	case !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		m.charge(len(v.AsString()) / bytesPerValue)
		m.chargeUpTo(digitsWork(v.AsString()))
	case v.Type() == cty.Number:
		n := v.AsBigFloat()
		if outOfRange(n) {
			m.abort(errHugeNumber)
		} else if use == converted && !n.IsInt() {
			m.charge(fractionWork)
		}
	case v.Type().Equals(CountedHandle): // all else in it is small
		m.charge(1)
		m.weigh(v.GetAttr("labels"), use, depth+1)
	case v.CanIterateElements():
		if n, t := extent(v), v.Type(); t.IsSetType() {
			m.chargeUpTo(n * setWork)
		} else if use == converted && !t.IsCollectionType() {
			m.chargeUpTo(n * n / pairsPerValue)
		}
		for key, element := range v.Elements() {
			if IsString(key) {
				m.charge(len(key.AsString()) / bytesPerValue)
			}
			m.weigh(element, use, depth+1)
		}
	}
}

// usage is what becomes of a value, which decides what it costs.
type usage int

const (
	walked    usage = iota
	indexed         // only a part is used, which is paid for then
	converted       // a number may become text, or a tuple a list in quadratic time
)

// linearFunctions take their arguments as they are.
var linearFunctions = []string{"alltrue", "anytrue", "can", "element", "flatten", "keys", "length", "lookup", "max", "median", "min", "percentile", "sum", "try", "values"}

func usageOf(parent hclsyntax.Expression, operand int) usage {
	switch e := parent.(type) {
	case *hclsyntax.IndexExpr, *hclsyntax.RelativeTraversalExpr:
		if operand == 0 {
			return indexed
		}
	case *hclsyntax.ConditionalExpr, *hclsyntax.TemplateExpr:
		return converted
	case *hclsyntax.FunctionCallExpr:
		if !slices.Contains(linearFunctions, e.Name) {
			return converted
		}
	}
	return walked
}

// metered is an expression that pays for its value. It embeds parentheses so
// that HCL's tree walks still reach what it wraps.
type metered struct {
	*hclsyntax.ParenthesesExpr
	meter   *meter
	use     usage
	becomes cty.Type  // what the value is converted to, if that is known
	last    cty.Value // kept only under a watch
	element *element  // nil unless it gives an alltrue its elements
}

// wrap meters an expression and everything in it.
func (m *meter) wrap(expr hclsyntax.Expression) *metered {
	for i, operand := range operands(expr) {
		wrapped := m.wrap(*operand)
		wrapped.use, wrapped.becomes, *operand = usageOf(expr, i), operandType(expr), wrapped
	}
	e := &metered{ParenthesesExpr: &hclsyntax.ParenthesesExpr{Expression: expr, SrcRange: expr.Range()}, meter: m}
	if call, ok := expr.(*hclsyntax.FunctionCallExpr); ok && call.Name == "alltrue" {
		markElements(e, e, nil)
	}
	return e
}

// Value implements hcl.Expression.
func (e *metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	m := e.meter
	m.charge(1)
	firstRead := m.watch.count()
	value, diags := m.watch.evaluate(e, ctx)
	if e.use != indexed {
		m.weigh(value, e.use, 0)
		m.checkNumbers(value, e.becomes)
	}
	m.charge(len(diags) * errorWork)
	if reference, ok := e.Expression.(*hclsyntax.ScopeTraversalExpr); ok && diags.HasErrors() {
		value, diags = m.explainReference(reference.Traversal, ctx, diags)
	}
	if m.watch != nil {
		e.last = value
		m.watch.saw(e, ctx, firstRead)
	}
	return value, diags
}

// operands returns the places in an expression that hold other expressions.
func operands(expr hclsyntax.Expression) (slots []*hclsyntax.Expression) {
	add := func(more ...*hclsyntax.Expression) {
		slots = append(slots, slices.DeleteFunc(more, func(slot *hclsyntax.Expression) bool { return *slot == nil })...)
	}
	addAll := func(list []hclsyntax.Expression) {
		for i := range list {
			add(&list[i])
		}
	}
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		add(&e.Expression)
	case *hclsyntax.UnaryOpExpr:
		add(&e.Val)
	case *hclsyntax.BinaryOpExpr:
		add(&e.LHS, &e.RHS)
	case *hclsyntax.ConditionalExpr:
		add(&e.Condition, &e.TrueResult, &e.FalseResult)
	case *hclsyntax.FunctionCallExpr:
		addAll(e.Args)
	case *hclsyntax.TupleConsExpr:
		addAll(e.Exprs)
	case *hclsyntax.ObjectConsExpr:
		for i := range e.Items {
			add(&e.Items[i].KeyExpr, &e.Items[i].ValueExpr)
		}
	case *hclsyntax.ObjectConsKeyExpr:
		// A bare name is a literal key, and HCL must still see it as one.
		if _, isName := e.Wrapped.(*hclsyntax.ScopeTraversalExpr); !isName && hcl.ExprAsKeyword(e.Wrapped) == "" {
			add(&e.Wrapped)
		}
	case *hclsyntax.ForExpr:
		add(&e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
	case *hclsyntax.IndexExpr:
		add(&e.Collection, &e.Key)
	case *hclsyntax.RelativeTraversalExpr:
		add(&e.Source)
	case *hclsyntax.SplatExpr:
		add(&e.Source, &e.Each)
	case *hclsyntax.TemplateExpr:
		addAll(e.Parts)
	case *hclsyntax.TemplateJoinExpr:
		add(&e.Tuple)
	case *hclsyntax.TemplateWrapExpr:
		add(&e.Wrapped)
	}
	return slots
}
