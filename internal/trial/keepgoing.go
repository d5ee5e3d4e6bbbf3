package trial

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/internal/verdict"
)

// mostCasualties are explained in one run. Any more are only counted.
const mostCasualties = 1000

// triage lets a case with keep_going outlive its flows. It has each failure explained
// when it comes, and leaves the flow alone, since one that has stalled may move again.
type triage struct {
	*crew
	groups []flowGroup
	// stalled has every flow that was ever recorded as such.
	stalled map[layout.Flow]bool
	tally   []evidence.StalledFlow
	// flushedFor counts the samples in a row in which a flow had only a flush to show.
	flushedFor map[layout.Flow]int
}

// flowGroup is the flows that fail as one: those of a connection, or of a whole collective.
type flowGroup struct {
	flows      []layout.Flow
	collective bool
	down       bool
	progress   int64 // when it went down
	casualty   int   // in the evidence, while it is down; or unexplained
}

const unexplained = -1

func (g *flowGroup) progressIn(s evidence.Samples) (progress int64) {
	for _, f := range g.flows {
		progress += s.End(f.To).Taken + s.End(f.From).Answers + s.End(f.From).Finished
	}
	return progress
}

// newTriage is nil unless the case keeps going.
func newTriage(c *crew) *triage {
	if !c.run.Case.KeepGoing {
		return nil
	}
	t := &triage{crew: c, stalled: map[layout.Flow]bool{}, flushedFor: map[layout.Flow]int{}}
	for i, flows := range c.run.Flows {
		size, collective := len(flows)/len(c.run.Connections[i]), pattern.CollectiveOf(c.run.Case.Traffic[i].Pattern) != nil
		if collective {
			size = len(flows)
		}
		for group := range slices.Chunk(flows, size) {
			t.groups = append(t.groups, flowGroup{flows: group, collective: collective})
		}
	}
	return t
}

// check takes over the stalls that the watchdog has just found, and the troubles in the last samples.
func (t *triage) check(ctx context.Context, w *watcher, at time.Duration) error {
	stalls := map[layout.Flow]evidence.StalledFlow{}
	for _, s := range t.run.Stalled {
		stalls[s.Flow] = s
	}
	broken, flushed := t.run.Last.Broken(), t.run.Last.Flushed()
	var fallen []*flowGroup
	t.run.GivenUp = map[layout.Flow]bool{}
	for i := range t.groups {
		g, down := &t.groups[i], false
		for _, f := range g.flows {
			if _, stalled := stalls[f]; stalled || broken(f.From) || broken(f.To) || t.diedOfFlush(f, flushed) {
				t.run.GivenUp[f], down = true, true
			}
		}
		switch {
		case down && !g.down:
			g.down, g.progress, fallen = true, g.progressIn(t.run.Last), append(fallen, g)
		case g.down && !down && g.progressIn(t.run.Last) != g.progress: // a flow that only reconnects has yet to move
			if g.down = false; g.casualty != unexplained {
				t.run.Casualties[g.casualty].Resumed = at
			}
		}
		if down && g.collective {
			for _, f := range g.flows {
				t.run.GivenUp[f] = true
			}
		}
	}
	err := t.record(ctx, w, fallen, stalls, at)
	t.run.Stalled = t.tally
	return err
}

// diedOfFlush reports whether a flow's queue pair is in the error state, with no error on its way
// that would say more. One may come from a send that the other end has in flight, or from another
// CQ of the same end, which has until the next sample.
func (t *triage) diedOfFlush(f layout.Flow, flushed func(layout.EndRef) bool) bool {
	const enough = 2
	s := t.run.Last
	silent := func(e layout.EndRef) bool { return flushed(e) || s.End(e).SendsInFlight == 0 }
	switch {
	case t.flushedFor[f] == enough:
	case (flushed(f.From) || flushed(f.To)) && silent(f.From) && silent(f.To) && s.Pending(f):
		t.flushedFor[f]++
	default:
		delete(t.flushedFor, f)
	}
	return t.flushedFor[f] == enough
}

func (t *triage) record(ctx context.Context, w *watcher, fallen []*flowGroup, stalls map[layout.Flow]evidence.StalledFlow, at time.Duration) error {
	stallsOf := map[*flowGroup][]evidence.StalledFlow{}
	for _, g := range fallen {
		g.casualty = unexplained
		for _, f := range g.flows {
			if s, stalled := stalls[f]; stalled {
				if stallsOf[g] = append(stallsOf[g], s); !t.stalled[f] {
					t.stalled[f], t.tally = true, append(t.tally, s)
				}
			}
		}
	}
	explained := fallen[:min(len(fallen), mostCasualties-len(t.run.Casualties))]
	if t.run.MoreCasualties += len(fallen) - len(explained); len(explained) == 0 {
		return nil
	}
	now, err := t.takeEvidence(ctx, w, explained)
	if err != nil {
		return err
	}
	now.Ended = at
	for _, g := range explained {
		c := verdict.ExplainCasualty(now, g.flows, stallsOf[g])
		// Ledgers and gauges are large, and only the first casualty of a cause can become the case's failure.
		if slices.ContainsFunc(t.run.Casualties, func(earlier evidence.Casualty) bool { return earlier.Failure.Cause == c.Failure.Cause }) {
			c.Failure.Ends = nil
		}
		g.casualty, t.run.Casualties = len(t.run.Casualties), append(t.run.Casualties, c)
	}
	return nil
}

// takeEvidence is the evidence as if the run had ended now. Its reports have only the ends of some groups.
func (t *triage) takeEvidence(ctx context.Context, w *watcher, groups []*flowGroup) (*evidence.Run, error) {
	// One host may have been sampled just before the error that caused another's.
	if _, err := w.sample(ctx); err != nil {
		return nil, err
	}
	now, asked := *t.run, make([]map[control.End]bool, len(t.hosts))
	now.AtEnd, now.Reports = now.Last, make([]*control.Report, len(t.hosts))
	for _, g := range groups {
		for _, f := range g.flows {
			for _, e := range []layout.EndRef{f.From, f.To} {
				if asked[e.Host] == nil {
					asked[e.Host] = map[control.End]bool{}
				}
				asked[e.Host][control.End{Part: e.Part, Connection: e.Connection}] = true
			}
		}
	}
	err := t.each(ctx, sampling, func(ctx context.Context, host int) (err error) {
		if asked[host] != nil {
			now.Reports[host], err = t.hear(ctx, host, slices.Collect(maps.Keys(asked[host])))
		}
		return err
	})
	if switched, ok := t.lab.(lab.Switched); ok && err == nil && now.Modelled() {
		now.Fabric, err = switched.ReadFabric(ctx)
	}
	return &now, err
}

func (t *triage) hear(ctx context.Context, host int, ends []control.End) (*control.Report, error) {
	testimony, err := t.hosts[host].Testify(ctx, ends)
	if err != nil {
		return nil, err
	}
	parts := t.run.Jobs[host].Traffic
	report := &control.Report{Sample: t.run.Last[host], Counters: testimony.Counters, Traffic: make([]traffic.Report, len(parts))}
	for i, e := range ends {
		part := &report.Traffic[e.Part]
		if part.Ends == nil {
			part.Ends = make([]traffic.EndReport, len(parts[e.Part].Connections))
		}
		part.Ends[e.Connection] = testimony.Ends[i]
	}
	return report, nil
}
