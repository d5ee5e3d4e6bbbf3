package traffic

import (
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
)

// origin is the end of a flow that submits its messages and times them.
type origin struct {
	run      *Run
	requests *pattern.Script

	depth     uint64
	unordered bool // messages may finish in any order
	halfTrip  bool // latency is half the time until the reply
	// flights are what is outstanding, by the Seq of their first message, modulo a
	// power of two that is at least the depth.
	flights             []flight
	burst               int // the most messages that next gives at once
	submitted, finished uint64
	exhausted           bool
	answers             int64

	arrivals *rand.Rand // nil unless they are Poisson
	due      float64    // of the next message in an open loop, in nanoseconds from the start

	waits *waits // for answers; nil unless it is in a collective

	sent, lost                   int64
	warmupMessages, warmupBytes  int64 // that have finished
	replyBytes, warmupReplyBytes int64 // the part of the meter's bytes, and of warmupBytes, that came back
	meter                        meter
	latency                      latency.Flow
	// Latencies wait here for the histograms. Among many flows those are out of the cache, and are fetched once for several.
	unrecorded []tally
}

// flight is messages that were submitted together.
type flight struct {
	began time.Duration // when they were due
	count int           // 0 for a free place
}

func newOrigin(r *Run, requests *pattern.Script, burst int) *origin {
	o := &origin{
		requests: requests, run: r, flights: make([]flight, 1<<bits.Len(uint(r.Depth-1))), burst: burst,
		depth: uint64(r.Depth), unordered: pattern.Unconnected(r.Pattern), halfTrip: pattern.Of(r.Pattern).Traits().HalfTrip,
		meter: newMeter(r.proof != pattern.Consumed), latency: latency.NewFlow(r.Messages),
	}
	if r.Messages > 0 && r.Messages <= tallies || len(r.Connections) < tallies {
		o.unrecorded = make([]tally, 0, 1)
	} else {
		o.unrecorded = make([]tally, 0, tallies)
	}
	if r.Arrivals == pattern.ArrivalsPoisson {
		o.arrivals = rand.New(rand.NewPCG(requests.Seed(), 0))
		o.scheduleNext()
	}
	return o
}

func (o *origin) flight(seq uint64) *flight { return &o.flights[seq&uint64(len(o.flights)-1)] }

// room is how many more messages the depth allows. Datagrams finish in any order,
// and the oldest holds the rest back.
func (o *origin) room() int {
	if o.unordered && o.submitted >= o.depth && o.flight(o.submitted-o.depth).count > 0 {
		return 0
	}
	return int(o.depth - (o.submitted - o.finished))
}

func (o *origin) scheduleNext() {
	gap := float64(time.Second) / o.run.Rate
	if o.arrivals != nil {
		gap *= o.arrivals.ExpFloat64()
	}
	o.due += gap
}

// nextTurn is when the gaps of the messages so far end.
func (o *origin) nextTurn() time.Duration { return o.afterStart(o.due) }

// nextDue is the next message's turn or, in bursts, that of the first of its burst.
func (o *origin) nextDue() time.Duration {
	if burst := uint64(o.run.BurstMessages); burst > 1 {
		return o.afterStart(float64(o.submitted-o.submitted%burst) * float64(time.Second) / o.run.Rate)
	}
	return o.nextTurn()
}

func (o *origin) afterStart(nanoseconds float64) time.Duration {
	return o.run.times.Start + time.Duration(min(nanoseconds, float64(msgr.Never/2)))
}

// conclude settles the figures of a flow that was stopped at the given time. It
// returns how far an open loop had fallen behind when its duration ended.
func (o *origin) conclude(now time.Duration) (behind time.Duration) {
	o.record()
	active, times := &o.meter.active, &o.run.times
	if o.finished < o.submitted {
		active.To = now // it was still at work
	}
	if o.run.Rate == 0 || o.sent == 0 {
		return 0
	}
	// Each message of an open loop stands for the time until the next is due, or
	// n of them would be divided by n-1 gaps.
	until := o.nextTurn()
	if o.arrivals != nil { // a random gap that is cut short says only that nothing came so far
		if until = min(until, times.End); !o.exhausted {
			until = min(until, now)
		}
	}
	if o.exhausted && o.sent != o.run.Messages {
		behind = max(0, times.End-o.nextDue())
	}
	if o.arrivals == nil && behind == 0 {
		// The duration, the warm-up or the whole case may end part of the way through a gap.
		first := max(times.Measured, min(active.From, o.nextTurn()-o.gaps(o.sent)))
		*active = timeline.Span{From: first, To: max(active.To, o.nextTurn()-o.gaps(o.justDue(now)))}
		return 0
	}
	*active = active.Union(timeline.Span{From: times.Measured, To: until})
	return behind
}

