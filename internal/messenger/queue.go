package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// queue is a msgr.Queue, with the strategy that collects from it.
type queue struct {
	endpoint *Endpoint
	cq       verbs.CQ
	strategy msgr.Strategy
	polled   []verbs.Completion
	asleep   bool // its strategy last waited for an event
	spins    bool // it has waited by spinning since it last armed the CQ
	builtIn  bool // its strategy polls once in a step, and again in the next if it found something
}

func (q *queue) Batch() int { return len(q.polled) }

func (q *queue) Poll(limit int) int {
	e := q.endpoint
	dst := q.polled[:max(0, min(limit, len(q.polled)))]
	n, err := q.cq.Poll(dst)
	switch {
	case err != nil:
	case n == 0 && q.mayLinger():
		n, err = q.linger(dst)
	case e.answerer != nil:
		if e.answerEarly(dst[:n]); e.posted {
			e.takeTime() // or a policy could hear of a send and of its reply at one instant
		}
	}
	if err != nil {
		q.pollFailed(err)
		return 0
	}
	switch {
	case n == 0:
	case e.answerer != nil && e.clock != nil:
		if e.acceptTurns(dst[:n]) {
			q.keepAnswering()
		}
	case e.bursts:
		if e.acceptBursts(dst[:n]) {
			q.keepRepeating()
		}
	default:
		for i := range n {
			e.accept(&dst[i])
		}
	}
	return n
}

func (q *queue) pollFailed(err error) {
	q.endpoint.fail(Failf(msgr.CauseWorkRequestError, "polling the CQ failed: %v", err))
}

func (q *queue) Arm() {
	q.spins = false
	if err := q.cq.Arm(); err != nil {
		q.endpoint.fail(Failf(msgr.CauseWorkRequestError, "arming the CQ failed: %v", err))
	}
}

func (q *queue) TakeEvent() bool {
	if !q.cq.TakeEvent() {
		return false
	}
	q.endpoint.wakeups++
	return true
}

func (q *queue) LastActive() time.Duration { return q.endpoint.lastActive }

// Either is the wait that ends when either does.
func Either(w, other msgr.Wait) msgr.Wait {
	return msgr.Wait{For: max(w.For, other.For), Until: min(w.Until, other.Until)}
}
