// Package explore runs a case on the simulator under many schedules (schedule.go), breaks the
// connections that reconnect (breaks.go), counts its credits after every step (audit.go),
// and shrinks a schedule that fails (shrink.go).
// On a real lab it disturbs observed programs instead (programs.go).
package explore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Options tune an exploration.
type Options struct {
	// Schedules is how many each case runs. Their seeds count up from Seed.
	Schedules int
	Seed      uint64
	// Replay, if set, is the Schedule of an earlier finding, and the only one to run.
	// The plan must have one case.
	Replay string
	// Trace gets a line for each verbs call of a Replay.
	Trace io.Writer
	// Log gets a line for each slow step of a real lab, such as booting a guest.
	Log io.Writer
	// Wrapper names a device wrapper, as given to agent.RegisterWrapper.
	Wrapper string
	// Rerun gives the command that replays a schedule, for its failure.
	Rerun func(caseName, schedule string) string
	// OnCase is called as each case ends.
	OnCase func(Exploration)
}

// Exploration is what the schedules of one case showed.
type Exploration struct {
	Case   string
	Passed int // the schedules before the first that failed, or all of them
	// Breaks counts the queue pairs that were broken, and BreaksWhileReconnecting those whose
	// connection was still being rebuilt. Both are 0 unless every schedule passed.
	Breaks, BreaksWhileReconnecting int
	// The rest describe the smallest failing schedule that was found, if any.
	Failure  *result.Failure
	Schedule string // for Options.Replay
	Summary  string // the same in words
}

// Run explores each enabled case. With an error come the cases that were finished.
func Run(ctx context.Context, p *plan.Plan, o Options) ([]Exploration, error) {
	cases := slices.DeleteFunc(slices.Clone(p.Cases), func(c plan.Case) bool { return !c.Enabled })
	switch {
	case o.Replay != "" && len(cases) != 1:
		return nil, fmt.Errorf("a schedule replays one case, and %d are selected: name its case as the target", len(cases))
	case o.Replay == "" && o.Schedules < 1:
		return nil, fmt.Errorf("the number of schedules must be at least 1, not %d", o.Schedules)
	case o.Replay == "" && o.Trace != nil:
		return nil, errors.New("only a replay can be traced")
	case p.Lab.Kind != plan.LabSim:
		return explorePrograms(ctx, p, cases, &o)
	}
	return o.eachCase(cases, func(c *plan.Case) (Exploration, error) {
		e := explorer{plan: p, c: c, options: &o}
		return e.explore(ctx)
	})
}

func (o *Options) eachCase(cases []plan.Case, explore func(*plan.Case) (Exploration, error)) (all []Exploration, _ error) {
	for i := range cases {
		found, err := explore(trial.ForOneRun(&cases[i]))
		if err != nil {
			return all, err
		}
		if all = append(all, found); o.OnCase != nil {
			o.OnCase(found)
		}
	}
	return all, nil
}

// finding is a schedule that failed or could not run.
type finding struct {
	schedule schedule
	failure  *result.Failure
	err      error
}

func (e *explorer) explore(ctx context.Context) (Exploration, error) {
	x := Exploration{Case: e.c.Name}
	var f *finding
	var broke breakCount
	if e.options.Replay == "" {
		x.Passed, broke, f = e.search(ctx)
	} else if s, err := parseSchedule(e.options.Replay, e.c); err != nil {
		return x, err
	} else if broke, f = e.check(ctx, s); f == nil {
		x.Passed = 1
	}
	switch {
	case f == nil:
		x.Breaks, x.BreaksWhileReconnecting = broke.all, broke.whileReconnecting
		return x, nil
	case f.err != nil:
		return x, fmt.Errorf("%s, schedule %s: %w", e.c.Name, f.schedule, f.err)
	}
	// Less traffic is no evidence that an expected failure is missing.
	if e.options.Replay == "" && len(e.c.ExpectFailure) == 0 {
		s := shrinker{explorer: e, best: f.schedule, failure: f.failure}
		s.shrink(ctx)
		f.schedule, f.failure = s.best, s.failure
	}
	x.Failure, x.Schedule, x.Summary = f.failure, f.schedule.String(), f.schedule.describe(e.c)
	if e.options.Rerun != nil {
		x.Failure.Rerun = e.options.Rerun(x.Case, x.Schedule)
	}
	return x, nil
}

// search finds the first schedule that fails. They are handed out in order, so all
// before it have run by the time the workers end.
func (e *explorer) search(ctx context.Context) (passed int, total breakCount, first *finding) {
	var mu sync.Mutex
	steps := e.measure(ctx)
	next, passed := 0, e.options.Schedules
	take := func() (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		next++
		return next - 1, next <= passed
	}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i, ok := take(); ok; i, ok = take() {
				broke, f := e.check(ctx, drawSchedule(e.plan, e.c, e.options.Seed+uint64(i), steps))
				mu.Lock()
				total.all, total.whileReconnecting = total.all+broke.all, total.whileReconnecting+broke.whileReconnecting
				if f != nil && i < passed {
					passed, first = i, f
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return passed, total, first
}

// measure is the steps of a run with no break, if the case has connections to break. It does
// not depend on the first seed, so a seed stands for the same schedule in every search.
func (e *explorer) measure(ctx context.Context) (steps int) {
	s := drawSchedule(e.plan, e.c, 0, 0)
	if len(s.breaks) == 0 {
		return 0
	}
	s.breaks, s.jitter, s.pause, s.batch = nil, 0, 0, 0
	_, took, _ := e.run(ctx, s) // the schedules will meet whatever went wrong
	return took.steps
}

// check finds nothing if a schedule ends as the case expects.
func (e *explorer) check(ctx context.Context, s schedule) (breakCount, *finding) {
	failure, took, err := e.run(ctx, s)
	switch expected := e.c.ExpectFailure; {
	case err != nil:
	case failure == nil && (len(expected) == 0 || slices.ContainsFunc(expected, onlyApplyFinds)), failure != nil && slices.Contains(expected, failure.Cause):
		return took.broke, nil
	case failure == nil:
		failure = verdict.Missing(e.c)
	}
	return took.broke, &finding{s, failure, err}
}

// onlyApplyFinds reports whether a cause comes from checks that no schedule makes.
func onlyApplyFinds(cause msgr.Cause) bool {
	return cause == msgr.CauseAssertion || cause == msgr.CauseFaultNotApplied
}
