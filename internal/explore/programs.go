package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// On a real lab a schedule is a disturbance of the observed programs. It cannot fix their
// timing, as a schedule does on the simulator, so a failure may need a few runs to come again.
const repeatTries = 3

// UsualOnRealLabs is the number of schedules where each takes a whole run.
const UsualOnRealLabs = 20

type window struct {
	observe.Windows
	name, words string
}

var windows = []window{
	{observe.BeforeArm, "arm", "before a CQ is armed"},
	{observe.BeforeRepost, "repost", "before a receive is posted again"},
	{observe.LatePoll, "late", "before a poll"},
	{observe.ShortPoll, "short", "polls that give one completion"},
}

// drawDisturbance starts with every window, and then also tries each alone, since one
// pause can hide the race that another would show.
func drawDisturbance(c *plan.Case, seed uint64) observe.Disturbance {
	random := rand.New(rand.NewPCG(seed, 1))
	d := observe.Disturbance{Seed: seed, Odds: oneOf(random, 1, 2, 4, 16)}
	// A pause must stay far below the watchdog's patience, or it would be a fault.
	d.Pause = min(c.StallAfter/20, oneOf(random, 200*time.Microsecond, 2*time.Millisecond, 20*time.Millisecond, 100*time.Millisecond))
	turn := int((seed - 1) % uint64(len(windows)+1))
	for i, w := range windows {
		if turn == 0 || turn == i+1 {
			d.Windows |= w.Windows
		}
	}
	return d
}

// disturbanceText is what parseDisturbance reads, such as "seed=7,windows=arm+late,pause=20ms,odds=4".
func disturbanceText(d observe.Disturbance) string {
	var names []string
	for _, w := range windows {
		if d.Windows&w.Windows != 0 {
			names = append(names, w.name)
		}
	}
	return fmt.Sprintf("seed=%d,windows=%s,pause=%s,odds=%d", d.Seed, cmp.Or(strings.Join(names, "+"), "none"), strings.Replace(d.Pause.String(), "µ", "u", 1), d.Odds)
}

func parseDisturbance(text string, c *plan.Case) (d observe.Disturbance, err error) {
	var names, pause string
	_, err = fmt.Sscanf(strings.ReplaceAll(text, ",", " "), "seed=%d windows=%s pause=%s odds=%d", &d.Seed, &names, &pause, &d.Odds)
	if err == nil {
		d.Pause, err = time.ParseDuration(pause)
	}
	for _, w := range windows {
		if slices.Contains(strings.Split(names, "+"), w.name) {
			d.Windows |= w.Windows
		}
	}
	switch {
	case err != nil || disturbanceText(d) != text:
		return d, fmt.Errorf("%q is not a schedule that explore printed for a real lab", text)
	case d.Odds < 1 || d.Pause < 0 || d.Pause > c.StallAfter/2:
		return d, fmt.Errorf("the schedule %q does not fit the case %s: odds must be 1 or more, and pause at most half of stall_after", text, c.Name)
	}
	return d, nil
}

func describeDisturbance(d observe.Disturbance) string {
	var places, parts []string
	for _, w := range windows {
		switch {
		case d.Windows&w.Windows == 0:
		case w.Windows == observe.ShortPoll:
			parts = append(parts, w.words)
		default:
			places = append(places, w.words)
		}
	}
	if len(places) > 0 {
		parts = slices.Insert(parts, 0, fmt.Sprintf("pauses of %s %s", quantity.FormatDuration(d.Pause), strings.Join(places, ", ")))
	}
	if len(parts) == 0 {
		return "an undisturbed run"
	}
	if d.Odds == 1 {
		return strings.Join(parts, "; ") + ", at every call"
	}
	return fmt.Sprintf("%s, at one call in %d", strings.Join(parts, "; "), d.Odds)
}

// programExplorer runs one case's schedules, one after another, on a lab that is open.
type programExplorer struct {
	lab     lab.Lab
	plan    *plan.Plan
	c       *plan.Case
	options *Options
}

