package sim

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// responder is the receiving half of a queue pair.
type responder struct {
	expectedPSN uint32
	// refused is set from a NAK until the packet it asked for arrives. Later
	// packets are dropped in silence meanwhile.
	refused   bool
	filling   bool // receive has been taken from the queue and is not complete
	onDemand  bool // its buffer is
	receive   verbs.RecvRequest
	lastReply time.Duration
}

// burst is consecutive packets of one request, numbered as their sender does.
type burst struct {
	from    *queuePair
	request int64
	first   int64
	packets int
}

func (q *queuePair) receiveBurst(b burst) {
	counters := &q.device.counters
	// How far the burst starts after the expected packet, as a signed 24-bit number.
	ahead := int(int32((b.from.psn(b.first)-q.expectedPSN)<<(32-psnBits)) >> (32 - psnBits))
	expected := b.first - int64(ahead)
	if ahead > 0 {
		if !q.refused {
			q.refused = true
			counters.outOfSequence++
			q.reply(frameSequenceNAK, expected, verbs.Success)
		}
		return
	}
	seen := min(-ahead, b.packets)
	counters.duplicates += uint64(seen)
	if seen == b.packets {
		if !q.isWired() || !q.respondAgain(b) {
			q.reply(frameAck, expected, verbs.Success)
		}
		return
	}
	b.first, b.packets = expected, b.packets-seen

	// A sender that has since failed or let go of its memory has nothing to read.
	if b.from.state != verbs.StateReady || b.request < b.from.retired {
		return
	}
	w := b.from.sq.work.at(int(b.request - b.from.retired))
	if !b.from.readable(w) {
		return
	}
	accepted, status := q.execute(b, w)
	q.expectedPSN = (q.expectedPSN + uint32(accepted)) & psnMask
	q.refused = accepted < b.packets
	switch next := b.first + int64(accepted); {
	case status != verbs.Success:
		q.reply(frameFatalNAK, next, status)
		q.fail()
	case q.refused:
		counters.rnrSent++
		q.reply(frameRNRNAK, next, status)
	case q.isWired() && w.op.Fetches():
		q.respond(b.from, w)
	case !q.isWired() || next == w.end || next%ackEvery == 0:
		q.reply(frameAck, next, status)
	}
}

// execute carries out a burst that is in sequence. It returns how many packets
// it accepted, and the status that the sender is to see. Success with packets
// left over means that the next one found no receive.
func (q *queuePair) execute(b burst, w *sendWork) (int, verbs.Status) {
	if w.op.Fetches() {
		return q.serveFetch(b.from, w)
	}
	mtu := b.from.path.MTU
	start := int(b.first-w.first) * mtu
	end := min(start+b.packets*mtu, int(w.length))
	last := b.first+int64(b.packets) == w.end

	// Every packet but a message's last must be exactly one MTU long.
	if mtu != q.path.MTU && int(w.length) > min(mtu, q.path.MTU) {
		q.device.raise(verbs.EventQPRequestError, q.number)
		return 0, verbs.RemoteInvalidRequest
	}
	if !w.isWrite() {
		if !q.filling && !q.takeReceive() {
			return 0, verbs.Success
		}
		// Nobody can look into a buffer on demand before it is complete, so it needs no memory until then.
		if q.onDemand && w.length <= q.receive.Buffer.Length {
			if start = 0; !last {
				return b.packets, verbs.Success
			}
		}
		buffer, status := q.receiveBuffer(end)
		switch status {
		case verbs.LocalLengthError:
			return 0, verbs.RemoteInvalidRequest
		case verbs.LocalProtectionError:
			return 0, verbs.RemoteOperationError
		}
		b.from.read(buffer[start:], w, start)
		if last {
			q.completeReceive(verbs.Received, w.length, w.hasImm(), w.imm)
		}
		return b.packets, verbs.Success
	}

	target, ok := q.device.exposed(w.remote, w.length, verbs.RemoteWrite)
	if !ok && w.length > 0 {
		q.device.raise(verbs.EventQPAccessError, q.number)
		return 0, verbs.RemoteAccessError
	}
	// Only the last packet carries the immediate, so only it needs a receive.
	announces := last && w.hasImm()
	if announces && !q.takeReceive() {
		b.from.read(target[start:start+(b.packets-1)*mtu], w, start)
		return b.packets - 1, verbs.Success
	}
	b.from.read(target[start:end], w, start)
	q.device.landed(w.remote)
	if announces {
		q.completeReceive(verbs.WriteArrived, w.length, true, w.imm)
	}
	return b.packets, verbs.Success
}

// reply asks the peer for a packet, which acknowledges all before it. On the ideal
// switch, replies take no bandwidth and wait behind no data.
func (q *queuePair) reply(kind frameKind, packet int64, status verbs.Status) {
	if q.isWired() {
		q.sendReply(answer{kind: kind, packet: packet, status: status})
		return
	}
	d := q.device
	d.counters.sentPackets++
	if d.link.cut() {
		return
	}
	q.lastReply = max(q.lastReply, d.fabric.now+q.peer.flight())
	fr := d.fabric.launch(kind, q, q.peer, q.lastReply)
	fr.packet, fr.status = packet, status
}

func (q *queuePair) takeReceive() bool {
	if q.rq.posted.len == 0 {
		return false
	}
	q.receive, q.filling = *q.rq.posted.pop(), true
	r, _ := q.device.regionOf(q.receive.Buffer.Addr, 0)
	q.onDemand = r != nil && r.buffers != nil
	return true
}

// receiveBuffer returns the first length bytes of the receive that was taken.
// If it cannot, it fails that receive with the status that it returns.
func (q *queuePair) receiveBuffer(length int) ([]byte, verbs.Status) {
	if length == 0 {
		return nil, verbs.Success
	}
	status := verbs.LocalLengthError
	if length <= int(q.receive.Buffer.Length) {
		if buffer, ok := q.device.landing(q.receive.Buffer, length); ok {
			return buffer, verbs.Success
		}
		status = verbs.LocalProtectionError
	}
	q.failReceive(status)
	return nil, status
}

func (q *queuePair) completeReceive(kind verbs.CompletionKind, length uint32, hasImm bool, imm verbs.Immediate) {
	c := poisoned(q.receive.ID, q.number, verbs.Success)
	c.Kind, c.Length, c.HasImm = kind, length, hasImm
	if hasImm {
		c.Imm = imm
	}
	q.filling = false
	q.device.counters.receives++
	q.recvCQ.add(c, &q.rq.free, 1, 0)
}

func (q *queuePair) failReceive(status verbs.Status) {
	q.filling = false
	q.recvCQ.add(failure(q.receive.ID, q.number, status), &q.rq.free, 1, 0)
}