// gaps is the time that so many messages stand for in an open loop.
func (o *origin) gaps(messages int64) time.Duration {
	return time.Duration(min(float64(messages)*float64(time.Second)/o.run.Rate, float64(msgr.Never/2)))
}

// justDue counts the messages that fell due at this very instant. A flow that
// stops now cannot have delivered them, so their gaps are no part of its time.
func (o *origin) justDue(now time.Duration) (count int64) {
	for seq := o.submitted; seq > o.finished && o.flight(seq-1).began >= now; seq-- {
		count++
	}
	return count
}

// next takes the next count messages, from m on, if they are due and the depth
// allows it. Otherwise it says when to ask again.
func (o *origin) next(now time.Duration) (m messenger.Message, count int, again time.Duration) {
	t := o.run
	switch count = min(o.burst, o.room()); {
	case o.exhausted:
		return m, 0, msgr.Never
	case now < t.times.Start:
		return m, 0, t.times.Start
	case now >= t.times.End:
		o.exhausted = true
		return m, 0, msgr.Never
	case count == 0:
		return m, 0, t.times.End
	}
	began := now
	if t.Rate > 0 {
		// Latency runs from when the message should have gone, however long it
		// then waits for its turn.
		if began = o.nextDue(); began > now {
			return m, 0, min(began, t.times.End)
		}
		o.scheduleNext()
	}
	m = messenger.Message{Kind: messenger.Request, Warmup: now < t.times.Measured, Seq: o.submitted, Length: o.requests.Size(o.submitted)}
	if !m.Warmup {
		if t.Messages > 0 {
			count = int(min(int64(count), t.Messages-o.sent))
		}
		o.sent += int64(count)
		o.exhausted = o.sent == t.Messages
		o.meter.active.From = min(o.meter.active.From, now)
	}
	*o.flight(m.Seq) = flight{began, count}
	o.submitted += uint64(count)
	return m, count, now
}

// finish ends count messages of a flight, from m on, which have completed or been
// answered. bytes is their payload, with that of a reply.
func (o *origin) finish(m *messenger.Message, count, bytes int, now time.Duration) {
	began := o.land(m.Seq, count)
	o.meter.note(now, &o.run.times)
	o.run.faults.Delivered(int64(count), now)
	size := o.requests.SizeIndex(m.Seq)
	if m.Warmup {
		o.warmupMessages += int64(count)
		o.warmupBytes += int64(bytes)
		return
	}
	if o.meter.messages == 0 {
		// The first measured message queued behind the warm-up's, and the time
		// that those took is not its own.
		o.meter.active.From = max(o.meter.active.From, o.meter.beforeLast)
	}
	o.meter.messages += int64(count)
	o.meter.add(bytes, now, o.run.times.Measured)

	latency := now - began
	if o.halfTrip {
		latency /= 2
	}
	o.tally(latency, size, count)
}

// tally notes the latency of count messages that have one place in the mix of sizes.
func (o *origin) tally(latency time.Duration, size, count int) {
	n := len(o.unrecorded)
	if n > 0 && o.unrecorded[n-1].latency == latency && o.unrecorded[n-1].size == size {
		o.unrecorded[n-1].count += count // messages share a completion, and clocks move in steps
		return
	}
	if n == cap(o.unrecorded) {
		o.record()
	}
	o.unrecorded = append(o.unrecorded, tally{latency, size, count})
}

// finishAnswered ends the request that a reply answers.
func (o *origin) finishAnswered(reply *messenger.Message, now time.Duration) {
	if reply.Warmup {
		o.warmupReplyBytes += int64(reply.Length)
	} else {
		o.replyBytes += int64(reply.Length)
	}
	o.finish(reply, 1, o.requests.Size(reply.Seq)+reply.Length, now)
}

const tallies = 13

// tally is how many messages of one size had one latency.
type tally struct {
	latency time.Duration
	size    int // its place in the mix
	count   int
}

// record moves the tallies into the histograms.
func (o *origin) record() {
	for _, t := range o.unrecorded {
		o.latency.Record(t.latency, t.count)
		o.run.latency[t.size].Record(t.latency, t.count)
	}
	o.unrecorded = o.unrecorded[:0]
}

func (o *origin) giveUp(m *messenger.Message, now time.Duration) {
	o.land(m.Seq, 1)
	o.meter.noteLoss(now)
	if !m.Warmup {
		o.lost++
		o.meter.active.To = now
	}
}

// land takes the first count messages of a flight, and says when they began.
func (o *origin) land(seq uint64, count int) (began time.Duration) {
	place := o.flight(seq)
	rest := flight{place.began, place.count - count}
	place.count = 0
	if rest.count > 0 {
		*o.flight(seq + uint64(count)) = rest
	}
	o.finished += uint64(count)
	return rest.began
}
