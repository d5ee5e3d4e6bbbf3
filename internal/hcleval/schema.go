package hcleval

import "github.com/hashicorp/hcl/v2"

// Schema says what may stand in one kind of block.
type Schema struct {
	Kind     string
	Labels   []string
	Required []string
	Optional []string
	Blocks   []*Schema
	Freeform bool // its attributes are named by the user
	Single   bool // its parent may have only one
	Dynamic  bool // a dynamic block may generate it

	// CheckLabels, if set, can refuse a block before its body is read.
	CheckLabels func(labels []string, at hcl.Range) *hcl.Diagnostic
	// NotBlocks has advice for those who write these attributes of a freeform block as blocks.
	NotBlocks map[string]string
	// OtherNames has the attribute to write for each name that is known from elsewhere.
	OtherNames map[string]string
	// Help, if set, explains the attributes to an editor, by name.
	Help func() map[string]Help
}

// ConditionAttrs are those of a validation block, and of an assertion.
var ConditionAttrs = []string{"condition", "error_message"}

// The blocks that mean what they do in Terraform.
var (
	VariableSchema = &Schema{
		Kind: "variable", Labels: []string{"name"},
		Optional: []string{"type", "default", "description", "nullable", "sensitive"},
		Blocks:   []*Schema{{Kind: "validation", Required: ConditionAttrs}},
	}
	LocalsSchema = &Schema{Kind: "locals", Freeform: true}
	ModuleSchema = &Schema{
		Kind: "module", Labels: []string{"name"}, CheckLabels: checkModuleName,
		Required: callAttrs[:1], Optional: callAttrs[1:], Freeform: true,
	}
	OutputSchema = &Schema{Kind: "output", Labels: []string{"name"}, Required: []string{"value"}, Optional: []string{"description"}}
)

// generator is the schema of a dynamic block that makes blocks of this kind.
func (s *Schema) generator() *Schema {
	content := *s
	content.Kind, content.Labels, content.Dynamic = "content", nil, false
	dynamic := &Schema{Kind: "dynamic", Required: []string{"for_each"}, Optional: []string{"iterator"}, Blocks: []*Schema{&content}}
	if len(s.Labels) > 0 {
		dynamic.Required = append(dynamic.Required, "labels")
	}
	return dynamic
}
