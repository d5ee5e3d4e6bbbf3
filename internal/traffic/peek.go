package traffic

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
)

// Peek is Report for a run that goes on, and changes none of its figures. To hold the poller up
// briefly, it leaves out each flow's own latencies, and only copies the histograms. The
// caller encodes them by calling finish, on another thread.
func (r *Run) Peek(now time.Duration) (finish func() (Report, error)) {
	report := Report{Ends: make([]EndReport, len(r.apps)), Wakeups: r.Endpoint.Wakeups() - r.warmupWakeups, Active: timeline.NoSpan()}
	for i, a := range r.apps {
		end, span := a.peek(now)
		end.Ledger = r.Endpoint.Ledger(i, now)
		end.Condition.Reconnections = r.Endpoint.Reconnections(i, now)
		if !r.measuring {
			end.Warmup = end.Ledger.Totals
		}
		report.Ends[i], report.Active = end, report.Active.Union(span)
	}
	if report.MeasuredFrom = r.times.Measured; report.MeasuredFrom != msgr.Never {
		report.MeasuredFrom -= r.times.Zero
	}
	var bySize []latency.Frozen
	for i := range r.latency {
		bySize = append(bySize, r.latency[i].Freeze())
	}
	var took latency.Frozen
	if r.rank != nil {
		report.Active = report.Active.Union(r.rank.active)
		report.Rank, took = &RankReport{Operations: r.rank.operations}, r.rank.took.Freeze()
	}
	return func() (_ Report, err error) {
		report.Latency = make([]latency.Histogram, len(bySize))
		for i := range bySize {
			if report.Latency[i], err = bySize[i].Export(); err != nil {
				return report, err
			}
		}
		if report.Rank != nil {
			report.Rank.Took, err = took.Export()
		}
		return report, err
	}
}

func (a *application) peek(now time.Duration) (r EndReport, active timeline.Span) {
	r.Corrupt, r.Warmup, active = a.corrupt, a.warmup, timeline.NoSpan()
	if o := a.origin; o != nil {
		o.record() // a run of equal latencies would wait there for ever
		soFar := o.meter
		if !o.exhausted || o.finished < o.submitted {
			soFar.active.To = now // it is still at work
		}
		if o.run.Rate > 0 && o.arrivals == nil && o.sent > 0 {
			soFar.active.To = max(soFar.active.To, o.nextTurn()) // each message stands for a whole gap
		}
		r.Sent, r.Lost, r.Outbound = o.sent, o.lost, soFar.progress(now, &a.run.times)
		r.WarmupMessages, r.WarmupBytes = o.warmupMessages, o.warmupBytes
		if a.stepper != nil {
			r.Waited = o.waits.Sum
		}
		active = active.Union(soFar.active)
	}
	if t := a.terminus; t != nil {
		r.Inbound = t.meter.progress(now, &a.run.times)
		if a.stepper != nil {
			r.WaitedForRest = t.waits.Sum
		}
		active = active.Union(t.meter.active)
	}
	return r, active
}