func explorePrograms(ctx context.Context, p *plan.Plan, cases []plan.Case, o *Options) (all []Exploration, err error) {
	for i := range cases {
		if !slices.ContainsFunc(cases[i].Programs, func(p plan.Program) bool { return p.Observe }) {
			return nil, fmt.Errorf("on the %s lab %q only programs with observe = true can be explored, and the case %s has none. Traffic is explored on the simulator",
				p.Lab.Kind, p.Lab.Name, cases[i].Name)
		}
		if _, err := parseDisturbance(o.Replay, &cases[i]); o.Replay != "" && err != nil {
			return nil, err
		}
	}
	l, err := lab.Open(ctx, p, lab.Options{Log: o.Log, Wrapper: o.Wrapper, Trace: o.Trace != nil})
	if err != nil {
		return nil, LabError{err}
	}
	defer func() {
		if closeErr := l.Close(); closeErr != nil {
			err = errors.Join(err, LabError{closeErr})
		}
	}()
	return o.eachCase(cases, func(c *plan.Case) (Exploration, error) {
		unasserted := *c
		plan.SetAssertions(&unasserted, nil)
		e := programExplorer{lab: l, plan: p, c: &unasserted, options: o}
		return e.explore(ctx)
	})
}

// LabError is that of a lab which could not run a schedule.
type LabError struct{ error }

func (e LabError) Unwrap() error { return e.error }

func (e *programExplorer) explore(ctx context.Context) (x Exploration, err error) {
	x.Case = e.c.Name
	var d observe.Disturbance
	if e.options.Replay != "" {
		d, _ = parseDisturbance(e.options.Replay, e.c) // it has been checked
		if x.Failure, err = e.repeat(ctx, d); x.Failure == nil {
			x.Passed = 1
		}
	}
	for ; e.options.Replay == "" && x.Passed < e.options.Schedules; x.Passed++ {
		d = drawDisturbance(e.c, e.options.Seed+uint64(x.Passed))
		if x.Failure, err = e.run(ctx, d); x.Failure != nil || err != nil {
			break
		}
	}
	if x.Failure == nil || err != nil {
		return x, err
	}
	if e.options.Replay == "" && len(e.c.ExpectFailure) == 0 {
		d, x.Failure = shrinkDisturbance(ctx, d, x.Failure, e.run)
	}
	x.Schedule, x.Summary = disturbanceText(d), describeDisturbance(d)
	if e.options.Rerun != nil {
		x.Failure.Rerun = e.options.Rerun(x.Case, x.Schedule)
	}
	return x, ctx.Err()
}

// shrinkDisturbance looks for one window that is enough, after a run with none.
func shrinkDisturbance(ctx context.Context, d observe.Disturbance, failure *result.Failure,
	run func(context.Context, observe.Disturbance) (*result.Failure, error),
) (observe.Disturbance, *result.Failure) {
	failsAlike := func(d observe.Disturbance) *result.Failure {
		if again, _ := run(ctx, d); again != nil && again.Cause == failure.Cause {
			return again
		}
		return nil
	}
	for _, w := range append([]window{{}}, windows...) {
		fewer := d
		if fewer.Windows &= w.Windows; fewer.Windows == d.Windows || fewer.Windows == 0 && w.Windows != 0 {
			continue
		}
		again := failsAlike(fewer)
		if again != nil && fewer.Windows == 0 {
			again = failsAlike(fewer) // a plain run may meet a race by chance, and its replay would not
		}
		if again != nil {
			return fewer, again
		}
	}
	return d, failure
}

// repeat runs a schedule until it fails, a few times at most.
func (e *programExplorer) repeat(ctx context.Context, d observe.Disturbance) (failure *result.Failure, err error) {
	for try := 0; try < repeatTries && failure == nil && err == nil; try++ {
		failure, err = e.run(ctx, d)
	}
	return failure, err
}

// run gives no failure if a schedule ends as the case expects.
func (e *programExplorer) run(ctx context.Context, d observe.Disturbance) (*result.Failure, error) {
	hosts, err := e.lab.Hosts(ctx, d.Seed)
	if err != nil {
		return nil, LabError{err}
	}
	switch run := trial.New(e.lab, e.plan, e.c, hosts, d.Seed, trial.Hooks{Trace: e.options.Trace, Disturbance: d}).Run(ctx); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case run.Status == result.Error:
		return nil, LabError{fmt.Errorf("%s, schedule %s: %s", e.c.Name, disturbanceText(d), run.Error)}
	case run.Status == result.Pass, run.Failure.Cause == msgr.CauseAssertion && slices.ContainsFunc(e.c.ExpectFailure, onlyApplyFinds):
		return nil, nil
	default:
		return run.Failure, nil
	}
}
