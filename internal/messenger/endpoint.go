// Package messenger carries messages over queue pairs: framing, segmentation,
// selective signalling, and the calls to policies and polling strategies.
//
// Everything here is a state machine that is handed the time and never blocks,
// so the same code runs on a real device and in the simulator's virtual time.
//
// Endpoint.Step drives it all. A message on a reliable connection goes this way:
//
//	connsend.go   Send queues it; postData asks the policy for credit; fill cuts and frames it
//	sendqueue.go  takes a send slot, decides on the signal, and posts
//	queue.go      polls the CQ at the far end, when the polling strategy says so
//	conn.go       received takes the segment and its grant; Peek and Consume hand it over
//	recvpool.go   posts the buffer again, after which the policy owes its credit
//
// The policies themselves are in package msgr: the credit rule is in msgr/credit.go.
// reconnect.go carries a connection over to a new queue pair when its own breaks.
// linger.go shortens the wait for a completion on a real thread. There answer.go has a message answered
// before its accounts, by volley.go or echo.go, and repeat.go replaces a burst before its own.
// datagram.go and bare.go are the two other carriers, and testdata/transcripts shows
// both ends' ledgers event by event.
package messenger

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Endpoint is the links that one traffic has on one host, with the CQs, memory
// and shared queues behind them. One goroutine at a time may use it.
type Endpoint struct {
	queues  []*queue
	links   []*link
	byQP    map[uint32]*link // a shared queue's completions name only the queue pair
	socket  *socket
	bare    []*bareLink // the links again, if they are bare
	watched []*watchedLink
	batch   batch
	bursts  bool
	device  verbs.Device
	closers []func() error

	now        time.Duration // of the current step
	lastActive time.Duration
	posted     bool // in the current step
	ready      fifo.Queue[*link]
	nextTimer  time.Duration // no later than any link's wakeAt
	wakeups    int64

	completionDelay time.Duration
	delayed         fifo.Queue[delayedCompletion]

	// These are nil unless the links reconnect.
	courier connect.Courier
	desk    *connect.Desk
	fences  []verbs.QP // by CQ

	clock    *fastclock.Clock // nil unless it may linger
	answerer answerer         // nil unless its link may answer early

	trouble    *Trouble
	ownTrouble *Trouble // of no one link
	halted     bool
}

type delayedCompletion struct {
	verbs.Completion
	due time.Duration
}

// Link is link i, as its application sees it.
func (e *Endpoint) Link(i int) Link { return e.links[i].transport }

// Attach gives link i its application and its payloads, before the first step.
func (e *Endpoint) Attach(i int, app Application, source Source) {
	e.links[i].app, e.links[i].source = app, source
}

// Step collects completions, advances each link that has news, and posts.
func (e *Endpoint) Step(now time.Duration) msgr.Wait {
	wait := msgr.Wait{For: msgr.ForEvent, Until: msgr.Never}
	if e.halted {
		return wait
	}
	e.now, e.posted = now, false
	for e.delayed.Len() > 0 && e.delayed.At(0).due <= now {
		e.dispatch(&e.delayed.At(0).Completion)
		e.delayed.Pop()
	}
	for _, q := range e.queues {
		w := q.strategy.Collect(q, now)
		q.asleep = w.For == msgr.ForEvent
		q.spins = q.spins || w.For == msgr.ForCompletion
		wait = Either(wait, w)
	}
	now = e.now // it may have lingered
	for _, w := range e.watched {
		w.look()
	}
	if e.desk != nil {
		e.readNotes()
	}
	if now >= e.nextTimer {
		e.fireTimers()
	}
	// A link that wakes itself waits for the next step, and so for another poll.
	for range e.ready.Len() {
		l := e.ready.Pop()
		if l.ready = false; l.failed {
			l.wakeAt = msgr.Never
			continue
		}
		next := l.app.Advance(now)
		e.schedule(l, min(next, l.transport.flush()))
	}
	if e.socket != nil {
		e.socket.flush()
	}

	if e.posted || e.ready.Len() > 0 {
		wait.For = msgr.ForNothing
	}
	wait.Until = min(wait.Until, e.nextTimer)
	if e.delayed.Len() > 0 {
		wait.Until = min(wait.Until, e.delayed.At(0).due)
	}
	return wait
}

func (e *Endpoint) schedule(l *link, at time.Duration) {
	l.wakeAt, e.nextTimer = at, min(e.nextTimer, at)
}

func (e *Endpoint) fireTimers() {
	e.nextTimer = msgr.Never
	for _, l := range e.links {
		if l.wakeAt <= e.now {
			l.wake()
		} else {
			e.nextTimer = min(e.nextTimer, l.wakeAt)
		}
	}
}

// Wake has every application advanced in the next step.
func (e *Endpoint) Wake() {
	for _, l := range e.links {
		l.wake()
	}
}

// WakeLink is Wake for link i alone. An application calls it once it has queued a message on a link that is not its own.
func (e *Endpoint) WakeLink(i int) { e.links[i].wake() }

