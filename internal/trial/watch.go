package trial

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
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

// watcher samples the hosts while the traffic runs, and adds what it sees to the evidence.
type watcher struct {
	*crew
	programs  programs
	inspector inspector
	hooks     Hooks
	start     time.Duration // on the lab's clock
	lineUp    lineUp
	relayed   int // counts down the samples since a note was carried

	seed        uint64
	snapshotDue time.Time
}

func (w *watcher) sample(ctx context.Context) (evidence.Samples, error) {
	taken := slices.Clone(w.run.Last)
	err := w.each(ctx, sampling, func(ctx context.Context, i int) error {
		sample, err := w.hosts[i].Sample(ctx)
		if err == nil {
			taken[i] = sample
		}
		return err
	})
	w.run.WatchFaults(w.run.Last, taken)
	if w.run.Last = taken; err == nil {
		err = errors.Join(w.relay(ctx, taken), w.collectTrace(ctx))
	}
	return taken, err
}

func (w *watcher) watch(ctx context.Context) error {
	w.run.Last = w.run.First
	finished, err := w.follow(ctx)
	w.run.Finished, w.run.AtEnd, w.run.Ended = finished, w.run.Last, max(0, w.lab.Now()-w.start)
	switch {
	case err != nil:
		return err
	case finished:
		return w.measureIdle(ctx)
	}
	// One host may have been sampled just before the error that caused another's.
	if _, err = w.sample(ctx); err == nil && w.run.ObservedStall == nil && w.inspector.observes() {
		err = w.inspector.inspect(ctx)
	}
	return err
}

func (w *watcher) follow(ctx context.Context) (finished bool, err error) {
	dog, triage := newWatchdog(w.run), newTriage(w.crew)
	var rest, took time.Duration
	for before := w.start; ; {
		interval := max(w.lab.Pace().FirstSample, w.hasten(sampleInterval(w.run.Case, before-w.start, rest), before-w.start, took))
		if err := w.sleep(ctx, w.awaitAnswer(interval)+max(0, w.start-w.lab.Now())); err != nil {
			return false, err
		}
		if err := w.cueFaults(ctx, w.run.Last); err != nil {
			return false, err
		}
		if err := w.programs.launch(ctx, w.run.Last, w.hooks.Disturbance); err != nil {
			return false, err
		}
		asked := w.lab.Now()
		s, err := w.sample(ctx)
		if err != nil {
			return false, err
		}
		now := w.lab.Now()
		w.run.History.Add(now-w.start, w.run, s)
		counted := min(now-before, interval+sampleSlack)
		programsFinished, programFailed := dog.checkPrograms(s, now-w.start, max(0, counted-dog.excuse(s)))
		finished, w.run.Stalled = dog.check(s, counted)
		flowFailed := s.Troubled() || len(w.run.Stalled) > 0
		if triage != nil {
			if err := triage.check(ctx, w, now-w.start); err != nil {
				return false, err
			}
			finished, flowFailed = dog.finishedBut(w.run.GivenUp, s), s.Spoilt()
		}
		finished, before = finished && programsFinished, now
		if err := w.inspector.check(ctx); err != nil {
			return false, err
		}
		programFailed = programFailed || w.run.ObservedStall != nil
		took = now - asked
		rest = w.restAfter(took, dog.idle)
		w.tellProgress(now-w.start, s)
		if w.hooks.Interrupt != nil {
			w.run.Imposed = w.hooks.Interrupt()
		}
		w.run.TimedOut = !finished && now-w.start >= w.run.Case.Timeout
		if failed := flowFailed || programFailed || w.run.TimedOut || w.run.Imposed != nil; failed || finished {
			return !failed && len(w.run.GivenUp) == 0, nil
		}
		if err := w.cueTraffic(ctx, s); err != nil {
			return false, err
		}
	}
}

// restAfter is how long the agents are best left alone after a sample.
func (w *watcher) restAfter(took time.Duration, idle bool) time.Duration {
	switch {
	case len(w.run.Programs) > 0, w.trace != nil:
		return 0 // samples are what starts programs, and what empties the trace's buffer
	case idle:
		return longestInterval // samples would be all that the agents do
	}
	return min(restPerSample*took, longestInterval)
}

// sampleInterval is short at first, so that a short run has some samples too. A
// rest ends with the duration, since CPU time counts until the end is seen.
func sampleInterval(c *plan.Case, elapsed, rest time.Duration) time.Duration {
	if c.Duration > 0 {
		rest = min(rest, c.Warmup+c.Duration-elapsed)
	}
	interval := min(max(min(elapsed/4, usualInterval), min(elapsed, rest)), c.StallAfter/4)
	if c.Timeout == c.Warmup+c.Duration {
		return interval // the last messages are under way at that instant, and get until the next sample
	}
	return min(interval, c.Timeout-elapsed) // or a case could end late between two samples, and pass
}

func (w *watcher) tellProgress(elapsed time.Duration, s evidence.Samples) {
	if w.hooks.Progress == nil {
		return
	}
	var messages, bytes int64
	for _, connections := range w.run.Connections {
		for _, f := range connections {
			from, to := s.End(f.From), s.End(f.To)
			messages, bytes = messages+from.Finished+to.Finished, bytes+from.Bytes+to.Bytes
		}
	}
	// Both ends of a connection count its bytes, and either may be unobserved, so no sum is right.
	var busiest int64
	for i := range w.run.Programs {
		busiest = max(busiest, s.Program(&w.run.Programs[i]).Verbs.Bytes)
	}
	w.hooks.Progress(elapsed, messages, bytes+busiest)
}

// measureIdle counts what is posted once there is nothing left to deliver.
func (w *watcher) measureIdle(ctx context.Context) error {
	later := func() (evidence.Samples, error) {
		if err := w.lab.Sleep(ctx, w.lab.Pace().Settle); err != nil {
			return nil, err
		}
		return w.sample(ctx)
	}
	// An update that is due may wait for the slot of a send that is still in flight.
	before, err := later()
	for round := 1; err == nil && round < settleRounds && w.sending(before); round++ {
		before, err = later()
	}
	if err != nil {
		return err
	}
	after, err := later()
	if err != nil {
		return err
	}
	for _, connections := range w.run.Connections {
		var posts int64
		for _, f := range connections {
			if reconnected(f, before, after) {
				continue // it may have had updates to catch up on
			}
			posts += after.End(f.From).Posts - before.End(f.From).Posts + after.End(f.To).Posts - before.End(f.To).Posts
		}
		w.run.Idle = append(w.run.Idle, posts)
	}
	return nil
}

func (w *watcher) sending(s evidence.Samples) bool {
	return slices.ContainsFunc(slices.Concat(w.run.Connections...), func(f layout.Flow) bool {
		return s.End(f.From).SendsInFlight > 0 || s.End(f.To).SendsInFlight > 0
	})
}
