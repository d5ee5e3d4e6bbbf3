package hcleval

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

const envPrefix = "RDMACTL_VAR_"

type variable struct {
	*Block
	constraint cty.Type
	defaults   *typeexpr.Defaults // of optional attributes
	nullable   bool
	sensitive  Option[bool]
	fallback   *input // its default
	input      *input // the strongest value given so far
}

// input is a value for a variable: a file's expression, or text from outside.
type input struct {
	origin string
	Attr   *Attribute
	ctx    *hcl.EvalContext // of Attr; nil if it can read only the constants
	text   string
}

// specVariables settles the variables of the spec itself. From weakest to strongest, a value
// comes from the default, the environment, the automatic files, and the flags in order.
func (ev *Evaluator) specVariables(m *Module) cty.Value {
	variables := ev.declareAll(m)
	for name, v := range variables {
		if value, ok := os.LookupEnv(envPrefix + name); ok {
			v.input = &input{origin: envPrefix + name, text: value}
		}
	}
	automatic := len(m.varFiles) - len(m.sources.varFiles())
	for _, body := range m.varFiles[:automatic] {
		ev.readVarFile(variables, body)
	}
	named := m.varFiles[automatic:]
	for _, v := range m.sources.Vars {
		if v.File == "" {
			ev.readVarFlag(variables, v.Assignment)
		} else {
			ev.readVarFile(variables, named[0])
			named = named[1:]
		}
	}
	values := ev.settleAll(variables, func(v *variable) {
		ev.Errorf(v.At, "No value for variable", "Give %[1]q a default, or set it with -var %[1]s=VALUE, a -var-file or %[2]s%[1]s.", v.Name(), envPrefix)
	})
	ev.record(variables, values)
	return values
}

// moduleVariables settles those of one use of a module, which only its module block can set.
func (ev *Evaluator) moduleVariables(m *Module, call Scope) cty.Value {
	variables := ev.declareAll(m)
	for name, v := range variables {
		if attr := call.Attrs[name]; attr != nil {
			v.input = &input{origin: "The value", Attr: attr, ctx: call.Ctx}
		}
	}
	return ev.settleAll(variables, func(v *variable) {
		if call.Damaged { // the value may stand under a misspelt name
			ev.Failures++
			return
		}
		ev.Errorf(call.PlaceOf(v.Name()), "No value for variable "+v.Name(), "The module %q needs a value for %q, which has no default at %s.", call.Name(), v.Name(), Place(v.At))
	})
}

// declareAll gives a module's variables with no input yet. It reads their types only for the first use.
func (ev *Evaluator) declareAll(m *Module) map[string]*variable {
	if m.declared == nil {
		m.declared = map[string]variable{}
		for _, b := range m.variables {
			m.declared[b.Name()] = ev.declare(b)
		}
	}
	variables := map[string]*variable{}
	for name, v := range m.declared {
		variables[name] = &v
	}
	return variables
}

func (ev *Evaluator) settleAll(variables map[string]*variable, reportMissing func(*variable)) cty.Value {
	values := map[string]cty.Value{}
	for _, name := range SortedKeys(variables) {
		v := variables[name]
		if values[name] = ev.settle(v); values[name].IsNull() && (!v.nullable || v.input == nil && v.fallback == nil) {
			reportMissing(v)
			values[name] = Unknown
		}
	}
	return cty.ObjectVal(values)
}

func (ev *Evaluator) readVarFile(variables map[string]*variable, body hcl.Body) {
	names := SortedKeys(variables)
	for _, attr := range ev.readBlock(body, &Schema{Freeform: true}, Nowhere).AttrsInOrder() {
		if v := variables[attr.Name]; v != nil {
			v.input = &input{origin: "The value", Attr: attr}
		} else if !slices.Contains(ev.DeclaredElsewhere, attr.Name) {
			ev.Warnf(attr.At, "the spec has no variable %q, so this value is not used.%s", attr.Name, Suggest(attr.Name, names))
		}
	}
}

func (ev *Evaluator) readVarFlag(variables map[string]*variable, flag string) {
	name, value, ok := strings.Cut(flag, "=")
	name = cty.NormalizeString(strings.TrimSpace(name))
	switch v := variables[name]; {
	case !ok:
		ev.Errorf(Nowhere, "Invalid -var", "-var %q has no equals sign. Write -var NAME=VALUE.", flag)
	case v == nil && slices.Contains(ev.DeclaredElsewhere, name):
	case v == nil && len(ev.DeclaredElsewhere) > 0:
		ev.Errorf(Nowhere, "Unknown variable", "-var sets %q, which no spec of the suite declares.%s", name, Suggest(name, slices.Compact(slices.Sorted(slices.Values(ev.DeclaredElsewhere)))))
	case v == nil:
		ev.Errorf(Nowhere, "Unknown variable", "-var sets %q, which the spec does not declare.%s", name, Suggest(name, SortedKeys(variables)))
	default:
		v.input = &input{origin: "-var " + name, text: value}
	}
}

