package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Poster is a Link of bare verbs: each message is one work request.
type Poster interface {
	// Post queues count equal requests, and m is Sent when the last has completed.
	// Unless the endpoint has Bursts, count is 1.
	Post(m Message, count int, v Verb)
	// Burst is the most that count may be.
	Burst() int
	// Target is the area that the peer's verbs reach.
	Target() []byte
	// Unreliable reports whether messages may be lost. Those that arrive are in order.
	Unreliable() bool
}

// Verb is a bare work request. An OpFetchAdd adds 1.
type Verb struct {
	Op     verbs.Opcode
	Local  verbs.SGE
	Offset int // in the peer's target area

	Compare, Swap uint64 // for OpCompareSwap
}

// A numbered send has its envelope in the immediate: warm-up (1) | sequence (31).
const (
	numberWarmup = 1 << 31
	numberSeq    = numberWarmup - 1
)

// The automatic burst is half the depth, so that one is in flight while the other
// is refilled, within these bounds. The bytes are shared among the links, which
// share a wire and have to show their progress.
const (
	maxBurst      = 64
	maxBurstBytes = 1 << 20
)

func (c *Config) burstSize(s *msgr.QPSettings) int {
	depth := min(c.Depth, s.SendDepth)
	switch {
	case !c.Bursts || s.SignalEvery > s.SendDepth:
		return 1
	case s.SignalEvery > 0:
		return min(s.SignalEvery, depth)
	}
	return max(1, min(depth/2, maxBurst, maxBurstBytes/max(1, c.LargestMessage)/len(c.Links)))
}

// bareLink is one end of a connection with no messenger on it.
type bareLink struct {
	mailbox
	sends    sendQueue
	target   []byte
	arrivals uint64 // the Seq that is due
	arriving Kind

	unreliable bool
	// numbered says that each send carries its Seq, since messages differ and some may be lost.
	numbered bool

	outbox   fifo.Queue[run]
	unposted int // the first entry of outbox that is not posted

	// A burst is one post with one signal. The same burst usually follows, so
	// its requests are kept, and the device may not even translate them again.
	burst    int
	requests []verbs.SendRequest
	built    Verb
	gather   [1]verbs.SGE
	reposter reposter // nil if the device is not one
}

type run struct {
	Message
	verb  Verb
	count int
	last  uint64 // its last request
}

func (b *bareLink) Burst() int     { return b.burst }
func (b *bareLink) Target() []byte { return b.target }

func (b *bareLink) Unreliable() bool { return b.unreliable }

func (b *bareLink) Post(m Message, count int, v Verb) {
	// A send has no header, so immediate data is what marks the warm-up.
	if (m.Warmup || b.numbered) && v.Op == verbs.OpSend {
		v.Op = verbs.OpSendImm
	}
	r := b.outbox.Extend()
	r.Message, r.verb, r.count = m, v, count
}

func (b *bareLink) flush() time.Duration {
	b.pool.repost()
	waiting := msgr.NoResource
	for ; b.unposted < b.outbox.Len(); b.unposted++ {
		r := b.outbox.At(b.unposted)
		if b.sends.inFlight()+r.count > b.sends.depth {
			waiting = msgr.SendSlot
			break
		}
		if b.burst > 1 {
			b.postBurst(r)
		} else {
			request := b.sends.begin(r.verb.Op)
			if b.describeVerb(request, &r.verb); b.numbered {
				request.Imm = number(&r.Message)
			}
			b.sends.commit(request, r.Length, r.Length*len(b.endpoint.links) >= maxBurstBytes/2)
		}
		r.last = b.sends.posted - 1
		b.totals.Posts += int64(r.count)
		b.totals.Segments += int64(r.count)
		b.note(sentData, r.Length)
	}
	b.sends.finish(waiting == msgr.SendSlot)
	if b.waitFor(waiting); waiting == msgr.SendSlot {
		b.sends.refuseToWait(&b.link)
	}
	return msgr.Never
}

func number(m *Message) verbs.Immediate {
	n := uint32(m.Seq & numberSeq)
	if m.Warmup {
		n |= numberWarmup
	}
	return immediate(n)
}

func (b *bareLink) describeVerb(r *verbs.SendRequest, v *Verb) {
	r.Op, r.Remote, r.Add = v.Op, b.peerAddr(v.Offset), 1
	r.Compare, r.Swap = v.Compare, v.Swap
	if v.Local.Length > 0 {
		r.Gather = append(r.Gather, v.Local)
	}
}

func (b *bareLink) postBurst(r *run) {
	q := &b.sends
	q.occupy(r.count)
	q.signalled = q.posted
	same := r.count == len(b.requests) && r.verb == b.built
	if same && b.reposter != nil {
		q.afterPost(b.reposter.Repost())
		return
	}
	if !same {
		request := verbs.SendRequest{ID: q.id(0), Gather: b.gather[:0], Inline: q.inlines(r.verb.Op, r.Length)}
		b.describeVerb(&request, &r.verb)
		b.requests, b.built = b.requests[:0], r.verb
		for range r.count {
			b.requests = append(b.requests, request)
		}
		b.requests[r.count-1].Signal = true
	}
	_, err := q.qp.PostSend(b.requests)
	q.afterPost(err)
}

func (b *bareLink) completed(wc *verbs.Completion) {
	id := wc.ID
	if b.burst > 1 && b.unposted > 0 {
		id = b.outbox.At(0).last // bursts all have one ID, and complete in order
	}
	b.note(sendsCompleted, b.sends.complete(id))
	for b.unposted > 0 && b.outbox.At(0).last < b.sends.completed {
		r := b.outbox.At(0)
		b.app.Sent(&r.Message, r.count, b.endpoint.now)
		b.outbox.Drop()
		b.unposted--
	}
}

func (b *bareLink) received(wc *verbs.Completion) {
	buffer, data, ok := b.pool.take(wc)
	if !ok {
		b.Fail(Failf(msgr.CauseCorruption, "a receive of %d bytes fits no buffer that was posted", wc.Length))
		return
	}
	warmup := wc.HasImm
	if b.numbered {
		n := immediateValue(wc.Imm)
		warmup = n&numberWarmup != 0
		b.arrivals += (uint64(n) - b.arrivals) & numberSeq
	}
	b.deliver(Message{Kind: b.arriving, Warmup: warmup, Seq: b.arrivals, Length: len(data)}, data, buffer)
	b.arrivals++
}

func (b *bareLink) describe(l *msgr.Ledger, now time.Duration) {
	b.sends.describe(l, now)
	b.describeReceives(l)
	l.OneSided = cap(b.pool.freed) == 0
	for i := b.unposted; i < b.outbox.Len(); i++ {
		l.Queued += b.outbox.At(i).count
	}
}

// reposter is a QP that can post the same requests again for less than it costs
// to translate them. A wrapper that embeds a QP is not one, so it sees every post.
type reposter interface {
	// Repost posts the requests of the last PostSend, which must have accepted
	// them all. Their gather lists must not have changed.
	Repost() error
}
