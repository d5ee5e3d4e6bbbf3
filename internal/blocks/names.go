package blocks

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// Names are what a command line can pick from a spec.
type Names struct {
	Scenarios, Labs []string
}

// ListNames finds them without evaluating anything.
func ListNames(paths []string) Names {
	names := Names{Labs: slices.Clone(undeclaredLabs)}
	for _, b := range hcleval.Headers(paths, scenarioSchema, labSchema) {
		list, prefix := &names.Scenarios, b.Prefix
		if b.Type == labSchema.Kind {
			list, prefix = &names.Labs, ""
		}
		if name := prefix + b.Labels[len(b.Labels)-1]; !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	return names
}