func (ev *Evaluator) declare(b *Block) variable {
	s := Scope{ev, b, ev.constants}
	Get(s, "description", Text)
	v := variable{Block: b, constraint: cty.DynamicPseudoType, nullable: Get(s, "nullable", Boolean).Or(true), sensitive: Get(s, "sensitive", Boolean)}
	if attr := b.Attrs["type"]; attr != nil && ev.isPlainType(attr) {
		constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(attr.raw)
		if ev.Add(diags...); !diags.HasErrors() {
			v.constraint, v.defaults = constraint, defaults
		}
	}
	if attr := b.Attrs["default"]; attr != nil {
		v.fallback = &input{origin: "The default", Attr: attr}
	}
	return v
}

// isPlainType screens a type, since typeexpr parses and evaluates it outside the meter.
func (ev *Evaluator) isPlainType(attr *Attribute) bool {
	at := attr.raw.Range()
	src := ev.source(at)
	if isJSON(at.Filename) {
		quoted, _ := attr.raw.Value(nil) // typeexpr reports what is not a string
		src = Describe(quoted)
	}
	tokens, _ := hclsyntax.LexExpression([]byte(src), at.Filename, at.Start)
	diags := screen(tokens, nil)
	if slices.ContainsFunc(tokens, func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenIdent && string(t.Bytes) == "for" }) {
		diags = append(diags, Diagnostic(at, "Invalid type", "A type cannot hold a for expression."))
	}
	ev.Add(diags...)
	return diags == nil
}

func (ev *Evaluator) settle(v *variable) cty.Value {
	value := cty.NullVal(v.constraint)
	if v.fallback != nil {
		value = ev.convertInput(v, v.fallback, ev.Eval(v.fallback.Attr.Expr, ev.constants))
	}
	if v.input != nil {
		if given := ev.convertInput(v, v.input, ev.inputValue(v, value)); v.nullable || !given.IsNull() {
			value = given
		}
	}
	return value
}

// inputValue evaluates the strongest input. Text is taken literally unless the
// variable's type, or failing that its default, asks for more than a string.
func (ev *Evaluator) inputValue(v *variable, fallback cty.Value) cty.Value {
	in := v.input
	if in.Attr != nil {
		return ev.Eval(in.Attr.Expr, cmp.Or(in.ctx, ev.constants))
	}
	literal := cty.StringVal(in.text)
	if v.Attrs["type"] == nil && (!isPresent(fallback) || fallback.Type().IsPrimitiveType()) {
		if like, err := convert.Convert(literal, fallback.Type()); err == nil {
			return like
		}
		return literal
	}
	if v.constraint.IsPrimitiveType() {
		return literal
	}
	name, src := "<"+in.origin+">", []byte(in.text)
	ev.files[name] = &hcl.File{Bytes: src}
	diags := screen(hclsyntax.LexExpression(src, name, hcl.InitialPos))
	if diags == nil {
		var expr hclsyntax.Expression
		if expr, diags = hclsyntax.ParseExpression(src, name, hcl.InitialPos); !diags.HasErrors() {
			return ev.Eval(ev.meter.wrap(expr), ev.constants)
		}
	}
	ev.Add(diags...)
	return Unknown
}

func (ev *Evaluator) convertInput(v *variable, in *input, value cty.Value) cty.Value {
	if v.constraint != cty.DynamicPseudoType {
		// Converting costs what it does in a function's argument.
		argument := ev.meter.wrap(&hclsyntax.LiteralValueExpr{Val: value, SrcRange: v.At})
		argument.use, argument.becomes = converted, v.constraint
		value = ev.Eval(argument, nil)
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, v.constraint)
	if err == nil {
		return converted
	}
	at := v.At
	if in.Attr != nil {
		at = in.Attr.At
	}
	if v.constraint == cty.Number && IsString(value) {
		_, err = ToNumber(value)
	}
	ev.Errorf(at, "Invalid value for variable", "%s does not suit %q, whose type is %s: %v.", in.origin, v.Name(), typeexpr.TypeString(v.constraint), err)
	return Unknown
}

// validateVariables checks their validation blocks, which can read every global name.
func (ev *Evaluator) validateVariables(m *Module, globals *hcl.EvalContext) {
	for _, b := range m.variables {
		for _, rule := range ev.In(b, globals).Nested("validation") {
			holds, message := Need(rule, "condition", Boolean), Need(rule, "error_message", Text)
			if holds.Given() && !holds.Value {
				d := Diagnostic(holds.Attr.At, "Invalid value for variable", "%s", message.Value)
				d.Expression, d.EvalContext = holds.Attr.Expr, rule.Ctx
				ev.Add(d)
			}
		}
	}
}
