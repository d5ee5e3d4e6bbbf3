package spec

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/agent/task"
)

// knownLater stands in a plan for a value that only an open device can give.
const knownLater = "(known after apply)"

// Endpoint is what a program's command and env can read of a host, beside its
// name and index.
type Endpoint struct {
	Device   string
	Port     int
	GIDIndex int
	Address  string // an IP address; empty if the port has none
}

// lateAttributes are evaluated twice: when the spec is loaded, with every
// Endpoint unknown, and again for each run.
type lateAttributes struct {
	command, env lateAttribute
	ctx          *hcl.EvalContext
	meter        *meter
}

type lateAttribute struct {
	*attribute // nil if it is not set
	parse      parser[[]string]
	planned    []string
}

func (p *Program) readLate(s scope) {
	read := func(name string, parse parser[[]string]) lateAttribute {
		return lateAttribute{s.attrs[name], parse, preview(s, s.attrs[name], parse)}
	}
	p.late = lateAttributes{command: read("command", commandLine), env: read("env", environment), ctx: s.ctx, meter: s.meter}
	p.Command, p.Env = slices.Clone(p.late.command.planned), slices.Clone(p.late.env.planned)
}

// preview checks as much of an attribute as is known, and spells the rest knownLater.
func preview(s scope, attr *attribute, parse parser[[]string]) []string {
	if attr == nil {
		return nil
	}
	text, number := cty.UnknownVal(cty.String), cty.UnknownVal(cty.Number)
	v := s.eval(attr.expr, withEndpoints(s.ctx, attr, func(string) map[string]cty.Value {
		return map[string]cty.Value{"device": text, "port": number, "gid_index": number, "address": text}
	}))
	if !v.IsKnown() && !v.Type().IsPrimitiveType() {
		return []string{knownLater}
	}
	words, err := parse(withPlaceholders(v))
	if err != nil {
		s.errorf(attr.expr.Range(), "Invalid "+attr.name, "%s", sentence(err.Error()))
	}
	return words
}

// withPlaceholders makes tuples and objects, whose elements may differ in type.
func withPlaceholders(v cty.Value) cty.Value {
	switch {
	case v.IsWhollyKnown():
		return v
	case isMapping(v):
		members := v.AsValueMap()
		for name, member := range members {
			members[name] = withPlaceholders(member)
		}
		return cty.ObjectVal(members)
	case isSequence(v):
		elements := v.AsValueSlice()
		for i, element := range elements {
			elements[i] = withPlaceholders(element)
		}
		return cty.TupleVal(elements)
	}
	return cty.StringVal(knownLater)
}

// withEndpoints gives more members to every host that an attribute can reach, be
// it through host, a local, the matrix or an iterator.
func withEndpoints(ctx *hcl.EvalContext, attr *attribute, endpoint func(host string) map[string]cty.Value) *hcl.EvalContext {
	extend := func(_ cty.Path, v cty.Value) (cty.Value, error) {
		name, isReference := referenceName(v)
		if !isReference || !v.Type().Equals(hostType) {
			return v, nil
		}
		members := endpoint(name)
		members["name"], members["index"] = v.GetAttr("name"), v.GetAttr("index")
		return cty.ObjectVal(members), nil
	}
	roots := map[string]cty.Value{}
	for _, path := range attr.expr.Variables() {
		if _, done := roots[path.RootName()]; done {
			continue
		}
		if root, diags := path[:1].TraverseAbs(ctx); !diags.HasErrors() {
			roots[path.RootName()], _ = cty.Transform(root, extend) // extend never fails
		}
	}
	return withNames(ctx, roots)
}

// Bind evaluates the program's command and env, given each host's endpoint by name.
// One that was changed since the spec was loaded is kept as it is, so it must have
// no word left that is "(known after apply)".
func (p *Program) Bind(endpoints map[string]Endpoint) (task.Program, error) {
	bound := p.Program
	var commandErr, envErr error
	bound.Command, commandErr = p.late.bind(&p.late.command, p.Command, endpoints)
	bound.Env, envErr = p.late.bind(&p.late.env, p.Env, endpoints)
	return bound, errors.Join(commandErr, envErr)
}

func (l *lateAttributes) bind(late *lateAttribute, current []string, endpoints map[string]Endpoint) (words []string, err error) {
	attr := late.attribute
	if attr == nil || !slices.Equal(current, late.planned) {
		for _, word := range current {
			if strings.Contains(word, knownLater) {
				return nil, fmt.Errorf("a changed command or env is not evaluated, and this one still has %q: replace that too", word)
			}
		}
		return current, nil
	}
	ctx := withEndpoints(l.ctx, attr, func(host string) map[string]cty.Value {
		e := endpoints[host]
		address := cty.UnknownVal(cty.String)
		if e.Address != "" {
			address = cty.StringVal(e.Address)
		}
		return map[string]cty.Value{
			"device": cty.StringVal(e.Device), "port": cty.NumberIntVal(int64(e.Port)),
			"gid_index": cty.NumberIntVal(int64(e.GIDIndex)), "address": address,
		}
	})
	m := l.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	m.left, m.err = checkWork, nil
	switch v, diags := m.evaluate(attr.expr, ctx); {
	case m.err != nil:
		err = errors.New("it passes the limits on expressions")
	case diags.HasErrors():
		err = errors.New(diags[0].Detail)
	case !v.IsWhollyKnown():
		err = errors.New("it reads the address of a host whose port has no IP address")
	default:
		words, err = late.parse(v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", place(attr.at), attr.name, err)
	}
	return words, nil
}

func environment(v cty.Value) (variables []string, err error) {
	if v.IsNull() {
		return nil, nil
	}
	if !isMapping(v) {
		return nil, expected(`a map such as { LOG = "debug" }`, v)
	}
	for key, element := range v.Elements() {
		name := key.AsString()
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, fmt.Errorf("%q cannot be the name of a variable", name)
		}
		if element.IsNull() {
			continue
		}
		value, err := text(element)
		if err != nil {
			return nil, fmt.Errorf("for %s: %w", name, err)
		}
		variables = append(variables, name+"="+value)
	}
	return variables, nil
}
