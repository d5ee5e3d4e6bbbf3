package figures

import (
	"cmp"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/runner/result"
)

// direction is the flows that start at one host, or those that end there.
type direction struct {
	flows   []*layout.Flow
	bytes   int64
	active  timeline.Span
	longest time.Duration // of any one flow
	lost    bool          // one of them has no figures
}

// addHostRates gives each host the throughput of its flows, once those have their figures.
func addHostRates(run *result.Figures, r *evidence.Run) {
	outbound, inbound := make([]direction, len(r.Jobs)), make([]direction, len(r.Jobs))
	for index, flows := range r.Flows {
		figures := run.Traffic[r.Case.Traffic[index].Name]
		for i := range flows {
			f := &flows[i]
			out, in := &outbound[f.From.Host], &inbound[f.To.Host]
			if figures == nil {
				out.lost, in.lost = true, true
				continue
			}
			sender, receiver := &r.EndReport(f.From).Outbound, &r.EndReport(f.To).Inbound
			if r.Part(f.From).Pattern.OneSided() {
				receiver = sender // its target sees nothing
			}
			out.add(f, &figures.Flows[i], sender)
			in.add(f, &figures.Flows[i], receiver)
		}
	}
	for i := range r.Jobs {
		h := run.Hosts[r.Name(i)]
		if h == nil || outbound[i].lost || inbound[i].lost {
			continue
		}
		// Each direction has its own time, or a host would seem as slow as its slowest peer in both.
		h.OutboundBPS, h.InboundBPS = outbound[i].rate(r), inbound[i].rate(r)
		if h.OutboundBPS != nil || h.InboundBPS != nil {
			h.ThroughputBPS = new(*cmp.Or(h.OutboundBPS, new(0.0)) + *cmp.Or(h.InboundBPS, new(0.0)))
		}
	}
}

func (d *direction) add(f *layout.Flow, figures *result.Flow, seen *traffic.Progress) {
	if d.flows == nil {
		d.active = timeline.NoSpan()
	}
	d.flows, d.bytes = append(d.flows, f), d.bytes+figures.BytesDelivered
	if seen.End > 0 {
		d.active = d.active.Union(timeline.Span{From: seen.End - seen.Active, To: seen.End})
	}
	if figures.ElapsedNS != nil {
		d.longest = max(d.longest, time.Duration(*figures.ElapsedNS))
	}
}

// rate is timed as a traffic's is, so that flows which took turns do not add up to more than their link.
func (d *direction) rate(r *evidence.Run) *float64 {
	if d.longest == 0 {
		return nil
	}
	flows := make([]layout.Flow, len(d.flows))
	for i, f := range d.flows {
		flows[i] = *f
	}
	delivery := result.Delivery{BytesDelivered: d.bytes}
	setRates(&delivery, newWindow(r, flows...).widen(max(d.longest, d.active.Length())))
	return delivery.ThroughputBPS
}
