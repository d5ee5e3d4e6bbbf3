package hcleval

import (
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"
)

// yamlDecodeFunc is Terraform's. That has no limits, so the document's tree is paid for first.
func (m *meter) yamlDecodeFunc() function.Function {
	return newFunction(cty.DynamicPseudoType, params(cty.String, "text"), func(args []cty.Value) (cty.Value, error) {
		text := []byte(args[0].AsString())
		m.charge(len(text) / 2)
		var document yaml.Node
		if err := yaml.Unmarshal(text, &document); err != nil {
			return cty.NilVal, err
		}
		m.weighYAML(&document, 0)
		return ctyyaml.Standard.Unmarshal(text, cty.DynamicPseudoType)
	})
}

// weighYAML charges for an alias as for a copy.
func (m *meter) weighYAML(node *yaml.Node, depth int) {
	if depth > maxNesting {
		m.abort(errTooDeep)
	}
	m.charge(1 + len(node.Value)/bytesPerValue)
	m.chargeUpTo(digitsWork(node.Value))
	if node.Alias != nil {
		m.weighYAML(node.Alias, depth+1)
	}
	for _, child := range node.Content {
		m.weighYAML(child, depth+1)
	}
}
