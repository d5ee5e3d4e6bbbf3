package blocks

import (
	"errors"
	"fmt"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// readLate reads an attribute that may depend on the hosts' devices.
func readLate(s hcleval.Scope, name string, parse hcleval.Parser[[]string]) plan.LateWords {
	attr := s.Attrs[name]
	if attr == nil {
		return plan.LateWords{}
	}
	late := s.Late(attr)
	return plan.LateWords{Planned: preview(s, attr, parse), Evaluate: func(endpoints map[string]plan.Endpoint) ([]string, error) {
		words, err := bind(late, parse, endpoints)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", hcleval.Place(attr.At), name, err)
		}
		return words, nil
	}}
}

func bind(late hcleval.Late, parse hcleval.Parser[[]string], endpoints map[string]plan.Endpoint) ([]string, error) {
	v, err := late.Value(withEndpoints(late.Ctx, late.Attribute, func(host string) map[string]cty.Value {
		e := endpoints[host]
		address := cty.UnknownVal(cty.String)
		if e.Address != "" {
			address = cty.StringVal(e.Address)
		}
		return map[string]cty.Value{
			"device": cty.StringVal(e.Device), "port": cty.NumberIntVal(int64(e.Port)),
			"gid_index": cty.NumberIntVal(int64(e.GIDIndex)), "pkey_index": cty.NumberIntVal(int64(e.PKeyIndex)), "address": address,
		}
	}))
	switch {
	case err != nil:
		return nil, err
	case !v.IsWhollyKnown():
		return nil, errors.New("it reads the address of a host whose port has no IP address")
	}
	return parse(v)
}

// preview checks as much of an attribute as is known, and spells the rest plan.KnownLater.
func preview(s hcleval.Scope, attr *hcleval.Attribute, parse hcleval.Parser[[]string]) []string {
	text, number := cty.UnknownVal(cty.String), cty.UnknownVal(cty.Number)
	v := s.Eval(attr.Expr, withEndpoints(s.Ctx, attr, func(string) map[string]cty.Value {
		return map[string]cty.Value{"device": text, "port": number, "gid_index": number, "pkey_index": number, "address": text}
	}))
	if !v.IsKnown() && !v.Type().IsPrimitiveType() {
		return []string{plan.KnownLater}
	}
	words, err := parse(withPlaceholders(v))
	if err != nil {
		s.Errorf(attr.Expr.Range(), "Invalid "+attr.Name, "%s", hcleval.Sentence(err.Error()))
	}
	return words
}

// withPlaceholders makes tuples and objects, whose elements may differ in type.
func withPlaceholders(v cty.Value) cty.Value {
	switch {
	case v.IsWhollyKnown():
		return v
	case hcleval.IsMapping(v):
		members := v.AsValueMap()
		for name, member := range members {
			members[name] = withPlaceholders(member)
		}
		return cty.ObjectVal(members)
	case hcleval.IsSequence(v):
		elements := v.AsValueSlice()
		for i, element := range elements {
			elements[i] = withPlaceholders(element)
		}
		return cty.TupleVal(elements)
	}
	return cty.StringVal(plan.KnownLater)
}

// withEndpoints gives more members to every host and rail that an attribute can reach, be
// it through host, a local, the matrix or an iterator.
func withEndpoints(ctx *hcl.EvalContext, attr *hcleval.Attribute, endpoint func(host string) map[string]cty.Value) *hcl.EvalContext {
	roots := map[string]cty.Value{}
	for _, path := range attr.Expr.Variables() {
		if _, done := roots[path.RootName()]; done {
			continue
		}
		if root, diags := path[:1].TraverseAbs(ctx); !diags.HasErrors() {
			roots[path.RootName()], _ = cty.TransformWithTransformer(root, extender(endpoint)) // it never fails
		}
	}
	return hcleval.WithNames(ctx, roots)
}

// extender gives the members of an endpoint, by the name of a host or a rail.
type extender func(name string) map[string]cty.Value

// Enter comes to a host before its rails, while its type still shows what it is.
func (e extender) Enter(_ cty.Path, v cty.Value) (cty.Value, error) {
	name, isHandle := hcleval.HandleName(v)
	if !isHandle || !v.Type().Equals(hcleval.CountedHandle) && !v.Type().Equals(hcleval.RailHandle) {
		return v, nil
	}
	members := e(name)
	maps.Copy(members, v.AsValueMap())
	if rails, has := members["rail"]; has && rails.IsKnown() && !rails.IsNull() && rails.LengthInt() == 0 {
		// A switch must keep the type of the hosts that it shares a list with.
		types := cty.ObjectVal(e(name)).Type().AttributeTypes()
		maps.Copy(types, hcleval.RailHandle.AttributeTypes())
		members["rail"] = cty.ListValEmpty(cty.Object(types))
	}
	return cty.ObjectVal(members), nil
}

func (extender) Exit(_ cty.Path, v cty.Value) (cty.Value, error) { return v, nil }
