package sim

import (
	"math"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// UC is connected like RC, and acknowledges nothing. A request completes once its last packet
// has left, so each packet holds a copy of its payload, as a datagram does. The receiver drops
// the whole of a message that lacks a packet, a receive or a valid key, and tells nobody.

// fragment is where a UC packet belongs.
type fragment struct {
	psn           uint32
	offset, total int // within its message, and of that
	write         bool
	remote        verbs.RemoteAddr
}

// transmitUnreliable sends the next packet of the oldest request.
func (q *queuePair) transmitUnreliable(w *sendWork) {
	if !q.checkRequest(w) {
		return
	}
	cleared := q.book(q.peer, 1, q.payload(w, 1))
	if !q.device.link.cut() {
		q.lastArrival = max(q.lastArrival, cleared+q.peer.flight())
		q.fillUnreliable(q.device.fabric.launch(frameUnreliable, q, q.peer, q.lastArrival), w)
	}
	q.leave(w, q.device.link.outFree)
}

func (q *queuePair) fillUnreliable(fr *frame, w *sendWork) {
	if fr.datagram == nil {
		fr.datagram = new(datagram)
	}
	g := fr.datagram
	g.hasImm, g.imm, g.length = w.hasImm(), w.imm, q.payload(w, 1)
	g.fragment = fragment{
		psn: q.psn(q.next), offset: int(q.next-w.first) * q.path.MTU, total: int(w.length), write: w.isWrite(), remote: w.remote,
	}
	q.read(g.payload[:g.length], w, g.offset)
}

// leave records that a packet has gone for good, and will be all on the wire at a time in nanoseconds.
func (q *queuePair) leave(w *sendWork, left float64) {
	q.lastLeft = time.Duration(math.Ceil(left))
	q.next++
	if q.acked = q.next; q.next == w.end {
		q.completeSend(verbs.Success)
	}
}

// receiveUnreliable keeps the receive of a message that it drops for the next message.
func (q *queuePair) receiveUnreliable(g *datagram) {
	whole := g.offset == 0 || !q.refused && g.psn == q.expectedPSN
	q.expectedPSN = (g.psn + 1) & psnMask
	q.refused = !whole || !q.place(g)
}

// place reports whether a packet that is in sequence could be taken.
func (q *queuePair) place(g *datagram) bool {
	end, mtu := g.offset+g.length, q.path.MTU
	last := end == g.total
	if g.length > mtu || !last && g.length != mtu {
		return false
	}
	if !g.write {
		if !q.filling && !q.takeReceive() {
			return false
		}
		buffer, status := q.receiveBuffer(end)
		if status != verbs.Success {
			q.fail()
			return false
		}
		if copy(buffer[g.offset:], g.payload[:g.length]); last {
			q.completeReceive(verbs.Received, uint32(g.total), g.hasImm, g.imm)
		}
		return true
	}
	target, ok := q.device.exposed(g.remote, uint32(g.total), verbs.RemoteWrite)
	announces := last && g.hasImm
	if !ok && g.total > 0 || announces && !q.filling && !q.takeReceive() {
		return false
	}
	copy(target[g.offset:], g.payload[:g.length])
	q.device.landed(g.remote)
	if announces {
		q.completeReceive(verbs.WriteArrived, uint32(g.total), true, g.imm)
	}
	return true
}
