package figures

import (
	"cmp"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/runner/result"
)

// leg is the payload of a flow that travelled one way.
type leg struct {
	source, sink layout.EndRef
	payload
	// The ends that time it, for the source and for the sink.
	leaving, arriving *traffic.Progress
}

type payload struct{ measured, warmup int64 }

// legs parts a flow's bytes into those that went to its far end, and those that came back as replies or were fetched.
func legs(r *evidence.Run, f *layout.Flow, delivered int64) []leg {
	from, name := r.EndReport(f.From), r.Part(f.From).Pattern
	sender, receiver := &from.Outbound, &r.EndReport(f.To).Inbound
	if name.OneSided() {
		receiver = sender // its target sees nothing
	}
	// Only the flow's sender sees when a reply has crossed.
	back := leg{f.To, f.From, payload{from.ReplyBytes, from.WarmupReplyBytes}, sender, sender}
	forth := leg{f.From, f.To, payload{delivered - back.measured, from.WarmupBytes - back.warmup}, sender, receiver}
	switch {
	case pattern.Of(name).Traits().FetchesOnly:
		back.payload = forth.payload
		return []leg{back}
	case back.measured == 0:
		return []leg{forth}
	}
	return []leg{forth, back}
}

// direction is the legs that leave one host, or those that arrive there.
type direction struct {
	flows []*layout.Flow
	payload
	active  map[*result.Traffic]timeline.Span
	longest time.Duration // of any one flow
}

// bothDirections is the flows of one host, or of one rail.
type bothDirections struct {
	out, in direction
	lost    bool // one of them has no figures
}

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
			if figures == nil {
				hosts[f.From.Host].lost, hosts[f.To.Host].lost = true, true
				continue
			}
			for _, l := range legs(r, f, figures.Flows[i].BytesDelivered) {
				hosts[l.source.Host].out.add(f, figures, i, l.payload, l.leaving)
				hosts[l.sink.Host].in.add(f, figures, i, l.payload, l.arriving)
				if own := rails[l.source.Host]; own != nil {
					own[l.source.Rail].out.add(f, figures, i, l.payload, l.leaving)
				}
				if own := rails[l.sink.Host]; own != nil {
					own[l.sink.Rail].in.add(f, figures, i, l.payload, l.arriving)
				}
			}
		}
	}
	for i := range r.Jobs {
		h := run.Hosts[r.Name(i)]
		if h == nil || hosts[i].lost {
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

func (d *direction) add(f *layout.Flow, of *result.Traffic, flow int, carried payload, seen *traffic.Progress) {
	if d.flows == nil {
		d.active = map[*result.Traffic]timeline.Span{}
	}
	figures := &of.Flows[flow]
	d.flows, d.payload = append(d.flows, f), payload{d.measured + carried.measured, d.warmup + carried.warmup}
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
	w := newWindow(r, flows...)
	w.measured.bytes, w.all.bytes = d.measured, d.measured+d.warmup
	delivery := result.Delivery{BytesDelivered: d.measured}
	setRates(&delivery, w.widen(max(d.longest, active.Length())))
	return delivery.ThroughputBPS
}
