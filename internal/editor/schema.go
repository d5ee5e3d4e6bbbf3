package editor

import (
	"cmp"
	"slices"
	"sync"

	"github.com/hashicorp/hcl-lang/lang"
	"github.com/hashicorp/hcl-lang/schema"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// language is built at its first use, so an agent does not pay for it, and it has the policies that an init registers.
var language = sync.OnceValue(func() *schema.BodySchema { return bodySchema(blocks.FileSchema()) })

// anything is a value of any type. Expressions may stand anywhere, and only a check knows their types.
var anything = schema.AnyExpression{OfType: cty.DynamicPseudoType}

func bodySchema(s *hcleval.Schema) *schema.BodySchema {
	body := &schema.BodySchema{Attributes: map[string]*schema.AttributeSchema{}, Blocks: map[string]*schema.BlockSchema{}}
	for _, name := range slices.Concat(s.Required, s.Optional, hcleval.SortedKeys(s.NotBlocks)) {
		body.Attributes[name] = attributeSchema(helpFor(s, name), slices.Contains(s.Required, name))
	}
	if s.Freeform {
		body.AnyAttribute = attributeSchema(hcleval.Help{Doc: blockDocs[s.Kind]}, false)
	}
	if s.Kind == hcleval.VariableSchema.Kind {
		body.Attributes["type"].Constraint = schema.TypeDeclaration{}
	}
	dynamic := &schema.BlockSchema{Description: lang.Markdown(blockDocs["dynamic"]), Labels: []*schema.LabelSchema{{Name: "kind"}}}
	for _, child := range s.Blocks {
		body.Blocks[child.Kind] = blockSchema(child)
		if child.Dynamic {
			allowLabel(dynamic, child.Kind, generatorSchema(child))
			body.Blocks["dynamic"] = dynamic
		}
	}
	return body
}

func generatorSchema(s *hcleval.Schema) *schema.BodySchema {
	body := bodySchema(hcleval.Generator(s))
	body.Description = lang.Markdown(blockDocs[s.Kind])
	body.Blocks["content"].Body, body.Blocks["content"].MaxItems = bodySchema(s), 1
	return body
}

func blockSchema(s *hcleval.Schema) *schema.BlockSchema {
	b := &schema.BlockSchema{Description: lang.Markdown(blockDocs[s.Kind]), Body: bodySchema(s)}
	for _, label := range s.Labels {
		b.Labels = append(b.Labels, &schema.LabelSchema{Name: label})
	}
	if s.Single {
		b.MaxItems = 1
	}
	switch s.Kind {
	case "lab":
		for _, kind := range blocks.LabKinds() {
			allowLabel(b, string(kind), &schema.BodySchema{})
		}
	case "fault":
		for _, kind := range fault.Kinds() {
			allowLabel(b, string(kind), &schema.BodySchema{})
		}
	}
	return b
}

// allowLabel adds a choice for a block's first label, and what the block may then hold as well.
func allowLabel(b *schema.BlockSchema, label string, more *schema.BodySchema) {
	if b.DependentBody == nil {
		b.DependentBody = map[schema.SchemaKey]*schema.BodySchema{}
	}
	b.Labels[0].IsDepKey, b.Labels[0].Completable = true, true
	b.DependentBody[labelKey(label)] = more
}

func labelKey(label string) schema.SchemaKey {
	return schema.NewSchemaKey(schema.DependencyKeys{Labels: []schema.LabelDependent{{Value: label}}})
}

// helpFor also looks in the blocks within, since a lab takes the attributes of its places.
func helpFor(s *hcleval.Schema, name string) hcleval.Help {
	if help, found := otherAttributes[s.Kind+"."+name]; found {
		return help
	}
	for _, each := range append([]*hcleval.Schema{s}, s.Blocks...) {
		if each.Help == nil {
			continue
		}
		if help, found := each.Help()[name]; found {
			return help
		}
	}
	return otherAttributes[name]
}

func attributeSchema(help hcleval.Help, required bool) *schema.AttributeSchema {
	// The first alternative decides what is inserted with the attribute's name, and so it is no choice.
	values := schema.OneOf{anything}
	for _, choice := range help.Choices {
		values = append(values, schema.LiteralValue{Value: cty.StringVal(choice)})
	}
	if help.Type == "bool" {
		values = append(values, schema.LiteralValue{Value: cty.True}, schema.LiteralValue{Value: cty.False})
	}
	return &schema.AttributeSchema{
		Description: lang.Markdown(withoutLinks(help.Doc)), IsRequired: required, IsOptional: !required, Constraint: values,
	}
}

// withVariables is a body that can also set some variables, as a module block or a variable file does.
func withVariables(body *schema.BodySchema, variables *name) *schema.BodySchema {
	body = body.Copy()
	if body.Attributes == nil {
		body.Attributes = map[string]*schema.AttributeSchema{}
	}
	for key, v := range variables.members {
		body.Attributes[key] = attributeSchema(hcleval.Help{Doc: v.doc}, false)
	}
	return body
}

var functions = sync.OnceValue(func() map[string]schema.FunctionSignature {
	all := map[string]schema.FunctionSignature{}
	for name, f := range hcleval.Functions() {
		var types []cty.Type
		for _, p := range f.Params() {
			types = append(types, p.Type)
		}
		returns, err := f.ReturnType(types)
		if err != nil { // it depends on the arguments
			returns = cty.DynamicPseudoType
		}
		all[name] = schema.FunctionSignature{
			Description: cmp.Or(functionDocs[name], f.Description(), "As in Terraform."),
			Params:      f.Params(), VarParam: f.VarParam(), ReturnType: returns,
		}
	}
	return all
})
