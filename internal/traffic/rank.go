package traffic

import (
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
)

// The ranks must agree on which operations are measured and on which is the last, and their
// clocks differ. So each votes by its own clock as it starts an operation, and marks its requests
// with the votes that it knows of. When the operation ends, every rank knows them all.
const (
	warmupIsOver messenger.Marks = 1 << iota
	durationIsOver
)

// rank takes this host through the steps of a collective. It submits for all the
// run's origins, in place of their own pacing.
type rank struct {
	run   *Run
	steps uint64 // in an operation
	// to and from have the flows to the ranks after this one and from those before it, nearest first.
	to, from []*application

	step     uint64       // the next to send, counted on through all the operations
	last     *application // that sent the step before
	underWay bool         // an operation is
	began    time.Duration
	warm     bool // the votes have ended the warm-up
	done     bool
	// votes are by the operation's parity, since a peer can be one operation ahead.
	votes [2]messenger.Marks

	operations int64 // that were measured
	took       latency.Recorder
	active     timeline.Span // that they cover
}

// RankReport is a host's account of its measured operations in a collective.
type RankReport struct {
	Operations int64
	Took       latency.Histogram
}

func newRank(r *Run, shape pattern.Collective) (*rank, error) {
	seat, reach := r.Seat, shape.Reach(r.Seat.Ranks)
	k := &rank{
		run: r, steps: uint64(shape.Steps(seat.Ranks)), to: make([]*application, reach), from: make([]*application, reach),
		took: latency.NewRecorder(), active: timeline.NoSpan(),
	}
	for i, a := range r.apps {
		peer := r.Connections[i].PeerRank
		if d := seat.Distance(seat.Rank, peer); a.origin != nil && d <= reach {
			k.to[d-1], a.origin.waits = a, new(waits)
		}
		if d := seat.Distance(peer, seat.Rank); a.terminus != nil && d <= reach {
			k.from[d-1], a.terminus.waits = a, new(waits)
		}
	}
	if slices.Contains(k.to, nil) || slices.Contains(k.from, nil) {
		return nil, fmt.Errorf("the host lacks a connection that the %s needs", r.Pattern)
	}
	return k, nil
}

// place says which of to or from carries a step, and as which of its requests.
func (k *rank) place(step uint64) (flow int, seq uint64) {
	reach := uint64(len(k.to))
	return int(step % reach), step / reach
}

func (k *rank) votesOf(step uint64) *messenger.Marks { return &k.votes[step/k.steps%2] }

// hear takes the votes on a fragment of a request, and times the wait from its first fragment to its last.
func (k *rank) hear(t *terminus, f *messenger.Fragment, now time.Duration) {
	*k.votesOf(f.Seq * uint64(len(k.to))) |= f.Marks
	if f.Offset == 0 {
		t.waits.since = now
	}
	if f.Last() && !f.Warmup {
		t.waits.end(now)
	}
}

// advance takes every step whose turn has come. It is called while one link is advanced, and wakes any other that it uses.
func (k *rank) advance(current *application, now time.Duration) (again time.Duration) {
	if start := k.run.times.Start; now < start {
		return start
	}
	for !k.done {
		if k.underWay {
			if flow, seq := k.place(k.step - 1); uint64(k.from[flow].terminus.delivered) <= seq {
				break
			}
			if k.step%k.steps == 0 {
				k.endOperation(now)
				continue
			}
		}
		flow, seq := k.place(k.step)
		a := k.to[flow]
		if a.origin.room() == 0 || k.awaitsAnother(a) {
			break
		}
		if !k.underWay {
			k.beginOperation(now)
		}
		m := messenger.Message{Kind: k.votesOf(k.step).Request(), Warmup: !k.warm, Seq: seq, Length: a.stepper.Length(seq)}
		a.origin.submitStep(&m, now)
		a.exchange.Submit(m, 1)
		k.last = a
		if k.step++; a != current {
			k.run.Endpoint.WakeLink(a.index)
		}
	}
	return msgr.Never
}

// awaitsAnother keeps a rank from sending to two peers at once. Their chunks would share its link,
// and then meet other ranks' at the receivers.
func (k *rank) awaitsAnother(next *application) bool {
	return k.last != nil && k.last != next && k.last.origin.finished < k.last.origin.submitted
}

func (k *rank) beginOperation(now time.Duration) {
	times, votes := &k.run.times, k.votesOf(k.step)
	k.underWay, k.began, k.warm = true, now, k.warm || times.Measured == times.Start
	if now >= times.Measured {
		*votes |= warmupIsOver
	}
	if now >= times.End {
		*votes |= durationIsOver
	}
}

func (k *rank) endOperation(now time.Duration) {
	votes := k.votesOf(k.step - 1)
	if k.warm {
		k.operations++
		k.took.Record(now-k.began, 1)
		k.active = k.active.Union(timeline.Span{From: k.began, To: now})
		k.done = k.operations == k.run.Messages || *votes&durationIsOver != 0
	}
	k.underWay, k.warm, *votes = false, k.warm || *votes&warmupIsOver != 0, 0
	for _, a := range k.to {
		a.origin.exhausted = k.done
	}
}

func (k *rank) report() (*RankReport, error) {
	took, err := k.took.Export()
	return &RankReport{Operations: k.operations, Took: took}, err
}

// waits times one end of a flow of a collective, a step at a time.
type waits struct {
	latency.Sum
	since time.Duration
}

func (w *waits) end(now time.Duration) {
	w.Add(now - w.since)
	w.since = now
}

// submitStep is next for a request that a rank has made.
func (o *origin) submitStep(m *messenger.Message, now time.Duration) {
	if o.finished == o.submitted {
		o.waits.since = now
	}
	if !m.Warmup {
		if o.sent++; o.sent == 1 {
			o.waits.since, o.meter.active.From = now, now
		}
	}
	*o.flight(m.Seq) = flight{now, 1}
	o.submitted++
}

// countWait adds the time since it was last called, if a measured step has been unanswered.
func (o *origin) countWait(now time.Duration) {
	if o.sent > 0 && o.finished < o.submitted {
		o.waits.end(now)
	}
}
