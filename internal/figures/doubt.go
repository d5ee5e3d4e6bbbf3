package figures

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
)

// Doubts warns of each traffic of mixed sizes whose rates the edge of the warm-up may have lowered by more than a tenth.
func Doubts(r *evidence.Run) (warnings []string) {
	doubtful := func(f layout.Flow) bool {
		if r.Reports[f.From.Host] == nil || r.Reports[f.To.Host] == nil {
			return false
		}
		seen := max(r.EndReport(f.From).Outbound.Active, r.EndReport(f.To).Inbound.Active)
		w := newWindow(r, f)
		// The clock may start a whole message early, which matters if that one is far larger than those measured.
		sizes := r.Part(f.From).Sizes
		outweighed := w.all != w.measured && w.measured.bytes < 10*int64(sizes.Largest())
		return len(sizes) > 1 && w.measured.messages > 0 && (outweighed || w.proven() > seen+seen/10)
	}
	for index, flows := range r.Flows {
		if slices.ContainsFunc(flows, doubtful) {
			warnings = append(warnings, fmt.Sprintf("The rates of traffic %q may be too low: too few of its messages came after the warm-up to time them apart from it. Send more, or run for longer.",
				r.Case.Traffic[index].Name))
		}
	}
	return warnings
}