// accept takes a completion that has just been polled.
func (e *Endpoint) accept(wc *verbs.Completion) {
	if e.completionDelay > 0 || e.delayed.Len() > 0 {
		e.delayed.Push(delayedCompletion{*wc, e.now + e.completionDelay})
		return
	}
	e.dispatch(wc)
}

func (e *Endpoint) dispatch(wc *verbs.Completion) {
	e.lastActive = e.now
	switch l := e.linkOf(wc); {
	case l == nil:
		if !e.passFence(wc) {
			e.fail(Failf(msgr.CauseWorkRequestError, "a completion names queue pair %d, which this traffic does not have", wc.QP))
		}
	case l.failed:
	case wc.Status != verbs.Success:
		e.requestFailed(wc, l)
	case wc.ID&idSend != 0:
		l.transport.completed(wc)
		l.wake()
	default:
		l.transport.received(wc)
		l.wake()
	}
}

// linkOf gives the first link for any completion of a socket.
func (e *Endpoint) linkOf(wc *verbs.Completion) *link {
	if i := wc.ID &^ (idSend | idProbe) >> idLinkShift; wc.ID&idSend != 0 && i < uint64(len(e.links)) {
		return e.links[i]
	}
	return e.byQP[wc.QP]
}

func (e *Endpoint) requestFailed(wc *verbs.Completion, l *link) {
	if r := e.reconnector(l.index); r != nil && r.absorb(wc) {
		return
	}
	if wc.Status == verbs.Flushed {
		if l.flushed {
			return
		}
		l.flushed, l.flushedAt = true, e.now
	}
	request, index := "receive", NoLink
	if wc.ID&idSend != 0 {
		request = "send"
	}
	if e.socket == nil {
		index = l.index
	}
	cause, why := msgr.CauseWorkRequestError, fmt.Sprintf("vendor code %#x", wc.VendorError)
	switch wc.Status {
	case verbs.RNRRetryExceeded:
		cause, why = msgr.CauseReceiverNotReady, "the peer had no receive posted, and rnr_retry ran out"
	case verbs.RetryExceeded:
		cause, why = msgr.CausePeerUnreachable, "the peer did not acknowledge it, and retry ran out"
	case verbs.Flushed:
		why = "its queue pair is in the error state"
	}
	failure := Failf(cause, "a %s failed with %v: %s", request, wc.Status, why)
	if wc.Status == verbs.Flushed {
		e.noteTrouble(&Trouble{Failure: *failure, Link: index, At: e.now, Flush: true})
		return
	}
	e.failLink(index, failure)
}

func (e *Endpoint) fail(f *Failure) { e.failLink(NoLink, f) }

// failLink stops one connection and leaves the others running. Datagram links
// share a queue pair, and so stop together.
func (e *Endpoint) failLink(index int, f *Failure) {
	e.noteTrouble(&Trouble{Failure: *f, Link: index, At: e.now})
	if index != NoLink && e.socket == nil {
		e.links[index].failed = true
		return
	}
	e.halted = true
	for _, l := range e.links {
		l.failed = true
	}
}

// Trouble is what went wrong, or nil.
func (e *Endpoint) Trouble() *Trouble { return e.trouble }

// Ledger is that of link i, without its events. Taking it polls nothing, which
// would cure a lost wake-up.
func (e *Endpoint) Ledger(i int, now time.Duration) msgr.Ledger { return e.links[i].ledger(now) }

// Events are the last events of link i.
func (e *Endpoint) Events(i int, now time.Duration) []msgr.Event {
	return e.links[i].journal.events(now)
}

// Wakeups counts the CQ events that were taken.
func (e *Endpoint) Wakeups() int64 { return e.wakeups }

// Probe empties the CQs after the last step, to find completions that a sleeping
// poller would never have seen. They show in the ledgers as Stranded.
func (e *Endpoint) Probe() {
	for _, q := range e.queues {
		if !q.asleep || e.halted {
			continue
		}
		found := make([]int, len(e.links))
		for {
			n, err := q.cq.Poll(q.polled)
			if n == 0 || err != nil {
				break
			}
			for i := range n {
				if l := e.linkOf(&q.polled[i]); l != nil {
					found[l.index]++
				}
			}
		}
		// The event is looked for last: a completion that arrived during the
		// probe has raised it by now.
		if !q.cq.TakeEvent() {
			for i, n := range found {
				e.links[i].stranded += n
			}
		}
	}
}

// DelayCompletions makes completions from now on visible that much later.
func (e *Endpoint) DelayCompletions(by time.Duration) { e.completionDelay = by }

// Break moves every queue pair to the error state.
func (e *Endpoint) Break() error {
	for i := range e.links {
		if err := e.BreakLink(i); err != nil {
			return err
		}
	}
	return nil
}

// BreakLink is Break for link i alone.
func (e *Endpoint) BreakLink(i int) error {
	e.links[i].wake()
	return e.links[i].qp.Break()
}

// FDs are readable when a CQ has an event. The simulator's are -1.
func (e *Endpoint) FDs() []int {
	fds := make([]int, len(e.queues))
	for i, q := range e.queues {
		fds[i] = q.cq.FD()
	}
	return fds
}
