package spec

import (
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
	*block
	constraint cty.Type
	defaults   *typeexpr.Defaults // of optional attributes
	nullable   bool
	fallback   *input // its default
	input      *input // the strongest value given so far
}

// input is a value for a variable: a file's expression, or text from outside.
type input struct {
	origin string
	attr   *attribute
	text   string
}

// variableValues settles each variable. From weakest to strongest, a value comes
// from the default, the environment, the automatic files, and the flags in order.
// Files ends with those that opts.Vars names.
func (l *loader) variableValues(blocks []*block, files []hcl.Body, opts Options) cty.Value {
	variables := map[string]*variable{}
	for _, b := range blocks {
		variables[b.name()] = l.declare(b)
	}
	automatic := len(files) - len(opts.varFiles())
	for _, body := range files[:automatic] {
		l.readVarFile(variables, body)
	}
	named := files[automatic:]
	for _, v := range opts.Vars {
		if v.File == "" {
			l.readVarFlag(variables, v.Assignment)
		} else {
			l.readVarFile(variables, named[0])
			named = named[1:]
		}
	}
	values := map[string]cty.Value{}
	for _, name := range sortedKeys(variables) {
		values[name] = l.settle(variables[name])
	}
	return cty.ObjectVal(values)
}

func (l *loader) readVarFile(variables map[string]*variable, body hcl.Body) {
	names := sortedKeys(variables)
	for _, attr := range l.readBlock(body, &schema{freeform: true}, nowhere).attrsInOrder() {
		if v := variables[attr.name]; v != nil {
			v.input = &input{origin: "The value", attr: attr}
		} else {
			l.warnf(attr.at, "the spec has no variable %q, so this value is not used.%s", attr.name, suggest(attr.name, names))
		}
	}
}

func (l *loader) readVarFlag(variables map[string]*variable, flag string) {
	name, value, ok := strings.Cut(flag, "=")
	name = cty.NormalizeString(strings.TrimSpace(name))
	switch v := variables[name]; {
	case !ok:
		l.errorf(nowhere, "Invalid -var", "-var %q has no equals sign. Write -var NAME=VALUE.", flag)
	case v == nil:
		l.errorf(nowhere, "Unknown variable", "-var sets %q, which the spec does not declare.%s", name, suggest(name, sortedKeys(variables)))
	default:
		v.input = &input{origin: "-var " + name, text: value}
	}
}

func (l *loader) declare(b *block) *variable {
	s := scope{l, b, l.constants()}
	get(s, "description", text)
	v := &variable{block: b, constraint: cty.DynamicPseudoType, nullable: get(s, "nullable", boolean).or(true)}
	if attr := b.attrs["type"]; attr != nil && l.isPlainType(attr) {
		constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(attr.raw)
		if l.add(diags...); !diags.HasErrors() {
			v.constraint, v.defaults = constraint, defaults
		}
	}
	if attr := b.attrs["default"]; attr != nil {
		v.fallback = &input{origin: "The default", attr: attr}
	}
	if value, ok := os.LookupEnv(envPrefix + b.name()); ok {
		v.input = &input{origin: envPrefix + b.name(), text: value}
	}
	return v
}

// isPlainType screens a type, since typeexpr parses and evaluates it outside the meter.
func (l *loader) isPlainType(attr *attribute) bool {
	at := attr.raw.Range()
	src := l.source(at)
	if isJSON(at.Filename) {
		quoted, _ := attr.raw.Value(nil) // typeexpr reports what is not a string
		src = describe(quoted)
	}
	tokens, _ := hclsyntax.LexExpression([]byte(src), at.Filename, at.Start)
	diags := screen(tokens, nil)
	if slices.ContainsFunc(tokens, func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenIdent && string(t.Bytes) == "for" }) {
		diags = append(diags, diagnostic(at, "Invalid type", "A type cannot hold a for expression."))
	}
	l.add(diags...)
	return diags == nil
}

func (l *loader) settle(v *variable) cty.Value {
	value := cty.NullVal(v.constraint)
	if v.fallback != nil {
		value = l.convertInput(v, v.fallback, l.eval(v.fallback.attr.expr, l.constants()))
	}
	if v.input != nil {
		if given := l.convertInput(v, v.input, l.inputValue(v, value)); v.nullable || !given.IsNull() {
			value = given
		}
	}
	if value.IsNull() && (!v.nullable || v.input == nil && v.fallback == nil) {
		l.errorf(v.at, "No value for variable", "Give %[1]q a default, or set it with -var %[1]s=VALUE, a -var-file or %[2]s%[1]s.", v.name(), envPrefix)
		return unknown
	}
	return value
}

// inputValue evaluates the strongest input. Text is taken literally unless the
// variable's type, or failing that its default, asks for more than a string.
func (l *loader) inputValue(v *variable, fallback cty.Value) cty.Value {
	in := v.input
	if in.attr != nil {
		return l.eval(in.attr.expr, l.constants())
	}
	literal := cty.StringVal(in.text)
	if v.attrs["type"] == nil && (!isPresent(fallback) || fallback.Type().IsPrimitiveType()) {
		if like, err := convert.Convert(literal, fallback.Type()); err == nil {
			return like
		}
		return literal
	}
	if v.constraint.IsPrimitiveType() {
		return literal
	}
	name, src := "<"+in.origin+">", []byte(in.text)
	l.files[name] = &hcl.File{Bytes: src}
	diags := screen(hclsyntax.LexExpression(src, name, hcl.InitialPos))
	if diags == nil {
		var expr hclsyntax.Expression
		if expr, diags = hclsyntax.ParseExpression(src, name, hcl.InitialPos); !diags.HasErrors() {
			return l.eval(l.meter.wrap(expr), l.constants())
		}
	}
	l.add(diags...)
	return unknown
}

func (l *loader) convertInput(v *variable, in *input, value cty.Value) cty.Value {
	if v.constraint != cty.DynamicPseudoType {
		// Converting costs what it does in a function's argument.
		argument := l.meter.wrap(&hclsyntax.LiteralValueExpr{Val: value, SrcRange: v.at})
		argument.use, argument.becomes = converted, v.constraint
		value = l.eval(argument, nil)
	}
	if v.defaults != nil && !value.IsNull() {
		value = v.defaults.Apply(value)
	}
	converted, err := convert.Convert(value, v.constraint)
	if err == nil {
		return converted
	}
	at := v.at
	if in.attr != nil {
		at = in.attr.at
	}
	if v.constraint == cty.Number && isString(value) {
		_, err = toNumber(value)
	}
	l.errorf(at, "Invalid value for variable", "%s does not suit %q, whose type is %s: %v.", in.origin, v.name(), typeexpr.TypeString(v.constraint), err)
	return unknown
}

func (l *loader) validateVariables(blocks []*block) {
	for _, b := range blocks {
		for _, rule := range (scope{l, b, l.globals}).nested("validation") {
			holds, message := need(rule, "condition", boolean), need(rule, "error_message", text)
			if holds.given() && !holds.value {
				d := diagnostic(holds.attr.at, "Invalid value for variable", "%s", message.value)
				d.Expression, d.EvalContext = holds.attr.expr, rule.ctx
				l.add(d)
			}
		}
	}
}
