package hcleval

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Shape is the names within a figure. A nil shape may hold anything.
type Shape struct {
	members map[string]*Shape // of an object with fixed names
	element *Shape            // of a list, or of an object that is keyed by name
	keys    []string          // of a keyed object, if they are known
	scalar  bool
}

// ShapeOf gives the names that a Go type has in JSON.
func ShapeOf(t reflect.Type) *Shape { return shapeOf(t, map[reflect.Type]*Shape{}) }

// shapeOf remembers the structs that it has met, since one may contain itself.
func shapeOf(t reflect.Type, structs map[reflect.Type]*Shape) *Shape {
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem(), structs)
	case reflect.Slice, reflect.Map:
		return &Shape{element: shapeOf(t.Elem(), structs)}
	case reflect.Struct:
		if structs[t] == nil {
			structs[t] = &Shape{members: map[string]*Shape{}}
			for _, field := range reflect.VisibleFields(t) {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
					structs[t].members[name] = shapeOf(field.Type, structs)
				}
			}
		}
		return structs[t]
	}
	return &Shape{scalar: true}
}

// ObjectShape is that of an object with these members and no others.
func ObjectShape(members map[string]*Shape) *Shape { return &Shape{members: members} }

// ListShape is that of a list.
func ListShape(element *Shape) *Shape { return &Shape{element: element} }

// Names lists the members of an object with fixed names.
func (s *Shape) Names() []string { return SortedKeys(s.members) }

// Member is the shape of one of them. It is nil if there is none.
func (s *Shape) Member(name string) *Shape {
	if s == nil {
		return nil
	}
	return s.members[name]
}

// Keyed is the shape of a collection like this one, whose keys are known unless they are nil.
func (s *Shape) Keyed(keys []string) *Shape { return &Shape{element: s.anyElement(), keys: keys} }

// Step goes down by a name or an index. It reports false if there is no such member.
func (s *Shape) Step(name string) (next *Shape, ok bool) {
	if member, isMember := s.members[name]; isMember {
		return member, true
	}
	return s.element, !s.scalar && s.members == nil
}

// IsScalar reports whether the shape is that of one number, string or bool.
func (s *Shape) IsScalar() bool { return s.scalar }

// UnmarshalJSON takes the shape of an example, in which an object whose only key is
// "*" takes any key. Null leaves a nil shape.
func (s *Shape) UnmarshalJSON(example []byte) (err error) {
	switch example[0] {
	case '{':
		err = json.Unmarshal(example, &s.members)
		if element, keyed := s.members["*"]; len(s.members) == 0 || keyed && len(s.members) == 1 {
			s.members, s.element = nil, element
		}
	case '[':
		var elements []*Shape
		if err = json.Unmarshal(example, &elements); len(elements) > 0 {
			s.element = elements[0]
		}
	default:
		s.scalar = true
	}
	return err
}

func (s *Shape) anyElement() *Shape {
	if s == nil {
		return nil
	}
	return s.element
}

// nameChecker finds wrong names in an assertion before there are figures to
// evaluate it on. It follows them through indexes, splats and for expressions.
type nameChecker struct {
	Scope
	bound map[string]*Shape // the figures, and the variables of enclosing for expressions
	item  *Shape            // the element of the enclosing splat
}

// check returns the shape of an expression's value.
func (c nameChecker) check(expr hclsyntax.Expression) *Shape {
	switch e := expr.(type) {
	case *metered:
		c.Spend(1, e.Range())
		return c.check(e.Expression)
	case *hclsyntax.ParenthesesExpr:
		return c.check(e.Expression)
	case *hclsyntax.ScopeTraversalExpr:
		if root, isBound := c.bound[e.Traversal.RootName()]; isBound {
			return c.follow(root, e.Traversal[0].SourceRange(), e.Traversal[1:])
		}
		// Evaluation alone would miss a branch that only a run can select.
		declared := &hclsyntax.ScopeTraversalExpr{Traversal: e.Traversal[:min(2, len(e.Traversal))], SrcRange: e.SrcRange}
		reference := c.meter.wrap(declared)
		reference.use = indexed
		c.Eval(reference, c.unknowns())
		return nil
	case *hclsyntax.RelativeTraversalExpr:
		return c.follow(c.check(e.Source), e.Source.Range(), e.Traversal)
	case *hclsyntax.IndexExpr:
		return c.checkIndex(e)
	case *hclsyntax.SplatExpr:
		c.item = c.check(e.Source).anyElement()
		return &Shape{element: c.check(e.Each)}
	case *hclsyntax.AnonSymbolExpr:
		return c.item
	case *hclsyntax.ForExpr:
		return c.checkFor(e)
	case *hclsyntax.FunctionCallExpr:
		if known := c.constants.Functions; known[e.Name] == (function.Function{}) {
			c.Errorf(e.NameRange, "Call to unknown function", "There is no function named %q.%s", e.Name, Suggest(e.Name, SortedKeys(known)))
		}
		return c.checkCall(e)
	}
	for _, operand := range operands(expr) {
		c.check(*operand)
	}
	return nil
}

// checkCall follows the functions that pick from their first argument.
func (c nameChecker) checkCall(e *hclsyntax.FunctionCallExpr) *Shape {
	var element *Shape
	for i, argument := range e.Args {
		if shape := c.check(argument); i == 0 && !e.ExpandFinal {
			element = shape.anyElement()
		}
	}
	switch e.Name {
	case "one", "element":
		return element
	case "values", "slice", "reverse", "tolist":
		return ListShape(element)
	}
	return nil
}

func (c nameChecker) checkIndex(e *hclsyntax.IndexExpr) *Shape {
	collection := c.check(e.Collection)
	c.check(e.Key)
	if key, diags := c.meter.evaluate(e.Key, c.unknowns()); !diags.HasErrors() && IsString(key) {
		return c.follow(collection, e.Collection.Range(), hcl.Traversal{hcl.TraverseIndex{Key: key, SrcRange: e.Key.Range()}})
	}
	return collection.anyElement()
}

func (c nameChecker) checkFor(e *hclsyntax.ForExpr) *Shape {
	element := c.check(e.CollExpr).anyElement()
	c.bound = maps.Clone(c.bound)
	c.bound[e.KeyVar], c.bound[e.ValVar] = nil, element
	c.check(e.KeyExpr)
	c.check(e.CondExpr)
	if value := c.check(e.ValExpr); !e.Group {
		return &Shape{element: value}
	}
	return nil
}

// unknowns is the assertion's context, with every bound name unknown.
func (c nameChecker) unknowns() *hcl.EvalContext {
	names := map[string]cty.Value{}
	for name := range c.bound {
		names[name] = Unknown
	}
	return WithNames(c.Ctx, names)
}

// follow takes steps from a shape, whose source is at the given range.
func (c nameChecker) follow(s *Shape, at hcl.Range, steps hcl.Traversal) *Shape {
	for _, step := range steps {
		if s == nil {
			return nil
		}
		name, named := StepName(step)
		next, isMember := s.members[name]
		switch {
		case isMember:
		case s.scalar || s.members != nil:
			c.Add(unknownName(step.SourceRange(), c.source(at), name, SortedKeys(s.members)))
		case named && s.keys != nil && !slices.Contains(s.keys, name):
			c.Add(unknownName(step.SourceRange(), c.source(at), name, s.keys))
		default:
			next = s.element
		}
		s, at = next, hcl.RangeBetween(at, step.SourceRange())
	}
	return s
}
