package network

import (
	"cmp"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// Counts are what one port did in the measured time.
type Counts struct {
	Bytes        int64         // on the wire
	DeepestQueue int64         // bytes
	Paused       time.Duration // in any priority
	PauseFrames  int64         // that it received
	Marks        int64
	Notices      int64 // CNPs that its host sent
	Drops        int64 // packets for it that the buffer had no room for
	Lost         int64 // packets that a fault took from its cable
}

// Report is what the ports counted, and their state at the end.
type Report struct {
	// The measured time begins at From. It ends with the last packet, unless some are still under way.
	From, Elapsed time.Duration
	Ports         []PortReport
	// Path gives the path of a flow. It is nil in a report from real interfaces, which has only their Bytes.
	Path   func(Key) []topology.Port
	Routes *topology.Routes // likewise
}

// PortReport is one port's part.
type PortReport struct {
	Counts
	// Depths has the deepest queue in each Interval of the measured time. It is empty if nothing waited.
	Depths   []int64
	Interval time.Duration
	// HeldBy is the port of the next switch that most of its pauses were for, or NoPort.
	HeldBy topology.Port
	Pauses []Pause // those in force at the end
}

// Pause is a priority of a port that may not send.
type Pause struct {
	Priority uint8
	For      time.Duration
	// WaitsFor is the port where its packets have been paused for longest in the next switch, or NoPort.
	WaitsFor topology.Port
}

// MeasureFrom has the counts start afresh at a time.
func (n *Network) MeasureFrom(at time.Duration) {
	n.calendar.add(&event{handler: call(func() {
		n.measuredFrom = n.now()
		for i := range n.ports {
			p := &n.ports[i]
			p.count, p.depths, p.blame, p.pausedSince = Counts{}, depths{}, nil, n.now()
		}
	})}, at)
}

// Report describes the network as it is now.
func (n *Network) Report() *Report {
	end := n.lastMoved
	if n.inFlight > 0 || slices.ContainsFunc(n.faults, func(f siteFault) bool { return f.Storm }) {
		end = n.now()
	}
	for i := range n.ports {
		end = max(end, n.ports[i].idleAt(), n.ports[i].pausedSince)
	}
	r := &Report{From: n.measuredFrom, Elapsed: end - n.measuredFrom, Ports: make([]PortReport, len(n.ports)), Path: n.Path, Routes: n.routes}
	for i := range n.ports {
		r.Ports[i] = n.ports[i].report(r.Elapsed)
	}
	for i := range n.ports {
		n.ports[i].claimWaits(r)
	}
	return r
}

func (p *port) report(elapsed time.Duration) PortReport {
	r := PortReport{HeldBy: topology.NoPort}
	var refreshes int64
	for i, l := range p.lanes {
		if p.paused&(1<<i) != 0 {
			p.countPause(l.heldBy)
			refreshes += p.refreshes(&l.account)
			r.Pauses = append(r.Pauses, Pause{Priority: uint8(i), For: p.net.now() - l.since, WaitsFor: topology.NoPort})
		}
	}
	r.Counts = p.count
	r.PauseFrames += refreshes
	if len(p.blame) > 0 {
		if most := slices.MaxFunc(p.blame, func(a, b blame) int { return cmp.Compare(a.time, b.time) }); most.port != nil {
			r.HeldBy = most.port.id
		}
	}
	if p.queued > 0 || p.depths.until > 0 {
		p.depths.note(elapsed, p.queued, p.queued)
		r.Depths, r.Interval = append(slices.Clone(p.depths.earlier), int64(p.depths.latest)), 1<<p.depths.shift
		r.DeepestQueue = slices.Max(r.Depths)
	}
	return r
}

// PauseOf is nil unless a priority of a port is paused.
func (r *Report) PauseOf(port topology.Port, priority uint8) *Pause {
	if port == topology.NoPort {
		return nil
	}
	pauses := r.Ports[port].Pauses
	if at := slices.IndexFunc(pauses, func(p Pause) bool { return p.Priority == priority }); at >= 0 {
		return &pauses[at]
	}
	return nil
}

// claimWaits tells the ports that the packets in p's paused lanes came by.
func (p *port) claimWaits(r *Report) {
	for _, own := range r.Ports[p.id].Pauses {
		for k := p.lanes[own.Priority].first; k != nil && p.own != nil; k = k.behind {
			if upstream := r.PauseOf(k.via.id, own.Priority); upstream != nil {
				if rival := r.PauseOf(upstream.WaitsFor, own.Priority); rival == nil || own.For > rival.For {
					upstream.WaitsFor = p.id
				}
			}
		}
	}
}

// mostDepths bounds a port's record of its queue.
const mostDepths = 128

// depths is the deepest queue in each interval so far. The intervals double when there are too many.
type depths struct {
	// The latest interval's end, which is 0 until anything has waited, and its depth.
	until   time.Duration
	latest  int
	shift   uint8 // an interval is 2 to this power, in nanoseconds
	earlier []int64
}

// note records that the queue changed at a time.
func (d *depths) note(at time.Duration, before, after int) {
	if at >= d.until {
		d.advance(at, before)
	}
	d.latest = max(d.latest, after)
}

// advance moves on to the interval of a time. The queue has had one depth since the last note.
func (d *depths) advance(at time.Duration, depth int) {
	all := d.earlier
	if d.until > 0 {
		all = append(all, int64(d.latest))
	}
	for ; at>>d.shift >= mostDepths; d.shift++ {
		for i, deepest := range all {
			all[i/2] = max(deepest, all[i&^1])
		}
		all = all[:(len(all)+1)/2]
	}
	i := int(at >> d.shift)
	for len(all) <= i {
		all = append(all, int64(depth))
	}
	d.earlier, d.latest, d.until = all[:i], int(all[i]), time.Duration(i+1)<<d.shift
}
