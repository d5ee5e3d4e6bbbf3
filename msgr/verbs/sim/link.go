package sim

import (
	"fmt"
	"math"
	"time"
)

// Flows share a device's outgoing link by deficit round robin. What a flow
// sends in its turn also books time on the receiver's incoming link, first come
// first served, and the flow gets no further turn until that time has begun. So
// the switch holds at most two turns of a flow and loses nothing, and flows that
// meet at a receiver take turns there too. This back-pressure is immediate and
// latency is added afterwards, so one flow can fill a link of any length.
const (
	// headerBytes is what RoCEv2 adds to a packet: Ethernet with its preamble
	// and gap (38), IPv4 (20), UDP (8), the transport header (12) and CRC (4).
	headerBytes = 82
	// turnBytes is what a flow may send while others wait.
	turnBytes = 4 * (portMTU + headerBytes)
)

// link is a device's full-duplex connection to the switch.
type link struct {
	nanosPerByte float64
	// When each direction is next idle, in nanoseconds. A small packet takes
	// only a few, so the fractions count.
	outFree, inFree float64

	timer       *Timer     // the next turn
	first, last *queuePair // flows waiting for a turn
	current     *queuePair // had the latest turn, and rejoins behind them

	impairment       Impairment
	dropped, delayed uint64        // packets, by an impairment
	lastDatagram     time.Duration // the latest arrival booked
}

// flow is a queue pair's standing with its link.
type flow struct {
	waiting bool
	behind  *queuePair
	budget  int           // bytes left of this turn; an overdraft is carried over
	booked  *Device       // the receiver that this turn last sent to
	hold    *Timer        // set while the switch pushes back
	heldTo  time.Duration // when the latest turn starts to leave the switch
}

// Impairment is a fault on a device's link. The zero value is a sound link.
type Impairment struct {
	// DropRatio is the chance that a packet arriving at the device is lost.
	// At 1 the link carries nothing, in either direction.
	DropRatio float64
	// Delay is added to each packet that sets out for the device from now on.
	Delay time.Duration
}

// Impair replaces the link's impairment. It panics if the ratio is not from 0
// to 1 or the delay is negative.
func (d *Device) Impair(impairment Impairment) {
	if !(impairment.DropRatio >= 0 && impairment.DropRatio <= 1) || impairment.Delay < 0 {
		panic(fmt.Sprintf("sim: impossible impairment %+v", impairment))
	}
	d.link.impairment = impairment
}

// cut decides the fate of what is about to leave.
func (l *link) cut() bool { return l.drops(l.impairment.DropRatio == 1) }

func (l *link) drops(lost bool) bool {
	if lost {
		l.dropped++
	}
	return lost
}

// loses draws the fate of one arriving packet.
func (d *Device) loses() bool {
	ratio := d.link.impairment.DropRatio
	return d.link.drops(ratio > 0 && d.fabric.random.Float64() < ratio)
}

// wake puts the queue pair in line for the link, if it has something to send.
func (q *queuePair) wake() {
	if q.isWired() {
		q.wakeFlow()
		return
	}
	if q.waiting || q.hold.pending() || !q.sendable() {
		return
	}
	l := &q.device.link
	if q.heldTo > max(q.device.fabric.now, time.Duration(l.outFree)) {
		q.hold.Set(q.heldTo)
		return
	}
	q.waiting = true
	if l.first == nil {
		l.first = q
	} else {
		l.last.behind = q
	}
	l.last = q
	if !l.timer.pending() {
		l.timer.Set(time.Duration(l.outFree))
	}
}

// serveNext gives the link to the flow that has waited longest.
func (d *Device) serveNext() {
	l := &d.link
	if l.current != nil {
		l.current.wake()
	}
	q := l.first
	if l.current = q; q == nil {
		return
	}
	l.first, q.behind, q.waiting = q.behind, nil, false

	q.budget, q.booked = min(q.budget, 0)+turnBytes, nil
	for q.budget > 0 && q.sendable() {
		q.transmit()
	}
	if l.first != nil || q.sendable() {
		l.timer.Set(time.Duration(l.outFree))
	} else {
		l.current = nil
		l.timer.Stop()
	}
}

// book takes time on both links for packets from q to peer. It returns when
// they will have left the switch, not counting latency.
func (q *queuePair) book(peer *Device, packets, payload int) time.Duration {
	d, size := q.device, payload+packets*headerBytes
	out, in, now := &d.link, &peer.link, float64(d.fabric.now)
	d.counters.sentPackets += uint64(packets)
	q.budget -= size

	// The conversions round each product, which rules out a fused multiply-add
	// and so keeps runs the same on every architecture.
	out.outFree = max(out.outFree, now) + float64(float64(size)*out.nanosPerByte)
	if out.cut() {
		return time.Duration(math.Ceil(out.outFree))
	}
	start := max(in.inFree, now)
	in.inFree = start + float64(float64(size)*in.nanosPerByte)
	if peer != q.booked {
		q.booked, q.heldTo = peer, max(q.heldTo, time.Duration(start))
	}
	return time.Duration(math.Ceil(max(out.outFree, in.inFree)))
}

// flight draws the time that a packet takes to reach the device.
func (d *Device) flight() time.Duration {
	if d.link.impairment.Delay > 0 {
		d.link.delayed++
	}
	return d.fabric.config.Latency + d.link.impairment.Delay + d.fabric.jitter()
}
