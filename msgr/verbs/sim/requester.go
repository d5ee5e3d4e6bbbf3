package sim

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// maxUnacked keeps the packets in flight within a quarter of the PSN space, so
// that a responder can tell early from late.
const maxUnacked = 1 << (psnBits - 2)

// requester is the sending half of a queue pair. It counts packets from 0 and
// without wrapping; psn gives the number on the wire.
type requester struct {
	acked   int64 // every packet before this one is acknowledged
	next    int64 // the packet to send next; a retry moves it back
	reached int64 // no packet from this one on has ever been sent
	cursor  int   // the place in the send queue of the request that next is in
	retired int64 // requests that have left the send queue
	// stuck is set when the request at the cursor cannot be read. It fails once
	// those before it have completed.
	stuck bool

	retriesLeft, rnrRetriesLeft uint8
	retryTimer                  *Timer // the RNR delay if rnrWait, or else the ack timeout
	rnrWait                     bool
	ackDeadline                 time.Duration
	lastCleared, lastArrival    time.Duration // of the latest burst
	lastLeft                    time.Duration // when the latest UC packet is all on the wire
}

func (q *queuePair) psn(packet int64) uint32 { return (q.path.SendPSN + uint32(packet)) & psnMask }

func (q *queuePair) sendable() bool {
	return q.state == verbs.StateReady && q.cursor < q.sq.work.len &&
		!q.rnrWait && !q.stuck && q.next-q.acked < maxUnacked && !q.fetchMustWait() && (q.pace == nil || q.isPrepared())
}

// transmit sends as much of one request as the turn allows.
func (q *queuePair) transmit() {
	w := q.sq.work.at(q.cursor)
	switch q.transport {
	case verbs.UD:
		q.transmitDatagram(w)
		return
	case verbs.UC:
		q.transmitUnreliable(w)
		return
	}
	if !q.checkRequest(w) {
		return
	}
	mtu, f := q.path.MTU, q.device.fabric
	packets := int(w.end - q.next)
	if packets > 1 {
		packets = min(packets, (q.budget-1)/(mtu+headerBytes)+1)
	}
	cleared := q.book(q.peer, packets, q.payload(w, packets))
	q.lastCleared = max(q.lastCleared, cleared)
	if !q.device.link.cut() {
		q.lastArrival = max(q.lastArrival, cleared+q.peer.flight())
		fr := f.launch(frameRequest, q, q.peer, q.lastArrival)
		fr.request, fr.packet, fr.packets = q.retired+int64(q.cursor), q.next, packets
	}
	q.advance(w, packets)
}

// checkRequest holds the queue up at a request that cannot be read.
func (q *queuePair) checkRequest(w *sendWork) bool {
	if q.readable(w) {
		return true
	}
	q.stuck = true
	q.failIfStuck()
	return false
}

// payload is the bytes in the next few packets of the request at the cursor.
func (q *queuePair) payload(w *sendWork, packets int) int {
	if w.op.Fetches() {
		return 0
	}
	return min(packets*q.path.MTU, int(w.length)-int(q.next-w.first)*q.path.MTU)
}

// advance records that they have been sent.
func (q *queuePair) advance(w *sendWork, packets int) {
	if q.next += int64(packets); q.next == w.end {
		q.cursor++
	}
	q.reached = max(q.reached, q.next)
	if !q.retryTimer.pending() {
		q.restartAckTimer()
	}
}

func (q *queuePair) failIfStuck() {
	if q.stuck && q.cursor == 0 && q.state == verbs.StateReady {
		q.failSend(verbs.LocalProtectionError)
	}
}

// restartAckTimer leaves out time spent queueing in the ideal switch, so congestion
// alone causes no retry. A timer that is already set finds the later deadline
// when it fires, which is cheaper than moving it for every acknowledgement.
func (q *queuePair) restartAckTimer() {
	if q.path.AckTimeout == 0 {
		return
	}
	q.ackDeadline = max(q.device.fabric.now, q.lastCleared) + q.path.AckTimeout.Duration()
	if !q.retryTimer.pending() {
		q.retryTimer.Set(q.ackDeadline)
	}
}

func (q *queuePair) retryTimerFired() {
	switch {
	case q.rnrWait:
		q.rnrWait = false
		q.wake()
	case q.device.fabric.now < q.ackDeadline:
		q.retryTimer.Set(q.ackDeadline)
	default:
		q.retry()
	}
}

func (q *queuePair) receiveReply(reply *frame) {
	if reply.packet < q.acked || reply.packet > q.reached {
		return // the two ends disagree about the PSN
	}
	if q.isWired() && q.missesResponse(reply) {
		return
	}
	q.acknowledge(reply.packet)
	if q.state != verbs.StateReady || q.acked == q.reached {
		return
	}
	switch reply.kind {
	case frameSequenceNAK:
		q.device.counters.sequenceErrors++
		if !q.rnrWait {
			q.retry()
		}
	case frameRNRNAK:
		q.device.counters.rnrReceived++
		if !q.rnrWait {
			q.backOff(reply.from.path.RNRDelay.Duration())
		}
	case frameResponse:
		q.receiveResponse(reply)
	case frameFatalNAK:
		q.failSend(reply.status)
	}
}

// acknowledge records that every packet before the given one has arrived.
func (q *queuePair) acknowledge(packet int64) {
	if packet == q.acked {
		return
	}
	q.acked = packet
	q.retriesLeft, q.rnrRetriesLeft = q.path.Retry, q.path.RNRRetry
	if packet > q.next { // a retry turns out to have been needless
		q.next, q.stuck = packet, false
	}
	for q.sq.work.len > 0 && q.sq.work.at(0).end <= packet {
		q.completeSend(verbs.Success)
	}
	switch {
	case q.rnrWait:
	case q.acked == q.next:
		q.retryTimer.Stop()
	default:
		q.restartAckTimer()
	}
	q.failIfStuck()
	q.wake()
}

func (q *queuePair) goBack() {
	q.next, q.cursor, q.stuck = q.acked, 0, false
	q.retryTimer.Stop()
}

func (q *queuePair) retry() {
	if q.retriesLeft == 0 {
		q.device.counters.retriesExceeded++
		q.failSend(verbs.RetryExceeded)
		return
	}
	q.retriesLeft--
	q.device.counters.retries++
	q.goBack()
	q.wake()
}

func (q *queuePair) backOff(delay time.Duration) {
	if q.rnrRetriesLeft == 0 {
		q.device.counters.rnrRetriesExceeded++
		q.failSend(verbs.RNRRetryExceeded)
		return
	}
	if q.rnrRetriesLeft != verbs.RNRRetryForever {
		q.rnrRetriesLeft--
	}
	q.retriesLeft = q.path.Retry // the peer is alive
	q.goBack()
	q.rnrWait = true
	q.retryTimer.Set(q.device.fabric.now + delay)
}
