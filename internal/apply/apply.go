// Package apply runs all the cases of a plan on a lab. It orders their runs, each of
// which is a trial, combines repeats, compares cases, and reports its progress.
package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/figures"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Options tune Apply. The zero value is usable.
type Options struct {
	// Seed is that of each case's first run. Each repeat adds one.
	Seed uint64
	// Log gets a line for each slow step, such as booting a guest.
	Log io.Writer
	// Trace gets a line for each verbs call of each host.
	Trace io.Writer
	// Wrapper names a device wrapper, as given to agent.RegisterWrapper.
	Wrapper string
	// Rerun gives the command that repeats one run of a case, for its failure.
	Rerun func(caseName string, seed uint64) string
	// CollectIn gives the directory for the files that programs' collect names. It is
	// asked when the first comes. Without it they go to a new temporary directory.
	CollectIn func() (string, error)
	// OnStart is called before the first run, once the lab has proved able to start.
	OnStart func(*result.Result)
	// OnProgress is called up to ten times a second while traffic runs.
	OnProgress func(Progress)
	// OnCase is called as each case ends, with the result so far.
	OnCase func(*result.Result, *result.Case)
}

// Run applies a plan. Whatever goes wrong is in the result.
func Run(ctx context.Context, p *plan.Plan, o Options) *result.Result {
	if o.Log == nil {
		o.Log = io.Discard
	}
	res := draft.Result(p)
	res.Seed = o.Seed
	warnOfTooFewRepeats(p, res, o.Log)
	l, err := lab.Open(ctx, p, lab.Options{Log: o.Log, Trace: o.Trace != nil, Wrapper: o.Wrapper})
	var closeErr error
	if err == nil {
		res.Lab.Description = l.Description()
		err = applyCases(ctx, l, p, &o, res)
		closeErr = l.Close()
	}
	if ctx.Err() != nil {
		err = nil // it follows from the interruption, but what the lab left behind does not
	}

	res.Status = result.Skipped
	if err := errors.Join(err, closeErr); err != nil {
		res.Status, res.Error = result.Error, err.Error()
	}
	for i := range res.Cases {
		c := &res.Cases[i]
		if c.Status == result.Interrupted && ctx.Err() == nil {
			c.Status, c.Error = result.Error, "it did not run"
			if len(c.Runs) > 0 {
				c.Error = "not all of its runs were made"
			}
		}
		res.Status = worse(res.Status, c.Status)
	}
	judgeChecks(p, res, &o)
	return res
}

// application is one call of Run, on a lab that is open.
type application struct {
	*Options
	lab  lab.Lab
	plan *plan.Plan
	res  *result.Result

	runs      [][]result.Run // so far, by case
	made      int            // their number
	forecast  *forecast
	collected string // the directory, once there is one
}

// applyCases returns an error if the lab as a whole fails.
func applyCases(ctx context.Context, l lab.Lab, p *plan.Plan, o *Options, res *result.Result) error {
	a := &application{Options: o, lab: l, plan: p, res: res, runs: make([][]result.Run, len(p.Cases)), forecast: newForecast(p)}
	groups := groupCases(p)
	comparisons := countComparisons(p, groups)
	for _, g := range groups {
		if err := a.runGroup(ctx, g); err != nil || ctx.Err() != nil {
			return err
		}
		a.compare(g, comparisons)
		for _, i := range g.cases {
			if o.OnCase != nil {
				o.OnCase(res, &res.Cases[i])
			}
		}
	}
	return nil
}

func (a *application) runGroup(ctx context.Context, g *group) (err error) {
	for _, i := range g.order(a.plan, a.Seed) {
		if err = a.runOnce(ctx, i); err != nil || ctx.Err() != nil {
			break
		}
	}
	for _, i := range g.cases {
		a.record(i)
	}
	return err
}

// runOnce makes the next run of a case.
func (a *application) runOnce(ctx context.Context, index int) error {
	c := &a.plan.Cases[index]
	seed := a.Seed + uint64(len(a.runs[index]))
	hosts, err := a.lab.Hosts(ctx, seed)
	// An agent that had answered and was then lost fails only one run, as it would in any later phase.
	if err != nil && !errors.Is(err, control.ErrLost) || ctx.Err() != nil {
		return err
	}
	if a.made++; a.made == 1 && a.OnStart != nil {
		a.OnStart(a.res)
	}
	hooks := trial.Hooks{Trace: a.Trace, CollectIn: a.collectIn}
	a.forecast.begin(index)
	if a.OnProgress != nil {
		hooks.Progress = a.forecast.follow(a.OnProgress)
	}
	var run result.Run
	if t := trial.New(a.lab, a.plan, trial.ForOneRun(c), hosts, seed, hooks); err != nil {
		run = t.LostAtOpening(err)
	} else {
		run = t.Run(ctx)
	}
	a.forecast.end()
	run.Order = a.made
	if run.Failure != nil && a.Rerun != nil {
		run.Failure.Rerun = a.Rerun(c.Name, seed)
	}
	a.runs[index] = append(a.runs[index], run)
	return nil
}

// collectIn gives the current run a directory of its own, named by its order.
func (a *application) collectIn() (dir string, err error) {
	switch {
	case a.collected != "":
	case a.CollectIn != nil:
		a.collected, err = a.CollectIn()
	default:
		a.collected, err = os.MkdirTemp("", "rdmactl-collected-")
	}
	return filepath.Join(a.collected, strconv.Itoa(a.made)), err
}

// record puts a case's runs in the result, however few were made.
func (a *application) record(index int) {
	c, outcome, runs := &a.plan.Cases[index], &a.res.Cases[index], a.runs[index]
	if len(runs) == 0 {
		return
	}
	outcome.Run = combine(runs)
	if c.Repeat > 1 {
		outcome.Runs = runs
	}
	if len(runs) < c.Repeat {
		outcome.Status = result.Interrupted
	}
}

// combine makes one run of several: the first of the worst, with median figures.
func combine(runs []result.Run) result.Run {
	worst := runs[0]
	if len(runs) == 1 {
		return worst
	}
	for _, run := range runs {
		if worse(worst.Status, run.Status) != worst.Status {
			worst = run
		}
	}
	worst.Seed, worst.Order, worst.Figures, worst.Warnings = runs[0].Seed, 0, figures.Median(runs), nil
	for i, run := range runs {
		for _, warning := range run.Warnings {
			worst.Warnings = append(worst.Warnings, fmt.Sprintf("Run %d: %s", i+1, warning))
		}
	}
	if warning := figures.PartialMedians(runs); warning != "" {
		worst.Warnings = append(worst.Warnings, warning)
	}
	return worst
}

// worse is the status of a whole that has parts with these two.
func worse(s, other result.Status) result.Status {
	for _, status := range []result.Status{result.Interrupted, result.Error, result.Fail, result.Pass} {
		if s == status || other == status {
			return status
		}
	}
	return result.Skipped
}
