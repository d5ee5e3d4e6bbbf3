package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A datagram is all payload, so that it can be as large as the MTU. Its envelope
// is the big-endian immediate: reply (1) | warm-up (1) | link (14) | sequence (16).
const (
	ticketReply     = 1 << 31
	ticketWarmup    = 1 << 30
	ticketLinkShift = 16

	// DatagramSeqMask is the part of Seq that the receiver of a request sees.
	DatagramSeqMask = 1<<ticketLinkShift - 1
)

// socket is the UD queue pair that an endpoint's exchanges share.
type socket struct {
	endpoint  *Endpoint
	sends     sendQueue
	pool      *recvPool
	exchanges map[uint32]*exchange // by LinkConfig.ID
	outbox    fifo.Queue[datagram]
}

type datagram struct {
	Message
	exchange *exchange
}

// exchange is the requests and replies between this host and one peer. A request
// is sent again, after a timeout that doubles, until it is answered. Requests may
// reach the application twice or out of order. A reply reaches it once.
type exchange struct {
	mailbox
	socket *socket
	id     uint32
	ah     verbs.AH
	peerQP uint32

	timeout    time.Duration
	maxRetries int
	attempts   []attempt // by Seq, modulo the depth
	newest     uint64
	retryAt    time.Duration // no later than the first deadline

	queued int
}

type attempt struct {
	Message
	open     bool
	retries  int
	deadline time.Duration // Never while it waits to be posted
}

func (x *exchange) attempt(seq uint64) *attempt { return &x.attempts[seq%uint64(len(x.attempts))] }

// awaits reports whether a request is still unanswered.
func (x *exchange) awaits(seq uint64) bool {
	a := x.attempt(seq)
	return a.open && a.Seq == seq
}

func (x *exchange) Send(m Message, count int) {
	for end := m.Seq + uint64(count); m.Seq < end; m.Seq++ {
		x.send(m)
	}
}

func (x *exchange) send(m Message) {
	if m.Kind == Request {
		*x.attempt(m.Seq), x.newest = attempt{Message: m, open: true, deadline: msgr.Never}, m.Seq
	} else if x.queued > 4*len(x.attempts) {
		return // repeated requests must not pile up replies; the peer will ask again
	}
	x.enqueue(m)
}

func (x *exchange) enqueue(m Message) {
	x.socket.outbox.Push(datagram{m, x})
	x.queued++
	x.waitFor(msgr.SendSlot)
}

// Any exchange passes the socket's completions on to it.
func (x *exchange) completed(wc *verbs.Completion) { x.socket.sends.complete(wc.ID) }
func (x *exchange) received(wc *verbs.Completion)  { x.socket.received(wc) }

// flush retries what is overdue. The socket posts for all exchanges at once.
func (x *exchange) flush() time.Duration {
	now := x.endpoint.now
	if now < x.retryAt {
		return x.retryAt
	}
	x.retryAt = msgr.Never
	for i := range x.attempts {
		switch a := &x.attempts[i]; {
		case !a.open:
		case a.deadline > now:
			x.retryAt = min(x.retryAt, a.deadline)
		case a.retries < x.maxRetries:
			a.retries++
			a.deadline = msgr.Never
			x.totals.Retries++
			x.note(retried, a.retries)
			x.enqueue(a.Message)
		default:
			a.open = false
			x.app.Lost(&a.Message, now)
			x.wake()
		}
	}
	return x.retryAt
}

// retryIn is the time until the first deadline that is still to come, or 0.
func (x *exchange) retryIn(now time.Duration) time.Duration {
	first := msgr.Never
	for i := range x.attempts {
		if a := &x.attempts[i]; a.open && a.deadline > now {
			first = min(first, a.deadline)
		}
	}
	if first == msgr.Never {
		return 0
	}
	return first - now
}

func (x *exchange) describe(l *msgr.Ledger, now time.Duration) {
	x.socket.sends.describe(l, now)
	l.Datagrams, l.Queued = true, x.queued
	x.describeReceives(l)
	for i := range x.attempts {
		if a := &x.attempts[i]; a.open && a.retries > 0 {
			l.Unanswered++
		}
	}
}

func (s *socket) flush() {
	s.pool.repost()
	for s.outbox.Len() > 0 && !s.sends.full() {
		d := s.outbox.At(0)
		x := d.exchange
		if d.Kind == Reply || x.awaits(d.Seq) {
			s.post(x, &d.Message)
		}
		s.outbox.Drop()
		if x.queued--; x.queued == 0 {
			x.waitFor(msgr.NoResource)
		}
	}
	s.sends.finish(s.outbox.Len() > 0)
	if s.outbox.Len() > 0 {
		s.sends.refuseToWait(&s.outbox.At(0).exchange.link)
	}
}

func (s *socket) post(x *exchange, m *Message) {
	ticket := x.id<<ticketLinkShift | uint32(m.Seq&DatagramSeqMask)
	if m.Warmup {
		ticket |= ticketWarmup
	}
	if m.Kind == Reply {
		ticket |= ticketReply
	} else {
		a := x.attempt(m.Seq)
		a.deadline = s.endpoint.now + x.timeout<<a.retries
		x.retryAt = min(x.retryAt, a.deadline)
		s.endpoint.schedule(&x.link, min(x.wakeAt, x.retryAt))
	}
	r := s.sends.begin(verbs.OpSendImm)
	r.Imm, r.AH, r.PeerQP = immediate(ticket), x.ah, x.peerQP
	if m.Length > 0 {
		_, piece := x.source.Payload(m, 0, m.Length)
		r.Gather = append(r.Gather, piece)
	}
	s.sends.commit(r, m.Length, false)
	x.totals.Posts++
	x.totals.Segments++
	x.note(sentData, m.Length)
}

func (s *socket) received(wc *verbs.Completion) {
	buffer, data, ok := s.pool.take(wc)
	ticket := immediateValue(wc.Imm)
	x := s.exchanges[ticket>>ticketLinkShift%rules.MaxDatagramLinks]
	if !ok || !wc.HasImm || x == nil || len(data) < verbs.GRHSize {
		s.endpoint.fail(Failf(msgr.CauseCorruption, "a datagram with immediate data %#08x belongs to no flow", ticket))
		return
	}
	data = data[verbs.GRHSize:]
	m := Message{Kind: Request, Warmup: ticket&ticketWarmup != 0, Seq: uint64(ticket & DatagramSeqMask), Length: len(data)}
	if ticket&ticketReply != 0 {
		m.Kind, m.Seq = Reply, x.newest-(x.newest-m.Seq)&DatagramSeqMask
		if !x.awaits(m.Seq) {
			s.pool.free(buffer)
			return
		}
		x.attempt(m.Seq).open = false
	}
	x.deliver(m, data, buffer)
	x.wake()
}
