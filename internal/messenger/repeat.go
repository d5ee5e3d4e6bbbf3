package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A flow of equal bare requests posts one for each that completes. On a real thread its link
// does that by itself, before any accounts, and the endpoint polls again within the step.

// Repeater is a bare link that can replace its requests as they complete.
type Repeater interface {
	// Repeat lets the link post so many more copies of its request, or fewer if a timer comes due.
	// All that is outstanding must be alike. Sent may then cover what several calls queued.
	Repeat(most int64, listener RepeatListener)
}

// RepeatListener hears of repeats, in place of Sent and Advance.
type RepeatListener interface {
	// Repeated says that the oldest count messages have completed, and that as many have been posted.
	Repeated(count int, now time.Duration)
}

func (b *bareLink) Repeat(most int64, listener RepeatListener) {
	if b.mayRepeat, b.listener = 0, listener; b.inBursts && b.endpoint.clock != nil {
		b.mayRepeat = most
	}
}

// repeat reports whether it has dealt with the completion of one of the link's sends.
func (b *bareLink) repeat(id uint64) bool {
	q := &b.sends
	count := q.completes(id)
	if count < 1 || count > q.inFlight() || int64(count) > b.mayRepeat || b.failed || b.unposted < b.outbox.Len() {
		return false
	}
	q.afterPost(b.burster.PostBursts(q.id(q.posted), count))

	q.completed, q.posted = q.completed+uint64(count), q.posted+uint64(count)
	q.signalled, q.movedAt = q.posted, b.endpoint.now
	for ; b.unposted > 1; b.unposted-- { // one run stands for all that is outstanding
		b.outbox.At(1).Seq = b.outbox.At(0).Seq
		b.outbox.Drop()
	}
	r := b.outbox.At(0)
	r.Seq, r.count, r.last = r.Seq+uint64(count), q.inFlight(), q.posted-1
	b.mayRepeat -= int64(count)
	b.totals.Posts += int64(count)
	b.totals.Segments += int64(count)
	b.note(sendsCompleted, count)
	b.note(sentData, r.Length)
	b.listener.Repeated(count, b.endpoint.now)
	return true
}

// acceptBursts takes the completions of an endpoint that has Bursts, and reports whether all were repeated.
func (e *Endpoint) acceptBursts(polled []verbs.Completion) (repeated bool) {
	repeated = true
	for i := range polled {
		wc := &polled[i]
		if i+1 < len(polled) && standsFor(&polled[i+1], wc) {
			continue
		}
		link := (wc.ID ^ idSend) >> idLinkShift // past the end for a receive
		if wc.Status != verbs.Success || link >= uint64(len(e.bare)) || e.now >= e.nextTimer || !e.bare[link].repeat(wc.ID) {
			e.accept(wc)
			repeated = false
		}
	}
	return repeated
}

// keepRepeating goes on polling for as long as the next step would do nothing else.
func (q *queue) keepRepeating() {
	e := q.endpoint
	for until := e.now + longestStep; e.now < until && e.ready.Len() == 0; {
		n, err := q.cq.Poll(q.polled)
		if err != nil {
			q.pollFailed(err)
		}
		if n == 0 {
			return
		}
		if e.now = e.clock.Now(); !e.acceptBursts(q.polled[:n]) {
			return
		}
	}
}
