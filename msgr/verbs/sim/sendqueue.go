package sim

import (
	"errors"
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// sendQueue holds requests from their post to their completion. Their slots
// stay taken until a completion that covers them has been polled.
type sendQueue struct {
	work        ring[sendWork]
	free        int
	unsignalled int    // finished requests that no completion covers yet
	packets     int64  // in all requests ever posted
	fetches     uint32 // reads and atomics ever posted
	nextSlot    int32

	maxSGE, maxInline int
	// Each slot's share of these holds its gather list, inline bytes or operands. They are
	// made at first use, since most of a large fabric's queues need none.
	pieces   []verbs.SGE
	bytes    []byte
	operands []operands
}

type sendWork struct {
	id            uint64
	first, end    int64        // its packets, counted from the queue pair's first
	only          [2]verbs.SGE // enough for a header and a payload
	remote        verbs.RemoteAddr
	ah            *addressHandle // for UD
	peerQP        uint32
	length        uint32
	fetchesBefore uint32
	slot          int32
	readableIn    uint32 // the era in which its payload was last found readable
	imm           verbs.Immediate
	pieces        uint8
	op            verbs.Opcode
	signal        bool
	inline        bool
}

func (w *sendWork) isWrite() bool { return w.op == verbs.OpWrite || w.op == verbs.OpWriteImm }
func (w *sendWork) hasImm() bool  { return w.op == verbs.OpSendImm || w.op == verbs.OpWriteImm }

func newSendQueue(config verbs.QPConfig) sendQueue {
	return sendQueue{
		work:      newRing[sendWork](config.SendDepth),
		free:      config.SendDepth,
		maxSGE:    config.MaxSGE,
		maxInline: config.MaxInline,
	}
}

func (sq *sendQueue) gatherList(w *sendWork) []verbs.SGE {
	if int(w.pieces) <= len(w.only) {
		return w.only[:w.pieces]
	}
	if sq.pieces == nil {
		sq.pieces = make([]verbs.SGE, sq.work.capacity*sq.maxSGE)
	}
	return sq.pieces[int(w.slot)*sq.maxSGE:][:w.pieces]
}

func (sq *sendQueue) inlineBytes(w *sendWork) []byte {
	if sq.bytes == nil {
		sq.bytes = make([]byte, sq.work.capacity*sq.maxInline)
	}
	return sq.bytes[int(w.slot)*sq.maxInline:][:w.length]
}

func (q *queuePair) PostSend(requests []verbs.SendRequest) (n int, err error) {
	switch {
	case q.closed:
		return 0, fmt.Errorf("post send: queue pair %w", errClosed)
	case q.state == verbs.StateInit:
		return 0, fmt.Errorf("post send: QP %d is not connected", q.number)
	}
	for ; n < len(requests); n++ {
		if q.sq.free == 0 {
			err = verbs.ErrQueueFull
			break
		}
		if err = q.enqueue(&requests[n]); err != nil {
			err = fmt.Errorf("post send %d on QP %d: %w", requests[n].ID, q.number, err)
			break
		}
	}
	if q.state == verbs.StateError {
		q.flushSends()
	}
	q.wake()
	return n, err
}

func (q *queuePair) enqueue(r *verbs.SendRequest) error {
	length, err := q.checkSend(r)
	if err != nil {
		return err
	}
	sq, packets := &q.sq, int64(1)
	if mtu := int64(q.path.MTU); length > mtu && mtu > 0 && !r.Op.Fetches() {
		packets = (length + mtu - 1) / mtu
	}
	w := sq.work.push()
	*w = sendWork{
		id: r.ID, first: sq.packets, end: sq.packets + packets,
		remote: r.Remote, length: uint32(length), slot: sq.nextSlot, imm: r.Imm,
		op: r.Op, signal: r.Signal, inline: r.Inline, fetchesBefore: sq.fetches,
	}
	if r.Op.Fetches() {
		sq.fetches++
	}
	if isAtomic(r.Op) {
		*sq.operandsOf(w) = operands{r.Compare, r.Swap, r.Add}
	}
	if sq.nextSlot++; int(sq.nextSlot) == sq.work.capacity {
		sq.nextSlot = 0
	}
	sq.packets = w.end
	sq.free--
	if q.pace != nil {
		q.pace.add(q.device.fabric.now)
	}
	if q.transport == verbs.UD {
		w.ah, w.peerQP = r.AH.(*addressHandle), r.PeerQP
	}
	if !r.Inline {
		w.pieces = uint8(len(r.Gather))
		copy(sq.gatherList(w), r.Gather)
		return nil
	}
	dst := sq.inlineBytes(w)
	for _, piece := range r.Gather {
		_, src := q.device.locate(piece.Addr, piece.Length)
		dst = dst[copy(dst, src):]
	}
	return nil
}

// checkSend finds what a driver refuses at once, and the length of the message.
// Keys are the device's business, and fail later, in a completion.
func (q *queuePair) checkSend(r *verbs.SendRequest) (length int64, err error) {
	if r.Op > verbs.OpFetchAdd || q.transport == verbs.UC && r.Op.Fetches() ||
		q.transport == verbs.UD && r.Op != verbs.OpSend && r.Op != verbs.OpSendImm {
		return 0, fmt.Errorf("its transport has no %v", r.Op)
	}
	if err := q.checkFetch(r); err != nil {
		return 0, err
	}
	if q.transport == verbs.UD {
		if ah, ok := r.AH.(*addressHandle); !ok || ah.device != q.device || ah.closed {
			return 0, errors.New("a datagram needs an open address handle of this device")
		}
	}
	if len(r.Gather) > q.sq.maxSGE {
		return 0, fmt.Errorf("%d pieces are more than the gather limit of %d", len(r.Gather), q.sq.maxSGE)
	}
	for _, piece := range r.Gather {
		if piece.Length == 0 {
			return 0, errors.New("a piece of the gather list is empty")
		}
		if r.Inline {
			if region, _ := q.device.locate(piece.Addr, piece.Length); region == nil {
				return 0, errors.New("inline data lies outside every region")
			}
		}
		length += int64(piece.Length)
	}
	switch {
	case r.Inline && length > int64(q.sq.maxInline):
		return 0, fmt.Errorf("%d bytes are more than the inline limit of %d", length, q.sq.maxInline)
	case length > maxMessage:
		return 0, fmt.Errorf("%d bytes are more than the largest message, 2 GiB", length)
	}
	return length, nil
}

// readable reports whether the keys and bounds of a request's payload are right.
// Once they are, only a deregistration can change that.
func (q *queuePair) readable(w *sendWork) bool {
	era := q.device.fabric.deregistered + 1
	if w.readableIn == era {
		return true
	}
	for _, piece := range q.sq.gatherList(w) {
		if _, ok := q.device.local(piece); !ok {
			return false
		}
	}
	w.readableIn = era
	return true
}

// read fills dst from the payload of a readable request, starting at offset.
func (q *queuePair) read(dst []byte, w *sendWork, offset int) {
	if w.inline {
		copy(dst, q.sq.inlineBytes(w)[offset:])
		return
	}
	for _, piece := range q.sq.gatherList(w) {
		if offset < int(piece.Length) {
			src, _ := q.device.local(piece)
			dst = dst[copy(dst, src[offset:]):]
		}
		offset = max(0, offset-int(piece.Length))
	}
}

// completeSend finishes the oldest request.
func (q *queuePair) completeSend(status verbs.Status) {
	sq := &q.sq
	w := sq.work.pop()
	q.retired++
	q.cursor = max(0, q.cursor-1)
	sq.unsignalled++

	c := poisoned(w.id, q.number, status)
	switch {
	case status != verbs.Success:
		c = failure(w.id, q.number, status)
	case w.op == verbs.OpRead:
		c.Kind = verbs.Read
	case w.op == verbs.OpCompareSwap:
		c.Kind = verbs.Swapped
	case w.op == verbs.OpFetchAdd:
		c.Kind = verbs.FetchAdded
	case w.isWrite():
		c.Kind = verbs.Written
	default:
		c.Kind = verbs.Sent
		q.device.counters.sends++
	}
	if w.signal || status != verbs.Success {
		q.sendCQ.add(c, &sq.free, sq.unsignalled, q.lastLeft)
		sq.unsignalled = 0
	}
}

// failSend fails the oldest request, and with it the queue pair.
func (q *queuePair) failSend(status verbs.Status) {
	q.completeSend(status)
	q.fail()
}
