package network

import (
	"cmp"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// Impairment is the faults at a site. The zero value is none.
type Impairment struct {
	// DropRatio and Delay act on the packets that enter the site. At a ratio of 1, nothing leaves it either.
	DropRatio float64
	Delay     time.Duration
	Bandwidth float64 // if above 0, the most that its cables carry each way
	Storm     bool    // the host pauses every lossless priority, and never lets go
}

func (i *Impairment) isCut() bool { return i.DropRatio == 1 }

// Outward is the part of it that also acts on what leaves the site.
func (i Impairment) Outward() Impairment {
	out := Impairment{Bandwidth: i.Bandwidth}
	if i.isCut() {
		out.DropRatio = 1
	}
	return out
}

func (i Impairment) and(other Impairment) Impairment {
	return Impairment{
		DropRatio: 1 - float64((1-i.DropRatio)*(1-other.DropRatio)), Delay: i.Delay + other.Delay, Storm: i.Storm || other.Storm,
		Bandwidth: min(cmp.Or(i.Bandwidth, other.Bandwidth), cmp.Or(other.Bandwidth, i.Bandwidth)),
	}
}

type siteFault struct {
	site topology.Site
	into []topology.Port
	Impairment
}

func (n *Network) faultAt(site topology.Site) *siteFault {
	at := slices.IndexFunc(n.faults, func(f siteFault) bool { return f.site == site })
	if at < 0 {
		at, n.faults = len(n.faults), append(n.faults, siteFault{site: site, into: n.graph.Into(site)})
	}
	return &n.faults[at]
}

// Impair replaces the faults at a site. Routes do not change.
func (n *Network) Impair(site topology.Site, impairment Impairment) {
	changed := n.faultAt(site)
	changed.Impairment = impairment
	for _, in := range changed.into {
		for _, id := range [...]topology.Port{in, in.Reverse()} {
			var all Impairment
			for i := range n.faults {
				if f := &n.faults[i]; slices.Contains(f.into, id) {
					all = all.and(f.Impairment)
				} else if slices.Contains(f.into, id.Reverse()) {
					all = all.and(f.Outward())
				}
			}
			all.Storm = all.Storm && !all.isCut() // its frames do not cross a cut cable
			n.ports[id].impair(all)
		}
	}
}

// hits counts the packets that have met each sort of impairment.
type hits struct{ dropped, delayed, slowed, stormed uint64 }

func (h *hits) of(i Impairment) (packets uint64) {
	if i.DropRatio > 0 {
		packets += h.dropped
	}
	if i.Delay > 0 {
		packets += h.delayed
	}
	if i.Bandwidth > 0 {
		packets += h.slowed
	}
	if i.Storm {
		packets += h.stormed
	}
	return packets
}

// Impaired grows whenever a packet at the site meets an effect of the sort that the impairment has.
func (n *Network) Impaired(site topology.Site, i Impairment) (packets uint64) {
	for _, id := range n.faultAt(site).into {
		if packets += n.ports[id].impaired.of(i); site.Link == "" {
			packets += n.ports[id.Reverse()].impaired.of(i.Outward())
		}
	}
	return packets
}

func (p *port) impair(i Impairment) {
	if i.Storm != p.impairment.Storm {
		for lane := range uint8(Priorities) {
			if p.net.config.IsLossless(lane) {
				p.signal(lane, i.Storm)
			}
		}
	}
	p.impairment, p.faulty, p.latency = i, i != Impairment{}, p.cable.Latency+i.Delay
	p.nanosPerByte = 8e9 / min(p.cable.Bandwidth, cmp.Or(i.Bandwidth, p.cable.Bandwidth))
	// A delay stands for a longer cable, whose headroom would have been sized for it.
	p.headroom = max(p.headroom, int(min(3*p.cable.Bandwidth/8*p.latency.Seconds(), 1<<40))+4*MaxPacket)
	p.wake()
}

func (p *port) suffer(k *packet) {
	i := &p.impairment
	k.doomed = i.DropRatio > 0 && p.net.random.Float64() < i.DropRatio
	if k.doomed {
		p.impaired.dropped++
	}
	if i.Delay > 0 {
		p.impaired.delayed++
	}
	if i.Bandwidth > 0 && i.Bandwidth < p.cable.Bandwidth {
		p.impaired.slowed++
	}
}
