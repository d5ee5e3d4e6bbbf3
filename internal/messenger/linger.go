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

// longestStep bounds a step that polls again and again, since the poller's samples wait for its end.
const longestStep = 20 * time.Microsecond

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
		e.takeTime()
	}
	return n, err
}

// takeTime brings the step's time up to date, once a completion has been offered for an early answer.
func (e *Endpoint) takeTime() {
	if e.now = e.clock.Now(); e.answerer != nil {
		e.now = min(e.now, e.nextTimer-1) // a timer is for the next step, since an answer cannot be taken back
	}
}
