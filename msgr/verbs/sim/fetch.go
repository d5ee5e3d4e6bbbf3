package sim

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A read or an atomic is a request of one packet. On the ideal switch its response takes
// its time on both links in one piece, and is lost or delayed as the acknowledgement is.

const atomicSize = 8

func isAtomic(op verbs.Opcode) bool { return op == verbs.OpFetchAdd || op == verbs.OpCompareSwap }

// operands are those of an atomic.
type operands struct {
	compare, swap uint64
	add           uint32
}

func (sq *sendQueue) operandsOf(w *sendWork) *operands {
	if sq.operands == nil {
		sq.operands = make([]operands, sq.work.capacity)
	}
	return &sq.operands[w.slot]
}

// apply gives what an atomic leaves in place of a number.
func (o *operands) apply(op verbs.Opcode, held uint64) uint64 {
	switch {
	case op == verbs.OpFetchAdd:
		return held + uint64(o.add)
	case held == o.compare:
		return o.swap
	}
	return held
}

func (q *queuePair) checkFetch(r *verbs.SendRequest) error {
	switch {
	case !r.Op.Fetches():
	case r.Inline:
		return fmt.Errorf("a %v cannot be inline", r.Op)
	case q.path.MaxRdAtomic == 0:
		return errors.New("the queue pair was connected with no room for reads or atomics")
	case isAtomic(r.Op) && (len(r.Gather) != 1 || r.Gather[0].Length != atomicSize):
		return errors.New("an atomic needs one piece of 8 bytes")
	}
	return nil
}

// fetchMustWait reports whether the next request would be one read or atomic too many.
func (q *queuePair) fetchMustWait() bool {
	w := q.sq.work.at(q.cursor)
	return w.op.Fetches() && w.fetchesBefore-q.sq.work.at(0).fetchesBefore >= uint32(q.path.MaxRdAtomic)
}

// serveFetch is execute for a read or an atomic.
func (q *queuePair) serveFetch(from *queuePair, w *sendWork) (int, verbs.Status) {
	right := verbs.RemoteRead
	if isAtomic(w.op) {
		right = verbs.RemoteAtomic
	}
	outstanding := w.fetchesBefore - from.sq.work.at(0).fetchesBefore
	if outstanding >= uint32(q.path.PeerRdAtomic) || right == verbs.RemoteAtomic && w.remote.Addr%atomicSize != 0 {
		q.device.raise(verbs.EventQPRequestError, q.number)
		return 0, verbs.RemoteInvalidRequest
	}
	source, ok := q.device.exposed(w.remote, w.length, right)
	if !ok && w.length > 0 {
		q.device.raise(verbs.EventQPAccessError, q.number)
		return 0, verbs.RemoteAccessError
	}
	rest := source
	for _, piece := range from.sq.gatherList(w) {
		dst, _ := from.device.local(piece)
		rest = rest[copy(dst, rest):]
	}
	if isAtomic(w.op) {
		binary.NativeEndian.PutUint64(source, from.sq.operandsOf(w).apply(w.op, binary.NativeEndian.Uint64(source)))
	}
	if q.isWired() {
		return 1, verbs.Success
	}

	// The response is no turn of this queue pair's own sending.
	turn := q.flow
	cleared := q.book(q.peer, packetsOf(int(w.length), q.path.MTU), int(w.length))
	q.flow = turn
	q.lastReply = max(q.lastReply, cleared+q.peer.flight())
	from.lastCleared = max(from.lastCleared, cleared)
	from.restartAckTimer()
	return 1, verbs.Success
}
