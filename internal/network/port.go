package network

import (
	"math"
	"math/bits"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// noticeLane carries congestion notices. It goes before all priorities, and is never paused.
const noticeLane = Priorities

// port sends on one direction of a cable. In a large network the time goes to cache misses,
// so what every packet reads comes first, and the lane that most ports use alone lies within it.
type port struct {
	net       *Network
	feeds     *buffer // that of the switch at its far end; nil for a host
	hasLane   bool
	firstOf   uint8 // which lane firstLane is
	firstLane lane

	// These have a bit for each lane.
	backlog, paused uint16
	turn            uint8   // the lane that is served first
	faulty          bool    // it has an impairment
	own             *buffer // that of the switch at its near end; nil for a host
	served          *Flow
	event           // it is idle and has work

	nanosPerByte float64
	// busyUntil is in nanoseconds. A small packet takes only a few, so the fractions count.
	busyUntil   float64
	latency     time.Duration
	lastArrival time.Duration
	queued      int // bytes, in all lanes
	marking     marking
	depths      depths
	count       Counts

	headroom    int
	lanes       [Priorities + 1]*lane
	impairment  Impairment
	impaired    hits
	pausedSince time.Duration
	id          topology.Port
	cable       *topology.Cable
	blame       []blame
}

// lane is one priority of a port: its account with the switch that it feeds, and its queue.
type lane struct {
	account
	first, last         *packet
	queued              int
	firstFlow, lastFlow *Flow // only at a host
}

func (p *port) lane(i uint8) *lane {
	if p.hasLane && i == p.firstOf {
		return &p.firstLane
	}
	return p.otherLane(i)
}

func (p *port) otherLane(i uint8) *lane {
	if p.lanes[i] == nil {
		l := &p.firstLane
		if p.hasLane {
			l = new(lane)
		} else {
			p.hasLane, p.firstOf = true, i
		}
		l.lossless, p.lanes[i] = i != noticeLane && p.net.config.IsLossless(i), l
	}
	return p.lanes[i]
}

func (p *port) idleAt() time.Duration { return time.Duration(math.Ceil(p.busyUntil)) }

// open has a bit for each lane that may send.
func (p *port) open() uint16 {
	if p.faulty && p.impairment.isCut() {
		return p.backlog // no pause frame crosses a cut cable
	}
	return p.backlog &^ p.paused
}

func (p *port) wake() {
	if p.open() != 0 || p.served != nil {
		p.net.calendar.add(&p.event, p.idleAt())
	}
}

func (p *port) enqueue(k *packet) {
	l := p.lane(k.lane)
	if p.backlog|p.paused == 0 && !p.pending && float64(p.net.now()) >= p.busyUntil {
		p.send(k, l)
		return
	}
	if l.first == nil {
		l.first = k
	} else {
		l.last.behind = k
	}
	l.last = k
	p.backlog |= 1 << k.lane
	p.resize(l, int(k.size))
	if p.faulty && p.impairment.Storm && l.lossless {
		p.impaired.stormed++
	}
	p.wake()
}

func (p *port) resize(l *lane, by int) {
	p.depths.note(p.net.now()-p.net.measuredFrom, p.queued, p.queued+by)
	l.queued += by
	p.queued += by
}

// fire sends one packet. The priorities take turns.
func (p *port) fire() {
	p.pending = true // a source that wakes a flow must not book the port before it is known to be busy
	if f := p.served; f != nil {
		p.served, f.inLine = nil, false
		f.rejoin()
	}
	for open := p.open(); open != 0; open = p.open() {
		i := uint8(noticeLane)
		if open>>noticeLane == 0 {
			i = (p.turn + uint8(bits.TrailingZeros8(bits.RotateLeft8(uint8(open), -int(p.turn))))) % Priorities
			p.turn = (i + 1) % Priorities
		}
		l := p.lane(i)
		k := l.first
		if k != nil {
			l.first, k.behind = k.behind, nil
			p.resize(l, -int(k.size))
		} else {
			k = p.pull(l)
		}
		if l.first == nil && l.firstFlow == nil {
			p.backlog &^= 1 << i
		}
		if k != nil {
			p.send(k, l)
			break
		}
	}
	p.pending = false
	p.wake()
}

// send puts a packet on the cable. It leaves the switch's buffer as its first bit does.
func (p *port) send(k *packet, l *lane) {
	n := p.net
	if p.own != nil {
		k.via.release(k)
		p.mark(k, l)
	}
	// The clock rounds up, so a port that became idle within this nanosecond has lost no time.
	if now := float64(n.now()); now >= p.busyUntil+1 {
		p.busyUntil = now
	}
	p.busyUntil += float64(float64(k.size) * p.nanosPerByte)
	p.count.Bytes += int64(k.size)
	if k.via = p; p.faulty {
		p.suffer(k)
	}
	p.lastArrival = max(p.lastArrival, p.idleAt()+p.latency)
	n.calendar.add(&k.event, p.lastArrival)
}

// mark is RED on the depth of the lane that a packet leaves behind.
func (p *port) mark(k *packet, l *lane) {
	if l.queued <= p.marking.from || k.control == nil || k.marked {
		return
	}
	if l.queued <= p.marking.to {
		chance := p.net.config.ECNProbability * float64(l.queued-p.marking.from) / float64(p.marking.to-p.marking.from)
		if p.net.random.Float64() >= chance {
			return
		}
	}
	k.marked = true
	p.count.Marks++
}
