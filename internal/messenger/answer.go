package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// When two ends take turns on real threads, each answers an arrival as soon as it is polled. Accounts
// that outlast the round trip would still delay the next answer. So the link keeps them by itself,
// and the endpoint polls again within the step.

// answerer is an endpoint's only link, if that can answer by itself. Its application waits for no send to complete.
type answerer interface {
	// answerEarly may post the answer to a message.
	answerEarly(*verbs.Completion)
	// bookAnswer does the accounts for a message and its answer, even if that post failed.
	// It reports false if there was no early answer.
	bookAnswer(*verbs.Completion) bool
}

// AnswerListener hears of early answers, in place of Advance and Sent.
type AnswerListener interface {
	// Answered says that the next message has arrived whole, after the warm-up, and that its answer has been posted.
	Answered(length int, now time.Duration)
}

// answerEarly offers the link the first message among the completions, unless one has failed:
// the usual way would post nothing then.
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

// acceptTurns takes the completions of an endpoint that has an answerer. If they leave
// the application nothing to do, it flushes the link as the step would, and reports true.
func (e *Endpoint) acceptTurns(polled []verbs.Completion) bool {
	l, answerer := e.links[0], e.answerer
	for i := range polled {
		wc := &polled[i]
		switch succeeded, sent := wc.Status == verbs.Success, wc.ID&idSend != 0; {
		case succeeded && sent && !l.failed:
			l.transport.completed(wc)
		case succeeded && !sent && answerer.bookAnswer(wc):
		default:
			e.accept(wc)
		}
	}
	e.lastActive = e.now
	if l.ready || l.failed {
		return false
	}
	e.schedule(l, min(l.wakeAt, l.transport.flush()))
	return true
}

// keepAnswering goes on polling for as long as the next step would do nothing else.
func (q *queue) keepAnswering() {
	e := q.endpoint
	for until := e.now + longestStep; e.now < until && e.answerer != nil && q.mayLinger(); {
		n, err := q.linger(q.polled)
		if err != nil {
			q.pollFailed(err)
			return
		}
		if n == 0 || !e.acceptTurns(q.polled[:n]) {
			return
		}
	}
}
