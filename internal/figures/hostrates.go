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
	active  map[*result.Traffic]timeline.Span
	longest time.Duration // of any one flow
	lost    bool          // one of them has no figures
}

// bothDirections is the flows of one host, or of one rail.
type bothDirections struct{ out, in direction }

// addHostRates gives each host and rail the throughput of its flows, once those have their figures.
func addHostRates(run *result.Figures, r *evidence.Run) {
	hosts, rails := make([]bothDirections, len(r.Jobs)), make([][]bothDirections, len(r.Jobs))
	for i, devices := range r.Devices {
		if len(devices) > 1 {
			rails[i] = make([]bothDirections, len(devices))
		}
	}
	for index, flows := range r.Flows {
		figures := run.Traffic[r.Case.Traffic[index].Name]
		for i := range flows {
			f := &flows[i]
			out, in := &hosts[f.From.Host].out, &hosts[f.To.Host].in
			if figures == nil {
				out.lost, in.lost = true, true
				continue
			}
			sender, receiver := &r.EndReport(f.From).Outbound, &r.EndReport(f.To).Inbound
			if r.Part(f.From).Pattern.OneSided() {
				receiver = sender // its target sees nothing
			}
			out.add(f, figures, i, sender)
			in.add(f, figures, i, receiver)
			if own := rails[f.From.Host]; own != nil {
				own[f.From.Rail].out.add(f, figures, i, sender)
			}
			if own := rails[f.To.Host]; own != nil {
				own[f.To.Rail].in.add(f, figures, i, receiver)
			}
		}
	}
	for i := range r.Jobs {
		h := run.Hosts[r.Name(i)]
		if h == nil || hosts[i].out.lost || hosts[i].in.lost {
			continue
		}
		h.OutboundBPS, h.InboundBPS, h.ThroughputBPS = hosts[i].rates(r)
		for j := range h.Rails {
			rail := &h.Rails[j]
			rail.OutboundBPS, rail.InboundBPS, rail.ThroughputBPS = rails[i][j].rates(r)
		}
	}
}

// rates gives each direction its own time, or a host would seem as slow as its slowest peer in both.
func (b *bothDirections) rates(r *evidence.Run) (out, in, sum *float64) {
	if out, in = b.out.rate(r), b.in.rate(r); out != nil || in != nil {
		sum = new(*cmp.Or(out, new(0.0)) + *cmp.Or(in, new(0.0)))
	}
	return out, in, sum
}

func (d *direction) add(f *layout.Flow, of *result.Traffic, flow int, seen *traffic.Progress) {
	if d.flows == nil {
		d.active = map[*result.Traffic]timeline.Span{}
	}
	figures := &of.Flows[flow]
	d.flows, d.bytes = append(d.flows, f), d.bytes+figures.BytesDelivered
	if figures.ElapsedNS == nil {
		return
	}
	elapsed := time.Duration(*figures.ElapsedNS)
	d.longest = max(d.longest, elapsed)
	// The flow's own time counts, since a receiver sees nothing until the first message has crossed.
	if seen.End > 0 {
		span := timeline.Span{From: seen.End - elapsed, To: seen.End}
		if others, has := d.active[of]; has {
			span = span.Union(others)
		}
		// Flows that take turns each see the warm-up end at a time of their own, and together last no longer than their traffic.
		span.From = max(span.From, span.To-time.Duration(*of.ElapsedNS))
		d.active[of] = span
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
	active := timeline.NoSpan()
	for _, span := range d.active {
		active = active.Union(span)
	}
	delivery := result.Delivery{BytesDelivered: d.bytes}
	setRates(&delivery, newWindow(r, flows...).widen(max(d.longest, active.Length())))
	return delivery.ThroughputBPS
}
