package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// ExploreOptions tune Explore.
type ExploreOptions struct {
	// Schedules is how many each case runs. Their seeds count up from Seed.
	Schedules int
	Seed      uint64
	// Replay, if set, is the Schedule of an earlier finding, and the only one to run.
	// The plan must have one case.
	Replay string
	// Trace gets a line for each verbs call of a Replay.
	Trace io.Writer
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
	// The rest describe the smallest failing schedule that was found, if any.
	Failure  *result.Failure
	Schedule string // for ExploreOptions.Replay
	Summary  string // the same in words
}

// Explore runs each enabled case on the simulator under many schedules, which
// vary delivery times, completion batches and short pauses of the hosts. Beyond
// what fails any run, a schedule fails if credits are not conserved after every
// step, if a policy that promises no RNR meets one, or if the traffic does not
// fall silent. Assertions are about undisturbed runs, and are not evaluated.
//
// Schedules run in parallel, and the outcome does not depend on that. With an
// error come the cases that were finished.
func Explore(ctx context.Context, plan *spec.Plan, o ExploreOptions) ([]Exploration, error) {
	cases := slices.DeleteFunc(slices.Clone(plan.Cases), func(c spec.Case) bool { return !c.Enabled })
	switch {
	case plan.Lab.Kind != spec.LabSim:
		return nil, fmt.Errorf("only the simulator can be explored, and the lab %q is of kind %s", plan.Lab.Name, plan.Lab.Kind)
	case o.Replay != "" && len(cases) != 1:
		return nil, fmt.Errorf("a schedule replays one case, and %d are selected: name its case as the target", len(cases))
	case o.Replay == "" && o.Schedules < 1:
		return nil, fmt.Errorf("the number of schedules must be at least 1, not %d", o.Schedules)
	case o.Replay == "" && o.Trace != nil:
		return nil, errors.New("only a replay can be traced")
	}
	var all []Exploration
	for i := range cases {
		e := explorer{plan: plan, c: forOneRun(&cases[i]), options: &o}
		found, err := e.explore(ctx)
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
	if e.options.Replay == "" {
		x.Passed, f = e.search(ctx)
	} else if s, err := parseSchedule(e.options.Replay, e.c); err != nil {
		return x, err
	} else if f = e.check(ctx, s); f == nil {
		x.Passed = 1
	}
	switch {
	case f == nil:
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
func (e *explorer) search(ctx context.Context) (passed int, first *finding) {
	var mu sync.Mutex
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
				f := e.check(ctx, drawSchedule(e.plan, e.c, e.options.Seed+uint64(i)))
				mu.Lock()
				if f != nil && i < passed {
					passed, first = i, f
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return passed, first
}

// check is nil if a schedule ends as the case expects.
func (e *explorer) check(ctx context.Context, s schedule) *finding {
	failure, _, err := e.run(ctx, s)
	switch expected := e.c.ExpectFailure; {
	case err != nil:
	case failure == nil && (len(expected) == 0 || slices.ContainsFunc(expected, onlyApplyFinds)), failure != nil && slices.Contains(expected, failure.Cause):
		return nil
	case failure == nil:
		failure = missingFailure(e.c)
	}
	return &finding{s, failure, err}
}

// onlyApplyFinds reports whether a cause comes from checks that no schedule makes.
func onlyApplyFinds(cause msgr.Cause) bool {
	return cause == msgr.CauseAssertion || cause == msgr.CauseFaultNotApplied
}
