package runner

import (
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
)

// watchdog judges each flow on its own, so that one starved flow among busy ones
// is a stall.
type watchdog struct {
	stallAfter time.Duration
	flows      []watchedFlow
	idle       bool // no flow had moved at the last check, or had work
	hosts      []watchedHost
	excusedAll time.Duration
}

type watchedHost struct {
	excused, total time.Duration
	reachesAll     bool // it has a command fault, which may act on any link
}

type watchedFlow struct {
	stalledFlow
	progress int64
	pending  bool
	quiet    time.Duration
}

type stalledFlow struct {
	flow
	traffic int // within the case
}

func newWatchdog(l *layout, stallAfter time.Duration) *watchdog {
	w := &watchdog{stallAfter: stallAfter, hosts: make([]watchedHost, len(l.jobs))}
	for i := range l.jobs {
		w.hosts[i].reachesAll = slices.ContainsFunc(l.jobs[i].Faults, func(f task.Fault) bool { return f.Kind == task.FaultCommand })
	}
	for traffic, flows := range l.flows {
		for _, f := range flows {
			w.flows = append(w.flows, watchedFlow{stalledFlow: stalledFlow{flow: f, traffic: traffic}})
		}
	}
	return w
}

// check takes the samples that came the given time after the last ones, once
// excuse has seen them.
func (w *watchdog) check(s samples, elapsed time.Duration) (finished bool, stalled []stalledFlow) {
	finished, w.idle = true, true
	for i := range w.flows {
		f := &w.flows[i]
		progress := s.end(f.to).Taken + s.end(f.from).Answers
		pending := s.pending(f.flow)
		if pending && f.pending && progress == f.progress {
			f.quiet += max(0, elapsed-max(w.excusedAll, w.hosts[f.from.host].excused, w.hosts[f.to.host].excused))
		} else {
			f.quiet = 0
		}
		w.idle = w.idle && !pending && progress == f.progress
		f.progress, f.pending = progress, pending
		if f.quiet >= w.stallAfter {
			stalled = append(stalled, f.stalledFlow)
		}
		finished = finished && s.finished(f.flow)
	}
	return finished, stalled
}

// excuse notes how much of the time since the last samples each host spent under
// faults that heal by themselves, and returns the most.
func (w *watchdog) excuse(s samples) (longest time.Duration) {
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

// pending reports whether a flow has messages under way.
func (s samples) pending(f flow) bool {
	from := s.end(f.from)
	return from.Finished < from.Submitted || !f.answered && s.end(f.to).Delivered < from.Submitted
}

func (s samples) finished(f flow) bool { return s.end(f.from).Exhausted && !s.pending(f) }
