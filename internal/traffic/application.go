package traffic

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
)

// application is the user of one end of a connection: the origin of one flow, the
// terminus of one, or both.
type application struct {
	run      *Run
	index    int // of its connection
	link     messenger.Link
	side     *pattern.Side
	exchange pattern.Exchange
	stepper  pattern.Stepper    // the exchange, in a collective
	echoer   messenger.Echoer   // the link, if each arrival is answered at once, and always alike
	repeater messenger.Repeater // the link, if each request that completes is replaced at once by its like
	origin   *origin
	terminus *terminus
	corrupt  int64
	warmup   msgr.Totals // as they were when it ended
}

// terminus is the end of a flow that consumes its messages.
type terminus struct {
	taken, delivered int64
	busyUntil        time.Duration // 0 unless a message is being consumed
	waits            *waits        // for the rest of each chunk; nil unless it is in a collective
	meter            meter
}

// Advance consumes what it may, then submits what it may.
func (a *application) Advance(now time.Duration) time.Duration {
	again := a.consume(now)
	if rank := a.run.rank; rank != nil {
		return min(again, rank.advance(a, now))
	}
	for a.origin != nil {
		m, count, next := a.origin.next(now)
		if count == 0 {
			a.allowEcho()
			if a.repeater != nil {
				a.repeater.Repeat(a.origin.repeatable(), a.origin)
			}
			return min(again, next)
		}
		a.exchange.Submit(m, count)
	}
	a.allowEcho()
	return again
}

func (a *application) consume(now time.Duration) (again time.Duration) {
	for !a.run.faults.PausesReceiver(a.run.Rail) {
		f := a.link.Peek()
		var failure *messenger.Failure
		switch {
		case f == nil:
			return msgr.Never
		case f.Kind == messenger.Reply && a.origin != nil && a.run.proof == pattern.Replied:
			failure = a.takeReply(f, now)
		case f.Kind == messenger.Request && a.terminus != nil:
			if until := a.terminus.occupy(f, a.run.ConsumeTime, now); until > now {
				return until
			}
			failure = a.takeRequest(f, now)
		default:
			failure = pattern.Corruptf(f, "was not expected in this direction")
		}
		if failure != nil {
			a.fail(failure)
			break
		}
		a.link.Consume()
		if a.run.site.Slow {
			return now
		}
	}
	return msgr.Never
}

func (a *application) fail(failure *messenger.Failure) {
	if failure.Cause == msgr.CauseCorruption {
		a.corrupt++
	}
	a.link.Fail(failure)
}

// occupy says until when the consumer is busy with a fragment. The time that a
// message takes is spent on its last fragment.
func (t *terminus) occupy(f *messenger.Fragment, consumeTime, now time.Duration) time.Duration {
	if !f.Warmup {
		t.meter.active.From = min(t.meter.active.From, now)
	}
	if consumeTime > 0 && f.Last() && t.busyUntil == 0 {
		t.busyUntil = now + consumeTime
	}
	return t.busyUntil
}

func (a *application) takeRequest(f *messenger.Fragment, now time.Duration) *messenger.Failure {
	t, run := a.terminus, a.run
	if failure := a.exchange.Take(f, uint64(t.delivered)); failure != nil {
		return failure
	}
	if run.rank != nil {
		run.rank.hear(t, f, now)
	}
	t.meter.note(now, &run.times)
	if !f.Warmup {
		t.meter.add(len(f.Data), now, run.times.Measured)
	}
	t.taken++
	t.busyUntil = 0
	if !f.Last() {
		return nil
	}
	t.delivered++
	if !f.Warmup {
		t.meter.messages++
	}
	if run.proof == pattern.Replied {
		a.side.Answer(&f.Message)
	}
	run.faults.Delivered(1, now)
	return nil
}

func (a *application) takeReply(f *messenger.Fragment, now time.Duration) *messenger.Failure {
	o := a.origin
	if f.Seq >= o.submitted {
		return pattern.Corruptf(f, "answers no request")
	}
	if failure := a.side.TakeReply(f, o.finished); failure != nil {
		return failure
	}
	o.answers++
	switch {
	case !f.Last():
	case a.stepper != nil:
		o.countWait(now)
		o.finish(&f.Message, 1, a.stepper.Length(f.Seq), now)
	default:
		o.finishAnswered(&f.Message, now)
	}
	return nil
}

// Sent finishes messages that get no reply.
func (a *application) Sent(m *messenger.Message, count int, now time.Duration) {
	if a.run.proof == pattern.Replied || m.Kind == messenger.Bulk {
		return
	}
	if a.run.Verify {
		if failure := a.exchange.Check(m); failure != nil {
			a.fail(failure)
			return
		}
	}
	o := a.origin
	if a.repeater != nil {
		o.finishFlights(*m, count, now)
		return
	}
	o.finish(m, count, count*o.requests.Size(m.Seq), now)
}

// Lost gives up on a datagram.
func (a *application) Lost(m *messenger.Message, now time.Duration) { a.origin.giveUp(m, now) }

func (a *application) sample(ledger *msgr.Ledger) EndSample {
	s := EndSample{
		Posts: ledger.Totals.Posts, Credits: ledger.Credits.Held,
		SendsInFlight: ledger.SendsInFlight, ReceivesPosted: ledger.ReceivesPosted,
	}
	proof := a.run.proof
	if o := a.origin; o != nil {
		s.Submitted, s.Finished, s.Exhausted = int64(o.submitted), int64(o.finished), o.exhausted
		s.Answers = o.answers + ledger.Totals.WritesDone
		if proof == pattern.Completed {
			s.Answers = s.Finished
		}
		if proof != pattern.Consumed {
			s.Bytes = o.meter.bytes
		}
	}
	if t := a.terminus; t != nil {
		s.Taken, s.Delivered, s.Held = t.taken, t.delivered, ledger.ReceivesHeld
		if proof == pattern.Consumed {
			s.Bytes = t.meter.bytes
		}
	}
	return s
}

// lastMoved is when a message last finished here or a fragment was taken, or 0.
func (a *application) lastMoved() (at time.Duration) {
	if a.origin != nil {
		at = a.origin.meter.last
	}
	if a.terminus != nil {
		at = max(at, a.terminus.meter.last)
	}
	return at
}

func (a *application) report(now time.Duration) (r EndReport, active timeline.Span) {
	r.Corrupt, r.Warmup, active = a.corrupt, a.warmup, timeline.NoSpan()
	if o := a.origin; o != nil {
		if a.stepper != nil {
			o.countWait(now)
			r.Waited = o.waits.Sum
		}
		r.Behind = o.conclude(now)
		r.Sent, r.Lost, r.Latency, r.Outbound = o.sent, o.lost, o.latency.Percentiles(), o.meter.progress(now, &a.run.times)
		r.WarmupMessages, r.WarmupBytes = o.warmupMessages, o.warmupBytes
		r.ReplyBytes, r.WarmupReplyBytes = o.replyBytes, o.warmupReplyBytes
		active = active.Union(o.meter.active)
	}
	if t := a.terminus; t != nil {
		r.Inbound, r.ConsumeLeft = t.meter.progress(now, &a.run.times), max(0, t.busyUntil-now)
		if a.stepper != nil {
			r.WaitedForRest = t.waits.Sum
		}
		active = active.Union(t.meter.active)
	}
	return r, active
}
