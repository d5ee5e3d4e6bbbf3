package figures

import (
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/timeline"
)

// window is what bounds the elapsed time of some flows from below.
//
// An end times the measured messages from the last warm-up message that it saw finish. It may
// see that late: a completion stands for many sends, and a paused receiver has data waiting.
// Part of the measured data has then crossed before the clock starts. Only two stretches
// have no such edge, since nothing in them can cross before it is submitted: the whole run,
// and the time since the warm-up. A rate may not exceed both of theirs.
//
// Over UC the same bound holds with no warm-up. A sender's clock stops when its data has left, and
// a receiver's starts when the first message has come, so neither sees the whole crossing.
type window struct {
	run           *evidence.Run
	measured, all amount
	// These are from the start of the run.
	from, crossed, end time.Duration
	nics               map[plan.NIC]bool
	unacknowledged     bool
}

type amount struct{ messages, bytes int64 }

func newWindow(r *evidence.Run, flows ...layout.Flow) *window {
	w := &window{run: r, from: r.MeasuredFrom(flows...), nics: map[plan.NIC]bool{}}
	for _, f := range flows {
		from := r.EndReport(f.From)
		out := &from.Outbound
		w.measured = amount{w.measured.messages + out.Messages, w.measured.bytes + out.Bytes}
		w.all = amount{w.all.messages + out.Messages + from.WarmupMessages, w.all.bytes + out.Bytes + from.WarmupBytes}
		arrived := r.EndReport(f.To).Inbound.End
		w.crossed, w.end = max(w.crossed, out.End), max(w.end, out.End, arrived)
		if f.Lossy {
			w.crossed, w.unacknowledged = max(w.crossed, arrived), true
		}
		w.nics[f.From.NIC()], w.nics[f.To.NIC()] = true, true
	}
	return w
}

// widen gives the elapsed time, from the time for which the ends saw measured messages move.
func (w *window) widen(seen time.Duration) time.Duration {
	return max(seen, w.proven(), w.sinceOutage())
}

// proven is the time that the measured messages take at the better rate of the two stretches.
func (w *window) proven() time.Duration {
	if w.all == w.measured && (!w.unacknowledged || w.all.messages == 0) {
		return 0 // nothing was ahead of them
	}
	share := float64(w.measured.messages) / float64(w.all.messages)
	if w.all.bytes > 0 {
		share = max(share, float64(w.measured.bytes)/float64(w.all.bytes))
	}
	return min(time.Duration(share*float64(w.crossed)), w.crossed-w.from)
}

// sinceOutage keeps in the figures a fault that came and went before the clocks started.
func (w *window) sinceOutage() (longest time.Duration) {
	for i, ref := range w.run.Faults {
		f := &w.run.Case.Faults[i].Fault
		reached := fault.OnFabric(f)
		for rail := range w.run.Devices[ref.Host] {
			reached = reached || fault.OnRail(f, rail) && w.nics[plan.NIC{Host: ref.Host, Rail: rail}]
		}
		spans := w.run.FaultRecord(ref).Spans
		first := slices.IndexFunc(spans, func(s timeline.Span) bool { return s.To >= w.from })
		if reached && first >= 0 && spans[first].To <= w.end {
			longest = max(longest, w.end-max(spans[first].From, w.from))
		}
	}
	return longest
}
