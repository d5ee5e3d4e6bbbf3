package runner

import (
	"context"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

const (
	usualInterval   = 100 * time.Millisecond
	longestInterval = 500 * time.Millisecond
	// restPerSample is how many times as long as a sample took the agents are left
	// alone. Where samples are slow, they take the processor from the traffic.
	restPerSample = 30
	// sampleSlack is how late a sample may be and still count in full toward a
	// stall. Beyond it the controller or an agent was not running, and the fabric
	// is not to blame.
	sampleSlack = 400 * time.Millisecond
	// settleRounds bounds the wait for sends that never stop being in flight.
	settleRounds = 10
)

// observation is what the controller saw while the traffic ran.
type observation struct {
	first    []control.Sample // by host, from before the start
	last     []control.Sample // the latest
	atEnd    []control.Sample // when the traffic finished or failed
	ended    time.Duration    // that moment, from the start
	history  history
	stalled  []stalledFlow
	finished bool
	timedOut bool
	imposed  *result.Failure // by trial.interrupt
	idle     []int64         // by the case's traffic; nil unless it all finished
}

// samples is one sample of each host.
type samples []control.Sample

func (s samples) end(e endRef) *control.EndSample { return &s[e.host].Traffic[e.traffic][e.connection] }

// troubled reports whether something has failed. A flush alone does not count:
// the error that explains it may be yet to come.
func (s samples) troubled() bool {
	return slices.ContainsFunc(s, func(s control.Sample) bool {
		return overran(s.Events) || slices.ContainsFunc(s.Trouble, func(t control.Trouble) bool { return !t.Flush }) ||
			slices.ContainsFunc(s.Faults, func(f control.FaultRecord) bool { return f.Error != "" })
	})
}

func overran(events []verbs.Event) bool {
	return slices.ContainsFunc(events, func(e verbs.Event) bool { return e.Kind == verbs.EventCQError })
}

func (t *trial) sample(ctx context.Context) (samples, error) {
	o := &t.observed
	taken := slices.Clone(o.last)
	err := t.each(ctx, sampling, func(ctx context.Context, i int) error {
		sample, err := t.hosts[i].Sample(ctx)
		if err == nil {
			taken[i] = sample
		}
		return err
	})
	if o.last = taken; err == nil {
		err = t.collectTrace(ctx)
	}
	return taken, err
}

// watch follows the traffic until it has finished and fallen silent, or failed.
func (t *trial) watch(ctx context.Context) error {
	o := &t.observed
	o.last = o.first
	finished, err := t.follow(ctx)
	o.finished, o.atEnd, o.ended = finished, o.last, max(0, t.lab.Now()-t.start)
	switch {
	case err != nil:
		return err
	case finished:
		return t.measureIdle(ctx)
	}
	// One host may have been sampled just before the error that caused another's.
	_, err = t.sample(ctx)
	return err
}

func (t *trial) follow(ctx context.Context) (finished bool, err error) {
	o, dog := &t.observed, newWatchdog(t.layout, t.c.StallAfter)
	var rest time.Duration
	for before := t.start; ; {
		interval := max(t.lab.Pace().FirstSample, sampleInterval(t.c, before-t.start, rest))
		if err := t.lab.Sleep(ctx, interval+max(0, t.start-t.lab.Now())); err != nil {
			return false, err
		}
		if err := t.launchPrograms(ctx, o.last); err != nil {
			return false, err
		}
		asked := t.lab.Now()
		s, err := t.sample(ctx)
		if err != nil {
			return false, err
		}
		now := t.lab.Now()
		o.history.add(now-t.start, t.connections, s)
		counted := min(now-before, interval+sampleSlack)
		programsFinished, programFailed := t.checkPrograms(s, max(0, counted-dog.excuse(s)))
		finished, o.stalled = dog.check(s, counted)
		finished, before = finished && programsFinished, now
		rest = t.restAfter(now-asked, dog.idle)
		t.tellProgress(now-t.start, s)
		if t.interrupt != nil {
			o.imposed = t.interrupt()
		}
		o.timedOut = !finished && now-t.start >= t.c.Timeout
		if failed := s.troubled() || programFailed || len(o.stalled) > 0 || o.timedOut || o.imposed != nil; failed || finished {
			return !failed, nil
		}
	}
}

// restAfter is how long the agents are best left alone after a sample.
func (t *trial) restAfter(took time.Duration, idle bool) time.Duration {
	switch {
	case len(t.programs) > 0, t.trace != nil:
		return 0 // samples are what starts programs, and what empties the trace's buffer
	case idle:
		return longestInterval // samples would be all that the agents do
	}
	return min(restPerSample*took, longestInterval)
}

// sampleInterval is short at first, so that a short run has some samples too. A
// rest ends with the duration, since CPU time counts until the end is seen.
func sampleInterval(c *spec.Case, elapsed, rest time.Duration) time.Duration {
	if c.Duration > 0 {
		rest = min(rest, c.Warmup+c.Duration-elapsed)
	}
	return min(max(min(elapsed/4, usualInterval), min(elapsed, rest)), c.StallAfter/4)
}

func (t *trial) tellProgress(elapsed time.Duration, s samples) {
	if t.progress == nil {
		return
	}
	var messages, bytes int64
	for _, connections := range t.connections {
		for _, f := range connections {
			from, to := s.end(f.from), s.end(f.to)
			messages, bytes = messages+from.Finished+to.Finished, bytes+from.Bytes+to.Bytes
		}
	}
	t.progress(elapsed, messages, bytes)
}

// measureIdle counts what is posted once there is nothing left to deliver.
func (t *trial) measureIdle(ctx context.Context) error {
	later := func() (samples, error) {
		if err := t.lab.Sleep(ctx, t.lab.Pace().Settle); err != nil {
			return nil, err
		}
		return t.sample(ctx)
	}
	// An update that is due may wait for the slot of a send that is still in flight.
	before, err := later()
	for round := 1; err == nil && round < settleRounds && t.sending(before); round++ {
		before, err = later()
	}
	if err != nil {
		return err
	}
	after, err := later()
	if err != nil {
		return err
	}
	for _, connections := range t.connections {
		var posts int64
		for _, f := range connections {
			posts += after.end(f.from).Posts - before.end(f.from).Posts + after.end(f.to).Posts - before.end(f.to).Posts
		}
		t.observed.idle = append(t.observed.idle, posts)
	}
	return nil
}

func (t *trial) sending(s samples) bool {
	return slices.ContainsFunc(slices.Concat(t.connections...), func(f flow) bool {
		return s.end(f.from).SendsInFlight > 0 || s.end(f.to).SendsInFlight > 0
	})
}
