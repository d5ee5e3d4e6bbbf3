package blocks

import (
	"maps"
	"slices"

	"github.com/rdmactl/rdmactl/internal/finding"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// FileSchema says what may stand in a spec's file.
func FileSchema() *hcleval.Schema { return fileSchema }

// LabKinds lists what the first label of a lab may be.
func LabKinds() []plan.LabKind { return slices.Sorted(maps.Keys(labKinds)) }

// CheckUnsaved finds what Load would, with an editor's text in place of some files.
// It needs no case, since the files may be a part of a spec that others complete.
func CheckUnsaved(opts Options, unsaved map[string][]byte) []finding.Finding {
	ev := hcleval.New()
	ev.Unsaved = unsaved
	p, err := load(ev, opts, false)
	if err != nil {
		return finding.In(err)
	}
	return plan.Findings(p)
}
