package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/figures"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// bookkeeping is how far the result, its reader and its file have got.
type bookkeeping struct {
	started  bool
	told     int              // units
	stale    map[caseRef]bool // the cases with runs that the result lacks
	unsaved  bool
	nextSave time.Time
}

type caseRef struct {
	*application
	index int
}

func (d *dispatcher) noteStart() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.started {
		return
	}
	if d.started = true; d.OnStart != nil {
		d.OnStart(d.Result)
	}
	d.tell()
}

func (d *dispatcher) noteLabError(a *application, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if a.labErr == nil || !strings.Contains(a.labErr.Error(), err.Error()) { // runs that go side by side may all meet it
		a.labErr = errors.Join(a.labErr, err)
	}
}

// noteSnapshot leaves the saving to keepSaving, so that the run's samples do not wait for a disk.
func (d *dispatcher) noteSnapshot(j job, run result.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.put(j, run)
}

func (d *dispatcher) put(j job, run result.Run) {
	run.Order = j.order
	j.runs[j.index][j.repeat] = &run
	d.stale[caseRef{j.application, j.index}], d.unsaved = true, true
}

// noteRun judges a unit together with its last run. So in a saved result, which Resume
// relies on, a unit has its verdicts if and only if it has all its runs.
func (d *dispatcher) noteRun(j job, run result.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.put(j, run); run.Status == result.Interrupted {
		return
	}
	if j.runsLeft--; j.runsLeft == 0 {
		d.refresh()
		d.compare(j.application, j.group)
		const fewCases = 32
		if len(d.Result.Cases) <= fewCases {
			d.nextSave = time.Time{}
		}
	}
	d.saveIfDue() // first, so that whatever has been told is also saved
	d.tell()
}

// tell keeps to the order of the plan, whichever unit ended first.
func (d *dispatcher) tell() {
	for ; d.told < len(d.units); d.told++ {
		u := d.units[d.told]
		if u.runsLeft > 0 && u.labErr == nil {
			return
		}
		if u.runsLeft > 0 || d.OnCase == nil {
			continue
		}
		for _, i := range u.cases {
			d.OnCase(d.Result, u.outcomes[i])
		}
	}
}

// saveIfDue rests between saves. Each writes every case, so thousands of quick ones would spend their time here.
func (d *dispatcher) saveIfDue() {
	const patience, longestRest = 10, 15 * time.Second
	began := time.Now()
	if d.Save == nil || !d.unsaved || began.Before(d.nextSave) {
		return
	}
	d.refresh()
	d.Save(d.Result)
	d.unsaved, d.nextSave = false, time.Now().Add(min(patience*time.Since(began), longestRest))
}

// keepSaving saves the snapshots, and what ended during a rest.
func (d *dispatcher) keepSaving() (stop func()) {
	if d.Save == nil {
		return func() {}
	}
	var saver sync.WaitGroup
	stopped := make(chan struct{})
	saver.Go(func() {
		for ticks := time.Tick(time.Second); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
				d.mu.Lock()
				d.saveIfDue()
				d.mu.Unlock()
			}
		}
	})
	return func() {
		close(stopped)
		saver.Wait()
	}
}

func (d *dispatcher) refresh() {
	for ref := range d.stale {
		ref.record(ref.index)
	}
	clear(d.stale)
}

// conclude accounts for the cases that did not end.
func (d *dispatcher) conclude(ctx context.Context) {
	d.refresh()
	var errs []error
	for _, a := range d.specs {
		if dir := plan.OriginOf(a.plan).Dir; a.labErr != nil && len(d.specs) > 1 {
			errs = append(errs, fmt.Errorf("%s: %w", dir, a.labErr))
		} else {
			errs = append(errs, a.labErr)
		}
	}
	if err := errors.Join(errs...); err != nil {
		d.Result.Error = err.Error()
	}
	for i := range d.Result.Cases {
		if c := &d.Result.Cases[i]; c.Status == result.Interrupted && ctx.Err() == nil {
			c.Status, c.Error = result.Error, "it did not run"
			if len(c.Runs) > 0 {
				c.Error = "not all of its runs were made"
			}
		}
	}
	d.judgeChecks(d.Rerun)
	d.Result.Status = statusOf(d.Result)
}

// record puts a case's runs in the result, however few were made. Of those that have not ended it takes one, as the last.
func (a *application) record(index int) {
	c, outcome := &a.plan.Cases[index], a.outcomes[index]
	var runs, unended []result.Run
	for _, run := range a.runs[index] {
		switch {
		case run == nil:
		case run.Status == result.Interrupted:
			unended = append(unended, *run)
		default:
			runs = append(runs, *run)
		}
	}
	if runs = append(runs, unended[:min(1, len(unended))]...); len(runs) == 0 {
		return
	}
	outcome.Run = combine(runs)
	outcome.Warnings = slices.Clip(outcome.Warnings)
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
