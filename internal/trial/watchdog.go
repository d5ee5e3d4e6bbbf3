package trial

import (
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
)

// watchdog judges each flow on its own, so that one starved flow among busy ones
// is a stall.
type watchdog struct {
	run        *evidence.Run
	signs      []int64 // of life, by program
	flows      []watchedFlow
	idle       bool // no flow had moved at the last check, or had work
	hosts      []watchedHost
	excusedAll time.Duration
}

type watchedHost struct {
	excused, total time.Duration
	reachesAll     bool // it has a fault that may act on any link
}

type watchedFlow struct {
	evidence.StalledFlow
	progress int64
	pending  bool
	missing  bool
	quiet    time.Duration
	// reconnectTime is each end's. It is not quiet time, since reconnect_timeout bounds it.
	reconnectTime [2]time.Duration
}

func newWatchdog(run *evidence.Run) *watchdog {
	w := &watchdog{run: run, signs: make([]int64, len(run.Programs)), hosts: make([]watchedHost, len(run.Jobs))}
	for i := range run.Jobs {
		w.hosts[i].reachesAll = slices.ContainsFunc(run.Jobs[i].Faults, func(f fault.Fault) bool { return fault.ReachesAll(&f) })
	}
	for index, flows := range run.Flows {
		for _, f := range flows {
			w.flows = append(w.flows, watchedFlow{StalledFlow: evidence.StalledFlow{Flow: f, Traffic: index}})
		}
	}
	return w
}

// check takes the samples that came the given time after the last ones, once
// excuse has seen them.
func (w *watchdog) check(s evidence.Samples, elapsed time.Duration) (finished bool, stalled []evidence.StalledFlow) {
	w.idle = true
	for i := range w.flows {
		f := &w.flows[i]
		progress := s.End(f.To).Taken + s.End(f.From).Answers
		if f.Lossy {
			progress += s.End(f.From).Finished // to lose a message is not to stall
		}
		pending, missing := s.Pending(f.Flow), s.Missing(f.Flow)
		rebuilding, underWay := f.noteReconnections(s)
		if (pending && f.pending || missing && f.missing) && progress == f.progress {
			f.quiet += max(0, elapsed-max(rebuilding, w.excusedAll, w.hosts[f.From.Host].excused, w.hosts[f.To.Host].excused))
		} else {
			f.quiet = 0
		}
		w.idle = w.idle && !pending && progress == f.progress
		f.progress, f.pending, f.missing = progress, pending, missing
		if f.quiet >= w.run.Case.StallAfter && pending && !underWay {
			stalled = append(stalled, f.StalledFlow)
		}
	}
	return w.finishedBut(nil, s), stalled
}

// finishedBut reports whether all flows but some had finished at the last check.
func (w *watchdog) finishedBut(givenUp map[layout.Flow]bool, s evidence.Samples) bool {
	for i := range w.flows {
		f := &w.flows[i]
		awaitsLosses := f.missing && f.quiet < w.run.Case.StallAfter // only time tells lost from late
		if (awaitsLosses || !s.Finished(f.Flow)) && !givenUp[f.Flow] {
			return false
		}
	}
	return true
}

// noteReconnections returns the time that the flow has spent on them since the last samples.
func (f *watchedFlow) noteReconnections(s evidence.Samples) (spent time.Duration, underWay bool) {
	from, to := s.End(f.From), s.End(f.To)
	spent = max(from.ReconnectTime-f.reconnectTime[0], to.ReconnectTime-f.reconnectTime[1])
	f.reconnectTime = [2]time.Duration{from.ReconnectTime, to.ReconnectTime}
	return spent, from.Reconnecting || to.Reconnecting
}

// excuse notes how much of the time since the last samples each host spent under
// faults that heal by themselves, and returns the most.
func (w *watchdog) excuse(s evidence.Samples) (longest time.Duration) {
	w.excusedAll = 0
	for i := range s {
		h := &w.hosts[i]
		h.excused, h.total = s[i].Excused-h.total, s[i].Excused
		if longest = max(longest, h.excused); h.reachesAll {
			w.excusedAll = max(w.excusedAll, h.excused)
		}
	}
	return longest
}

// checkPrograms is check for programs, at a time since the start. Counted is the time
// since the last samples that counts toward a stall.
func (w *watchdog) checkPrograms(s evidence.Samples, elapsed, counted time.Duration) (finished, failed bool) {
	c := w.run.Case
	// With no traffic to last for the duration, the case itself does.
	finished = len(c.Traffic) > 0 || c.Duration == 0 || elapsed >= c.Warmup+c.Duration
	for i := range w.run.Programs {
		p := &w.run.Programs[i]
		sample := s.Program(p)
		signs := sample.Advances
		if p.Service { // which may be idle, and then need only say so
			signs = sample.Lines
		}
		tells := signs > 0
		signs += sample.Verbs.Activity
		if p.Quiet += counted; signs == 0 || signs != w.signs[i] || sample.Exit != nil {
			p.Quiet = 0
		}
		w.signs[i], p.Stalled = signs, tells && p.Quiet >= c.StallAfter
		finished = finished && p.Finished(s)
		failed = failed || p.Stalled || sample.Exit.Failed() || sample.Verbs.Misused
	}
	return finished, failed
}
