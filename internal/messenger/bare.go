package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Poster is a Link of bare verbs: each message is one work request.
type Poster interface {
	// Post queues count equal requests, and they are Sent as they complete.
	// Unless the endpoint has Bursts, count is 1. The caller sets the verb at once,
	// in place, since a copy of one that has just been built stalls the processor.
	Post(m Message, count int) *Verb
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

// Set stores field by field, which a literal does not.
func (v *Verb) Set(op verbs.Opcode, local verbs.SGE, offset int) {
	v.Op, v.Local, v.Offset, v.Compare, v.Swap = op, local, offset, 0, 0
}

// equals compares field by field, for the reason that Post gives.
func (v *Verb) equals(other *Verb) bool {
	return v.Op == other.Op && v.Local == other.Local && v.Offset == other.Offset && v.Compare == other.Compare && v.Swap == other.Swap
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

// inBursts includes a lone request, which is a burst of one.
func (c *Config) inBursts(s *msgr.QPSettings) bool {
	return c.burstSize(s) > 1 || c.Bursts && c.Depth == 1 && s.SignalEvery <= 1
}

// longestRun is the whole depth, unless a run that long would have to wait for the send queue to drain.
func (c *Config) longestRun(s *msgr.QPSettings) int {
	if burst := c.burstSize(s); burst == 1 || c.Depth > s.SendDepth {
		return burst
	}
	return c.Depth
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

	// A burst is one post with one signal. A run may be several, and is accounted for as one.
	inBursts          bool
	burst, longestRun int
	burster           burster
	built             Verb // what the burster repeats, once hasBuilt
	hasBuilt          bool
	gather            [1]verbs.SGE

	mayRepeat int64 // requests that it may post unasked
	listener  RepeatListener

	answers AnswerListener
	echoed  bool // and that is not yet booked
}

type run struct {
	Message
	verb  Verb
	count int
	last  uint64 // its last request
}

func (b *bareLink) Burst() int     { return b.longestRun }
func (b *bareLink) Target() []byte { return b.target }

func (b *bareLink) Unreliable() bool { return b.unreliable }

func (b *bareLink) Post(m Message, count int) *Verb {
	r := b.outbox.Extend()
	r.Message, r.count = m, count
	return &r.verb
}

func (b *bareLink) flush() time.Duration {
	// A bare send advertises no buffers. So it goes first, unless its answer could find none.
	if b.pool.posted < len(b.endpoint.links) {
		b.pool.repost()
	}
	waiting := msgr.NoResource
	for ; b.unposted < b.outbox.Len(); b.unposted++ {
		r := b.outbox.At(b.unposted)
		if b.sends.inFlight()+r.count > b.sends.depth {
			waiting = msgr.SendSlot
			break
		}
		// A send has no header, so immediate data is what marks the warm-up.
		if r.verb.Op == verbs.OpSend && (r.Warmup || b.numbered) {
			r.verb.Op = verbs.OpSendImm
		}
		if b.inBursts {
			b.postBursts(r)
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
	b.pool.repost()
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

func (b *bareLink) postBursts(r *run) {
	q := &b.sends
	first := q.id(q.posted)
	q.occupy(r.count)
	q.signalled = q.posted
	if !b.hasBuilt || !r.verb.equals(&b.built) {
		if err := b.setBurst(r); err != nil {
			q.afterPost(err)
			return
		}
	}
	q.afterPost(b.burster.PostBursts(first, r.count))
}

func (b *bareLink) setBurst(r *run) error {
	request := verbs.SendRequest{ID: b.sends.id(0), Gather: b.gather[:0], Inline: b.sends.inlines(r.verb.Op, r.Length)}
	b.describeVerb(&request, &r.verb)
	b.built, b.hasBuilt = r.verb, true
	return b.burster.SetBurst(&request, b.burst)
}

func (b *bareLink) completed(wc *verbs.Completion) {
	b.note(sendsCompleted, b.sends.complete(wc.ID))
	for b.unposted > 0 {
		r := b.outbox.At(0)
		if left := int(r.last + 1 - b.sends.completed); left > 0 {
			if done := r.count - left; done > 0 {
				b.app.Sent(&r.Message, done, b.endpoint.now)
				r.Seq, r.count = r.Seq+uint64(done), left
			}
			return
		}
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
