package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A work request's ID says which queue it was on, since a failed completion does
// not: the top bit marks a send. Then come the link, and the slot or buffer.
const (
	idSend      = 1 << 63
	idLinkShift = 32
	// A reconnection has a send and a receive of its own, which the next bit marks.
	idProbe, idFence = 1 << 62, 1 << 62
)

// postBatch is the most requests that go to the device in one call.
const postBatch = 32

// batch is where requests are built. The send queues of an endpoint take turns.
type batch struct {
	requests []verbs.SendRequest
	gather   []verbs.SGE // maxSGE for each request
	maxSGE   int
}

func newBatch(maxSGE int) batch {
	return batch{requests: make([]verbs.SendRequest, 0, postBatch), gather: make([]verbs.SGE, postBatch*maxSGE), maxSGE: maxSGE}
}

// sendQueue counts the slots of a send queue and decides which requests are
// signalled. It trusts nothing but completions: rxe frees slots without them,
// and hardware does not.
type sendQueue struct {
	endpoint *Endpoint
	qp       verbs.QP
	link     int // the one that its failures are put down to
	depth    int
	inline   int

	signalEvery int
	automatic   bool
	failOnFull  bool
	foundFull   bool // and no slot has been freed since

	// Requests are counted from 0. Those below completed have freed their slots,
	// and signalled is one past the last that was signalled.
	posted, completed, signalled uint64
	movedAt                      time.Duration // of the last completion, or the post to an empty queue
}

func newSendQueue(e *Endpoint, qp verbs.QP, link int, s *msgr.QPSettings) sendQueue {
	q := sendQueue{
		endpoint: e, qp: qp, link: link, depth: s.SendDepth, inline: s.Inline,
		signalEvery: s.SignalEvery, automatic: s.SignalEvery == 0, failOnFull: s.OnFull == msgr.OnFullFail,
	}
	if q.automatic {
		q.signalEvery = min(max(1, s.SendDepth/4), 16)
	}
	return q
}

func (q *sendQueue) inFlight() int { return int(q.posted - q.completed) }
func (q *sendQueue) full() bool    { return q.inFlight() == q.depth }

// slot is the place in the queue of the n-th request.
func (q *sendQueue) slot(n uint64) int { return int(n % uint64(q.depth)) }

func (q *sendQueue) id(n uint64) uint64 {
	return idSend | uint64(q.link)<<idLinkShift | uint64(uint32(n))
}

// begin starts a request in the next slot, which must be free.
func (q *sendQueue) begin(op verbs.Opcode) *verbs.SendRequest {
	b := &q.endpoint.batch
	if len(b.requests) == cap(b.requests) {
		q.post()
	}
	n := len(b.requests)
	b.requests = b.requests[:n+1]
	r, first := &b.requests[n], n*b.maxSGE
	*r = verbs.SendRequest{} // building it in place is quicker than a copy
	r.ID, r.Op, r.Gather = q.id(q.posted), op, b.gather[first:first:first+b.maxSGE]
	return r
}

func (q *sendQueue) occupy(slots int) {
	if q.posted == q.completed {
		q.movedAt = q.endpoint.now
	}
	q.posted += uint64(slots)
}

func (q *sendQueue) inlines(op verbs.Opcode, length int) bool {
	return length > 0 && length <= q.inline && !op.Fetches()
}

// commit ends the request that begin started. An urgent one is signalled if the
// interval is automatic.
func (q *sendQueue) commit(r *verbs.SendRequest, length int, urgent bool) {
	q.occupy(1)
	r.Inline = q.inlines(r.Op, length)
	if r.Signal || q.posted-q.signalled >= uint64(q.signalEvery) || urgent && q.automatic {
		r.Signal, q.signalled = true, q.posted
	}
}

// finish posts what was built. The last request is signalled, or its slot would
// never come back, unless more follows as soon as a slot is free: then a fixed
// interval is left to do its job, or to fail at it.
func (q *sendQueue) finish(moreFollows bool) {
	requests := q.endpoint.batch.requests
	if len(requests) == 0 {
		return
	}
	if !moreFollows || q.automatic {
		requests[len(requests)-1].Signal, q.signalled = true, q.posted
	}
	q.post()
}

func (q *sendQueue) post() {
	b := &q.endpoint.batch
	_, err := q.qp.PostSend(b.requests)
	b.requests = b.requests[:0]
	q.afterPost(err)
}

func (q *sendQueue) afterPost(err error) {
	e := q.endpoint
	if err != nil {
		e.failLink(q.link, Failf(msgr.CauseWorkRequestError, "posting a send failed: %v", err))
	}
	e.lastActive, e.posted = e.now, true
}

// completes is how many requests the completion of one stands for.
func (q *sendQueue) completes(id uint64) int { return int(uint32(id) - uint32(q.completed) + 1) }

// complete frees the slots up to that of a request, and returns how many.
func (q *sendQueue) complete(id uint64) (freed int) {
	freed = q.completes(id)
	if freed < 1 || freed > q.inFlight() {
		q.endpoint.failLink(q.link, Failf(msgr.CauseWorkRequestError, "the device completed a send that was not in flight"))
		return 0
	}
	q.completed += uint64(freed)
	q.foundFull, q.movedAt = false, q.endpoint.now
	return freed
}

// refuseToWait carries out OnFullFail for a queue that was found full: it asks
// for one more step, and fails if that step's poll freed nothing.
func (q *sendQueue) refuseToWait(l *link) {
	switch {
	case !q.failOnFull:
	case q.foundFull:
		l.Fail(Failf(msgr.CauseSendQueueFull, "all %d send slots are in use, one more poll freed none, and on_full is %q", q.depth, msgr.OnFullFail))
	default:
		q.foundFull = true
		l.wake()
	}
}

func (q *sendQueue) describe(l *msgr.Ledger, now time.Duration) {
	if q.inFlight() > 0 {
		l.SendsStuckFor = now - q.movedAt
	}
	l.SendSlots, l.SendsInFlight = q.depth, q.inFlight()
	l.SignalEvery, l.SignalPending = q.signalEvery, q.signalled > q.completed
}
