package sim

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

type frameKind uint8

const (
	frameRequest frameKind = iota
	frameDatagram
	frameUnreliable
	frameAck
	frameSequenceNAK
	frameRNRNAK
	frameFatalNAK
	frameResponse // one packet of it, and only on a wired fabric
)

// frame is something in flight: a reply, a UD or UC packet, or a burst of consecutive
// packets of one RC request. A burst holds no payload. That is read from the
// sender's memory on arrival, which saves a copy and is the latest moment that
// the contract allows.
type frame struct {
	kind   frameKind
	status verbs.Status // of a fatal NAK
	from   *queuePair
	to     *Device

	// packet is a burst's first packet, or the one that a reply asks for next.
	packet  int64
	packets int
	request int64 // which of the sender's requests a burst is from, or which packet of a response this is

	datagram *datagram // kept for reuse once the frame has carried one

	timer *Timer
	next  *frame // while spare
}

// launch returns a frame for the caller to fill, which will arrive at a time.
func (f *Fabric) launch(kind frameKind, from *queuePair, to *Device, arrival time.Duration) *frame {
	fr := f.takeFrame(kind, from, to)
	if fr.timer == nil {
		f.addTimer(fr)
	}
	fr.timer.Set(arrival)
	return fr
}

func (f *Fabric) takeFrame(kind frameKind, from *queuePair, to *Device) *frame {
	fr := f.spare
	if fr == nil {
		fr = new(frame)
	}
	f.spare = fr.next
	fr.kind, fr.from, fr.to = kind, from, to
	return fr
}

func (f *Fabric) recycle(fr *frame) { fr.from, fr.next, f.spare = nil, f.spare, fr }

func (f *Fabric) addTimer(fr *frame) {
	fr.timer = f.NewTimer(func() {
		fr.arrive()
		f.recycle(fr)
	})
}

func (fr *frame) arrive() {
	d, from := fr.to, fr.from
	if fr.kind == frameRequest {
		fr.arriveBurst()
		return
	}
	if d.loses() {
		return
	}
	if fr.kind == frameDatagram {
		if q := d.readyQP(fr.datagram.peerQP, verbs.UD); q != nil {
			d.counters.receivedPackets++
			q.receiveDatagram(fr.datagram)
		}
	} else if fr.kind == frameUnreliable {
		if q := d.readyQP(from.path.PeerQP, verbs.UC); q != nil && q.peer == from.device && q.path.PeerQP == from.number {
			d.counters.receivedPackets++
			q.receiveUnreliable(fr.datagram)
		}
	} else if q := d.readyQP(from.path.PeerQP, verbs.RC); q != nil {
		d.counters.receivedPackets++
		q.receiveReply(fr)
	}
}

func (fr *frame) arriveBurst() {
	d, from := fr.to, fr.from
	q := d.readyQP(from.path.PeerQP, verbs.RC)
	if q == nil || q.peer != from.device || q.path.PeerQP != from.number {
		return
	}
	// Packets meet their fates one by one only where their fates can differ.
	step := fr.packets
	if d.link.impairment.DropRatio > 0 {
		step = 1
	}
	for i := 0; i < fr.packets && q.state == verbs.StateReady; i += step {
		if !d.loses() {
			d.counters.receivedPackets += uint64(step)
			q.receiveBurst(burst{from, fr.request, fr.packet + int64(i), step})
		}
	}
}
