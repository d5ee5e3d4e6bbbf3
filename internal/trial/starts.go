package trial

import (
	"context"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
)

// lineUp is what it takes to have the hosts do something at one instant.
type lineUp struct {
	ahead []time.Duration // of the lab's clock, by host
	lead  time.Duration   // in which a call reaches them all
}

// cueTraffic sets going the traffic that has nothing more to wait for.
func (w *watcher) cueTraffic(ctx context.Context, s evidence.Samples) error {
	var due []int
	for i := range w.run.Case.Traffic {
		if w.run.AwaitsCue(i) && len(w.run.AwaitedByTraffic(i, s)) == 0 {
			w.run.Cued[i], due = true, append(due, i)
		}
	}
	if len(due) == 0 {
		return nil
	}
	at := w.lab.Now() + w.lineUp.lead
	return w.each(ctx, starting, func(ctx context.Context, host int) error {
		return w.hosts[host].CueTraffic(ctx, control.TrafficCue{Traffic: due, At: at + w.lineUp.ahead[host]})
	})
}

// hasten shortens the time to the next sample while a traffic waits for one to show that its turn has come.
func (w *watcher) hasten(interval, elapsed, lastSampleTook time.Duration) time.Duration {
	const mostLate = 100 // one part in so many of the time so far
	for i := range w.run.Case.Traffic {
		if w.run.AwaitsCue(i) {
			return min(interval, max(elapsed/mostLate, restPerSample*lastSampleTook))
		}
	}
	return interval
}
