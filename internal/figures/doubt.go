package figures

import (
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
)

// Doubts warns of each traffic whose rates the edge of the warm-up may have lowered by more than a tenth.
func Doubts(r *evidence.Run) (warnings []string) {
	doubtful := func(f layout.Flow) bool {
		if r.Reports[f.From.Host] == nil || r.Reports[f.To.Host] == nil {
			return false
		}
		seen := max(r.EndReport(f.From).Outbound.Active, r.EndReport(f.To).Inbound.Active)
		w := newWindow(r, f)
		// The clock may start a whole message early, which matters if that one is far larger than those measured.
		sizes := r.Part(f.From).Sizes
		outweighed := w.measured.bytes < 10*int64(sizes.Largest())
		return len(sizes) > 1 && w.all != w.measured && w.measured.messages > 0 && (outweighed || w.proven() > seen+seen/10)
	}
	for index, flows := range r.Flows {
		if slices.ContainsFunc(flows, doubtful) || r.Case.Traffic[index].Rate == 0 && raggedEdge(r, flows) {
			warnings = append(warnings, fmt.Sprintf("The rates of traffic %q may be too low: too few of its messages came after the warm-up to time them apart from it. Send more, or run for longer.",
				r.Case.Traffic[index].Name))
		}
	}
	return warnings
}

// raggedEdge reports whether some flows were still finishing the warm-up's messages for over a tenth of
// the time since others had begun to measure, and the rate is that much below the whole run's.
func raggedEdge(r *evidence.Run, flows []layout.Flow) bool {
	var starts []time.Duration
	for _, f := range flows {
		if r.Reports[f.From.Host] == nil || r.Reports[f.To.Host] == nil {
			return false
		}
		if out := &r.EndReport(f.From).Outbound; out.Messages > 0 {
			starts = append(starts, out.End-out.Active)
		}
	}
	if len(starts) < 2 {
		return false
	}
	w, first := newWindow(r, flows...), slices.Min(starts)
	seen, proven := w.crossed-first, w.proven()
	return proven > 0 && seen > proven+proven/10 && slices.Max(starts)-first > seen/10
}
