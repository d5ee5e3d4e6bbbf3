package traffic

import (
	"math"
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
)

// allowShortcuts lets the link post before the application has done its accounts,
// where the next post is known and nothing can hold it back.
func (a *application) allowShortcuts() {
	r := a.run
	if r.faults != nil || r.Rate > 0 {
		return
	}
	if r.proof != pattern.Replied {
		if r.uniform() {
			a.repeater, _ = a.link.(messenger.Repeater)
		}
		return
	}
	if r.ConsumeTime > 0 {
		return
	}
	if r.uniform() {
		a.echoer, _ = a.link.(messenger.Echoer)
	}
	takesTurns := r.Depth == 1 && !r.Bidirectional && a.exchange == pattern.Exchange(a.side)
	if link, ok := a.link.(messenger.Volleyer); ok && takesTurns {
		link.Volley(a)
	}
}

// Forecast is what takeRequest, or takeReply and next, will do.
func (a *application) Forecast(awaited, answer *messenger.Message) bool {
	if t := a.terminus; t != nil {
		seq, in := uint64(t.delivered), a.side.In
		*awaited = messenger.Message{Kind: messenger.Request, Seq: seq, Length: in.Requests.Size(seq)}
		*answer = messenger.Message{Kind: messenger.Reply, Seq: seq, Length: in.Replies.Size(seq)}
		return true
	}
	o, out := a.origin, a.side.Out
	*awaited = messenger.Message{Kind: messenger.Reply, Seq: o.finished, Length: out.Replies.Size(o.finished)}
	*answer = messenger.Message{Kind: messenger.Request, Seq: o.submitted, Length: out.Requests.Size(o.submitted)}
	return o.finished < o.submitted && !o.exhausted
}

// Awaited implements messenger.Forecaster.
func (a *application) Awaited(m *messenger.Message) []byte { return a.side.Awaited(m) }

// allowEcho lets the link answer by itself, until the origin has submitted its last message.
func (a *application) allowEcho() {
	switch {
	case a.echoer == nil:
	case a.origin != nil && a.origin.exhausted:
		a.echoer.Echo(nil)
	default:
		a.echoer.Echo(a)
	}
}

// Answered is takeRequest, or takeReply and next, for a measured message that is whole.
func (a *application) Answered(length int, now time.Duration) {
	if t := a.terminus; t != nil {
		times := &a.run.times
		t.meter.active.From = min(t.meter.active.From, now)
		t.meter.note(now, times)
		t.meter.add(length, now, times.Measured)
		t.meter.messages++
		t.taken++
		t.delivered++
		return
	}
	o := a.origin
	o.answers++
	o.finishAnswered(&messenger.Message{Seq: o.finished, Length: length}, now)
	// The link answers only before its timer, and so before the traffic ends. So next gives one message.
	if o.next(now); o.exhausted {
		a.allowEcho()
	}
}

// repeatable is how many messages the link may post by itself. The origin submits the
// last one, and all until the warm-up's have finished.
func (o *origin) repeatable() int64 {
	switch {
	case o.exhausted || o.meter.messages == 0:
		return 0
	case o.run.Messages > 0:
		return o.run.Messages - o.sent - 1
	}
	return math.MaxInt64
}

// Repeated is finish and next for measured messages of one size.
func (o *origin) Repeated(count int, now time.Duration) {
	for left := count; left > 0; {
		n := o.inOldestFlight(left)
		o.tally(now-o.land(o.finished, n), 0, n)
		left -= n
	}
	o.meter.note(now, &o.run.times)
	o.meter.messages += int64(count)
	o.meter.add(count*o.run.Sizes[0].Bytes, now, o.run.times.Measured)

	*o.flight(o.submitted) = flight{now, count}
	o.submitted += uint64(count)
	o.sent += int64(count)
}

// finishFlights is finish for the oldest messages, which may be of several flights.
func (o *origin) finishFlights(m messenger.Message, count int, now time.Duration) {
	for count > 0 {
		n := o.inOldestFlight(count)
		o.finish(&m, n, n*m.Length, now)
		m.Seq, count = m.Seq+uint64(n), count-n
	}
}

// inOldestFlight is how many of the oldest count messages were submitted together.
func (o *origin) inOldestFlight(count int) int { return min(count, o.flight(o.finished).count) }
