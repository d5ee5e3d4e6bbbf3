package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// An empty step takes several times as long as its poll, and a message that arrives
// meanwhile waits. So an idle endpoint that spins repeats the poll alone, this many times.
const lingerPolls = 64

// lingerMargin is far longer than those polls take. A timer that is nearer is not kept waiting.
const lingerMargin = 100 * time.Microsecond

// Linger tells an endpoint that it has a real thread to itself. A step may then wait
// briefly for a completion, and take the time from the clock when one comes.
// A custom strategy rules that out: it may poll again, and meet the completion of a post that is not yet booked.
func (e *Endpoint) Linger(clock *fastclock.Clock) {
	if len(e.queues) == 1 && e.queues[0].builtIn && len(e.watched) == 0 {
		e.clock = clock
	}
}

func (q *queue) mayLinger() bool {
	e := q.endpoint
	return e.clock != nil && q.spins && e.ready.Len() == 0 && e.delayed.Len() == 0 && e.nextTimer-e.now > lingerMargin
}

// linger follows a poll that found nothing.
func (q *queue) linger(dst []verbs.Completion) (n int, err error) {
	e := q.endpoint
	for i := 0; i < lingerPolls && n == 0 && err == nil; i++ {
		n, err = q.cq.Poll(dst)
	}
	if n > 0 && err == nil {
		e.answerEarly(dst[:n])
		if e.now = e.clock.Now(); e.answerer != nil {
			e.now = min(e.now, e.nextTimer-1) // a timer is for the next step, since an answer cannot be taken back
		}
	}
	return n, err
}

// answerer is a link that may answer a message as soon as it is polled. It is then given the completion as usual.
type answerer interface {
	answerEarly(*verbs.Completion)
}

// answerEarly offers the link the first message among the completions, unless one has failed:
// a link that fails would never book its answer.
func (e *Endpoint) answerEarly(polled []verbs.Completion) {
	if e.answerer == nil || e.now >= e.nextTimer {
		return
	}
	var first *verbs.Completion
	for i := range polled {
		switch wc := &polled[i]; {
		case wc.Status != verbs.Success:
			return
		case first == nil && wc.ID&idSend == 0:
			first = wc
		}
	}
	if first != nil {
		e.answerer.answerEarly(first)
	}
}

// Echoer is a bare link that can answer a send before it accounts for it, as perftest does.
type Echoer interface {
	// Echo lets the link answer each send that arrives with the request that it posted last,
	// unless a timer is due. The application promises to post just that when it takes the send.
	Echo(allowed bool)
}

func (b *bareLink) Echo(allowed bool) {
	e := b.endpoint
	if e.answerer = nil; allowed && e.clock != nil && len(e.links) == 1 {
		e.answerer = b
	}
}

func (b *bareLink) answerEarly(*verbs.Completion) {
	if b.canEcho() {
		b.echoed = true
		b.sends.afterPost(b.burster.PostBursts(b.sends.id(b.sends.posted), 1))
	}
}

// canEcho is false in the warm-up, whose sends have immediate data. The answer to the echo needs a receive of its own.
func (b *bareLink) canEcho() bool {
	return b.hasBuilt && b.built.Op == verbs.OpSend && b.pool.posted > 1 && !b.sends.full() &&
		!b.echoed && !b.failed && b.unposted == b.outbox.Len()
}
