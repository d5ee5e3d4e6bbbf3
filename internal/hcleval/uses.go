package hcleval

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Use is a module with values for its variables. The spec itself is one, and so is each
// instance of a module block.
type Use struct {
	*Definitions
	// Prefix stands before the name of each block that it brings, as in "rack[0].". The spec itself has none.
	Prefix string
	// Globals has the names that all its expressions can read. It is nil until its definitions are evaluated.
	Globals *hcl.EvalContext

	module *Module
	place  string // for diagnostics
	named  map[*Block]*Block
	inner  map[*Block][]*Use // by module block
}

// Declared is a top-level block of one use.
type Declared struct {
	*Block         // its name has the use's prefix
	Written *Block // as it stands in its file, which all uses share
	Use     *Use
}

// Evaluate gives their values to the variables, the definitions and the outputs of a spec and of its
// modules. It calls define for each use, to add the definitions that only the caller knows.
func (ev *Evaluator) Evaluate(spec *Module, define func(*Use)) *Use {
	u := &Use{module: spec}
	expander{ev, spec, define}.evaluate(u, ev.specVariables(spec))
	return u
}

// expander turns module blocks into uses.
type expander struct {
	*Evaluator
	spec   *Module
	define func(*Use)
}

// evaluate returns a use's outputs.
func (x expander) evaluate(u *Use, variables cty.Value) cty.Value {
	paths := map[string]cty.Value{"module": cty.StringVal(u.module.dir), "root": cty.StringVal(x.spec.dir)}
	u.Definitions = x.definitions(u.module, WithNames(x.constants, map[string]cty.Value{"var": variables, "path": cty.ObjectVal(paths)}))
	u.named, u.inner = map[*Block]*Block{}, map[*Block][]*Use{}
	x.define(u)
	for _, call := range u.Declare(ModuleSchema.Kind) {
		u.Define(ModuleSchema.Kind, call.Written.Name(), call.AttrsInOrder(), func(ctx *hcl.EvalContext) cty.Value { return x.expand(call, ctx) })
	}
	u.Globals = u.context()
	x.validateVariables(u.module, u.Globals)

	outputs := map[string]cty.Value{}
	for _, output := range u.Declare(OutputSchema.Kind) {
		Get(x.In(output.Block, x.constants), "description", Text)
		outputs[output.Written.Name()] = Unknown
		if value := output.Attrs["value"]; value != nil {
			outputs[output.Written.Name()] = x.Eval(value.Expr, u.Globals)
		}
	}
	return cty.ObjectVal(outputs)
}

// expand gives a module block's value: its outputs, a list of those under count, or a map under for_each.
func (x expander) expand(call Declared, ctx *hcl.EvalContext) cty.Value {
	s, before := x.In(call.Block, ctx), x.Failures
	count, isKeyed := Get(s, "count", Integer(0, maxModuleUses)), s.Attrs[ForEach] != nil
	switch {
	case x.Failures > before:
		return Unknown
	case isKeyed && count.Given():
		x.Errorf(count.Attr.At, "Both count and for_each", "A module takes either count or for_each. Remove one.")
		return Unknown
	case isKeyed:
		instances, ok := s.Instances()
		if !ok {
			return Unknown
		}
		byKey := map[string]cty.Value{}
		for _, instance := range instances {
			byKey[instance.Key] = x.use(call, instance.Name(), instance.Ctx)
		}
		return cty.ObjectVal(byKey)
	case count.Given():
		list := make([]cty.Value, count.Value)
		for i := range list {
			list[i] = x.use(call, fmt.Sprintf("%s[%d]", s.Name(), i), s.WithCountIndex(i).Ctx)
		}
		return cty.TupleVal(list)
	}
	return x.use(call, s.Name(), ctx)
}

// use evaluates one instance of a module block. Each pays for the module's size, since a
// few files that call each other twice can make any number of instances.
func (x expander) use(call Declared, name string, ctx *hcl.EvalContext) cty.Value {
	m := call.Use.module.called[call.Written]
	if x.uses++; x.uses > maxModuleUses {
		x.tooManyModules(call.Block)
	}
	if !x.Spend(BlockWork*len(m.Children)+m.size/bytesPerValue, call.At) || !x.validLabels([]string{name}, call.At) {
		return Unknown
	}
	variables := x.moduleVariables(m, x.In(call.Block, ctx))
	u := &Use{module: m, Prefix: name + ".", place: fmt.Sprintf("%s, from %s", name, Place(call.At))}
	call.Use.inner[call.Written] = append(call.Use.inner[call.Written], u)
	defer x.enter(u)()
	return x.evaluate(u, variables)
}

// UsedDirs is ModuleDirs without the modules that have no instance, as under count = 0.
func (u *Use) UsedDirs() (dirs []string) {
	for _, instances := range u.inner {
		for _, inner := range instances {
			dirs = append(append(dirs, inner.module.dir), inner.UsedDirs()...)
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// enter has errors name a use, since its files alone do not tell which one is meant.
func (r *Report) enter(u *Use) (leave func()) {
	outer := r.inModule
	r.inModule = u.place
	return func() { r.inModule = outer }
}

// Declare returns this use's own blocks of one kind, which All will then find too.
func (u *Use) Declare(kind string) (found []Declared) {
	for _, written := range Distinct(u.Evaluator, u.module.ChildrenOf(kind)) {
		b := *written
		b.Labels = append(slices.Clone(b.Labels[:len(b.Labels)-1]), u.Prefix+b.Name())
		u.named[written], found = &b, append(found, Declared{&b, written, u})
	}
	return found
}

// All yields the declared blocks of one kind, with each module's in the place of its module
// block. An error that is reported meanwhile names the block's use.
func (u *Use) All(kind string) iter.Seq[Declared] {
	return func(yield func(Declared) bool) {
		defer u.enter(u)()
		// A name with a dot in it can be that of a module's block.
		for _, d := range Distinct(u.Evaluator, u.collect(kind, nil)) {
			if u.enter(d.Use); !yield(d) {
				return
			}
		}
	}
}

func (u *Use) collect(kind string, found []Declared) []Declared {
	for _, written := range u.module.Children {
		if b := u.named[written]; b != nil && b.Kind == kind {
			found = append(found, Declared{b, written, u})
		}
		for _, inner := range u.inner[written] {
			found = inner.collect(kind, found)
		}
	}
	return found
}

// Value is that of a block which was given a definition.
func (d Declared) Value() cty.Value { return d.Use.Value(d.Kind, d.Written.Name()) }

// Scope is the block with the names of its use.
func (d Declared) Scope() Scope { return d.Use.In(d.Block, d.Use.Globals) }
