package hcleval

import (
	"errors"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Scope is a block together with the names that its expressions can read.
type Scope struct {
	*Evaluator
	*Block
	Ctx *hcl.EvalContext
}

// In is a block's scope.
func (ev *Evaluator) In(b *Block, ctx *hcl.EvalContext) Scope { return Scope{ev, b, ctx} }

// WithNames is a context that has more names.
func WithNames(parent *hcl.EvalContext, names map[string]cty.Value) *hcl.EvalContext {
	ctx := parent.NewChild()
	ctx.Variables = names
	return ctx
}

// Nested returns the blocks of one kind in this one, with dynamic blocks expanded.
func (s Scope) Nested(kind string) (found []Scope) {
	for _, child := range s.ChildrenOf(kind) {
		if child.generator == nil {
			found = append(found, Scope{s.Evaluator, child, s.Ctx})
		} else {
			found = append(found, s.generate(child)...)
		}
	}
	if len(found) > 1 && found[0].Single {
		s.Errorf(found[1].At, "Duplicate "+kind, "There may be only one %s block here, and there is one at %s.", kind, Place(found[0].At))
		return found[:1]
	}
	return found
}

func (s Scope) generate(content *Block) (made []Scope) {
	iterator := content.Kind
	if attr := content.generator.Attrs["iterator"]; attr != nil {
		iterator = hcl.ExprAsKeyword(attr.raw)
	}
	each := Need(Scope{s.Evaluator, content.generator, s.Ctx}, "for_each", collection)
	if !each.Given() {
		return nil
	}
	for key, value := range each.Value.Elements() {
		if !s.Spend(BlockWork, content.At) {
			return nil
		}
		ctx := WithNames(s.Ctx, map[string]cty.Value{iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})})
		b := *content
		if want := len(content.Schema.Labels); want > 0 {
			labels := Need(Scope{s.Evaluator, content.generator, ctx}, "labels", exactly(want, ListOf(Text)))
			if !labels.Given() || !s.validLabels(labels.Value, labels.Attr.At) {
				continue
			}
			b.Labels = labels.Value
		}
		made = append(made, Scope{s.Evaluator, &b, ctx})
	}
	return made
}

// Option is the value of an attribute that may be absent, null or wrong.
type Option[T any] struct {
	Value T
	Attr  *Attribute // nil if there is no value
}

// Given reports whether the attribute has a sound value.
func (o Option[T]) Given() bool { return o.Attr != nil }

// Or is the value if it is given.
func (o Option[T]) Or(fallback T) T {
	if o.Given() {
		return o.Value
	}
	return fallback
}

// Get evaluates one attribute. As in Terraform, null is the same as leaving it out.
func Get[T any](s Scope, name string, parse Parser[T]) Option[T] {
	attr := s.Attrs[name]
	if attr == nil {
		return Option[T]{}
	}
	v := s.Eval(attr.Expr, s.Ctx)
	if !v.IsWhollyKnown() {
		if s.Failures++; len(s.Errors) == 0 && !s.UnknownsExpected {
			s.Errorf(attr.Expr.Range(), "Invalid "+name, "This has no value. Is a function given null?")
		}
		return Option[T]{}
	}
	if v.IsNull() {
		return Option[T]{}
	}
	value, err := parse(v)
	if err != nil {
		d := Diagnostic(attr.Expr.Range(), "Invalid "+name, "%s", Sentence(err.Error()))
		d.Expression, d.EvalContext = attr.Expr, s.Ctx
		s.Add(d)
		return Option[T]{}
	}
	return Option[T]{value, attr}
}

// Need is Get for an attribute that must have a value.
func Need[T any](s Scope, name string, parse Parser[T]) Option[T] {
	before := s.Failures
	o := Get(s, name, parse)
	if !o.Given() && s.Failures == before {
		s.Errorf(s.PlaceOf(name), "Missing "+name, "The attribute %q is required here, and cannot be null.", name)
	}
	return o
}

// Late is an attribute that is evaluated again once a run has given more names their values.
type Late struct {
	*Attribute
	Ctx   *hcl.EvalContext // that it was loaded in
	meter *meter
}

// Late keeps one of the block's attributes for later.
func (s Scope) Late(attr *Attribute) Late { return Late{attr, s.Ctx, s.meter} }

// Value may be called from any goroutine. Each call has a limit of its own on its work.
func (l Late) Value(ctx *hcl.EvalContext) (cty.Value, error) {
	m := l.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left, m.err = checkWork, nil
	switch v, diags := m.evaluate(l.Expr, ctx); {
	case m.err != nil:
		return Unknown, errors.New("it passes the limits on expressions")
	case diags.HasErrors():
		return Unknown, errors.New(diags[0].Detail)
	default:
		return v, nil
	}
}
