package hcleval

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Definitions are named values that may read each other, such as locals. Each is
// evaluated when another first needs it.
type Definitions struct {
	*Evaluator
	ctx   *hcl.EvalContext
	roots map[string]map[string]*definition // as in "local", and then NAME
	stack []string
}

type definition struct {
	reads         []*Attribute
	compute       func(*hcl.EvalContext) cty.Value
	value         cty.Value
	started, done bool
}

const localRoot = "local"

// definitions starts with a module's locals.
func (ev *Evaluator) definitions(m *Module, ctx *hcl.EvalContext) *Definitions {
	d := &Definitions{Evaluator: ev, ctx: ctx, roots: map[string]map[string]*definition{localRoot: {}}}
	for _, b := range m.ChildrenOf(LocalsSchema.Kind) {
		for _, attr := range b.AttrsInOrder() {
			if earlier := d.roots[localRoot][attr.Name]; earlier != nil {
				ev.duplicate(attr.At, earlier.reads[0].At, localRoot, attr.Name)
				continue
			}
			d.Define(localRoot, attr.Name, []*Attribute{attr}, func(ctx *hcl.EvalContext) cty.Value { return ev.Eval(attr.Expr, ctx) })
		}
	}
	return d
}

// DefineRoot makes a root readable even if nothing is defined under it.
func (d *Definitions) DefineRoot(root string) {
	if d.roots[root] == nil {
		d.roots[root] = map[string]*definition{}
	}
}

// Define adds ROOT.NAME. compute is given the definitions that some attributes read.
func (d *Definitions) Define(root, name string, reads []*Attribute, compute func(*hcl.EvalContext) cty.Value) {
	d.DefineRoot(root)
	d.roots[root][name] = &definition{reads: reads, compute: compute}
}

// context evaluates them all, the locals first.
func (d *Definitions) context() *hcl.EvalContext {
	names := map[string]cty.Value{localRoot: d.all(localRoot)}
	for _, root := range SortedKeys(d.roots) {
		names[root] = d.all(root)
	}
	return WithNames(d.ctx, names)
}

func (d *Definitions) all(root string) cty.Value {
	values := map[string]cty.Value{}
	for _, name := range SortedKeys(d.roots[root]) {
		values[name] = d.Value(root, name)
	}
	return cty.ObjectVal(values)
}

// Value is that of one definition.
func (d *Definitions) Value(root, name string) cty.Value {
	def, path := d.roots[root][name], root+"."+name
	switch {
	case def.done:
		return def.value
	case d.Stopped:
		return Unknown
	case def.started:
		cycle := d.stack[slices.Index(d.stack, path):]
		d.Errorf(def.reads[0].At, "Cycle", "These depend on each other: %s -> %s.", strings.Join(cycle, " -> "), path)
		return Unknown
	}
	def.started, d.stack = true, append(d.stack, path)
	def.value = def.compute(WithNames(d.ctx, d.dependencies(def.reads)))
	def.done, d.stack = true, d.stack[:len(d.stack)-1]
	return def.value
}

// dependencies resolves just the definitions that some attributes read.
func (d *Definitions) dependencies(attrs []*Attribute) map[string]cty.Value {
	read := map[string]map[string]cty.Value{}
	for root := range d.roots {
		read[root] = map[string]cty.Value{}
	}
	for _, attr := range attrs {
		d.resolve(attr, read)
	}
	names := map[string]cty.Value{}
	for root, values := range read {
		names[root] = cty.ObjectVal(values)
	}
	return names
}

// resolve adds what an attribute reads to the values under each root.
func (d *Definitions) resolve(attr *Attribute, read map[string]map[string]cty.Value) {
	for _, path := range attr.Expr.Variables() {
		root := path.RootName()
		if read[root] == nil || !d.Spend(1, attr.At) {
			continue
		}
		name, named := "", false
		if len(path) > 1 {
			name, named = StepName(path[1])
		}
		switch {
		case !named:
			d.Spend(len(d.roots[root]), attr.At)
			maps.Copy(read[root], d.all(root).AsValueMap())
		case d.roots[root][name] == nil:
			d.Spend(len(d.roots[root])*errorWork, attr.At)
			d.Add(unknownName(path[1].SourceRange(), root, name, SortedKeys(d.roots[root])))
			read[root][name] = Unknown
		default:
			read[root][name] = d.Value(root, name)
		}
	}
}
