package blocks

import (
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/setting"
)

var nameLabel = []string{"name"}

var fileSchema = &hcleval.Schema{Blocks: []*hcleval.Schema{
	hcleval.VariableSchema,
	hcleval.LocalsSchema,
	hcleval.ModuleSchema,
	hcleval.OutputSchema,
	{Kind: "host", Labels: nameLabel, Optional: []string{"count", hcleval.ForEach, "labels", "rails"}},
	{Kind: "switch", Labels: nameLabel, Optional: []string{"count", hcleval.ForEach}},
	setting.Link.Schema(hcleval.Schema{Labels: nameLabel, Optional: []string{hcleval.ForEach}}),
	{Kind: "profile", Labels: nameLabel, Blocks: endSchemas()},
	labSchema,
	scenarioSchema,
}}

var labSchema = setting.Lab.Schema(hcleval.Schema{
	Labels: []string{"kind", "name"}, CheckLabels: checkLabKind,
	Optional: setting.Place.Where(func(d setting.Description) bool { return d.Name != setting.Machine.Name }).Schema(hcleval.Schema{}).Optional,
	Blocks:   []*hcleval.Schema{setting.Place.Schema(hcleval.Schema{Labels: []string{"host"}, Optional: []string{hcleval.ForEach}, Dynamic: true})},
})

var scenarioSchema = setting.Scenario.Schema(hcleval.Schema{Labels: nameLabel, Blocks: []*hcleval.Schema{
	{
		Kind: "matrix", Freeform: true, Single: true,
		NotBlocks: map[string]string{"exclude": `Write the rules as an attribute: exclude = [{ size = "1MiB", mode = "busy" }].`},
	},
	setting.Fabric.Schema(hcleval.Schema{Single: true, Dynamic: true}),
	setting.Traffic.Schema(hcleval.Schema{Labels: nameLabel, Dynamic: true, Blocks: endSchemas()}),
	setting.Fault.Schema(hcleval.Schema{Labels: []string{"kind"}, Dynamic: true}),
	{Kind: "assert", Required: hcleval.ConditionAttrs, Dynamic: true},
	{Kind: "check", Labels: nameLabel, Required: hcleval.ConditionAttrs, Optional: []string{"enabled"}, Dynamic: true},
	setting.Program.Schema(hcleval.Schema{Labels: nameLabel, Dynamic: true}),
	setting.Compare.Schema(hcleval.Schema{Single: true}),
}})

// endSchemas describes the four blocks that a profile or a traffic may hold.
func endSchemas() (schemas []*hcleval.Schema) {
	for _, table := range setting.End {
		schema := table.Schema(hcleval.Schema{Single: true, Dynamic: true})
		schema.OtherNames = setting.OtherNames[schema.Kind]
		schemas = append(schemas, schema)
	}
	return schemas
}
