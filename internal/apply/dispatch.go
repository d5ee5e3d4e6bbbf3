package apply

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/runner/result"
)

// dispatcher is one call of Batch.Run.
type dispatcher struct {
	*Batch
	Options
	forecast    *forecast
	collectRoot func() (string, error)

	mu sync.Mutex // over the result, the units, the plans' runs and all below
	bookkeeping
}

// Run makes the runs that the result lacks. Whatever goes wrong is in the result. The seed is the batch's own.
func (b *Batch) Run(ctx context.Context, o Options) *result.Result {
	if o.Seed = b.Result.Seed; o.Log == nil {
		o.Log = io.Discard
	}
	if o.CollectIn == nil {
		o.CollectIn = func() (string, error) { return os.MkdirTemp("", "rdmactl-collected-") }
	}
	if o.Trace != nil || o.Wrapper != "" || !b.Result.Lab.Simulated {
		b.Parallel = 1
	}
	d := &dispatcher{Batch: b, Options: o, forecast: b.newForecast(), collectRoot: sync.OnceValues(o.CollectIn)}
	d.stale = map[caseRef]bool{}
	d.warnOfTooFewRepeats()
	stopSaving := d.keepSaving()
	d.dispatch(ctx)
	stopSaving()
	if len(b.jobs) == 0 { // a resumed result that was whole still has its cases told
		d.noteStart()
	}
	d.conclude(ctx)
	return b.Result
}

// dispatch starts the jobs in their order, each once there is room for it.
func (d *dispatcher) dispatch(ctx context.Context) {
	free, needs := semaphore.NewWeighted(room), map[caseRef]int64{}
	var others sync.WaitGroup
	own := bench{dispatcher: d}
	for _, j := range d.jobs {
		ref := caseRef{j.application, j.index}
		if needs[ref] == 0 {
			needs[ref] = roomFor(j.plan, &j.plan.Cases[j.index], d.Parallel)
		}
		need := needs[ref]
		if free.Acquire(ctx, need) != nil {
			break
		}
		if need == room {
			own.run(ctx, j)
			free.Release(need)
			continue
		}
		own.close()
		others.Go(func() {
			defer free.Release(need)
			beside := bench{dispatcher: d}
			beside.run(ctx, j)
			beside.close()
		})
	}
	others.Wait()
	own.close()
}

// bench makes runs one after another, and keeps a plan's lab open between them.
type bench struct {
	*dispatcher
	open *application
	lab  lab.Lab // nil unless one is open
}

func (b *bench) run(ctx context.Context, j job) {
	b.mu.Lock()
	abandoned := j.labErr != nil
	b.mu.Unlock()
	if abandoned {
		return
	}
	err := b.openFor(ctx, j.application)
	if err == nil {
		err = b.runOnLab(ctx, j)
	}
	if err != nil && ctx.Err() == nil { // or else it follows from the interruption
		b.noteLabError(j.application, err)
	}
}

func (b *bench) openFor(ctx context.Context, a *application) error {
	if b.open == a {
		return nil
	}
	b.close()
	l, err := lab.Open(ctx, a.plan, lab.Options{Log: b.Log, Trace: b.Trace != nil, Wrapper: b.Wrapper})
	if err != nil {
		return err
	}
	b.open, b.lab = a, l
	b.mu.Lock()
	defer b.mu.Unlock()
	b.Result.Lab.Description = joinDistinct(b.Result.Lab.Description, l.Description(), "; ")
	return nil
}

func (b *bench) close() {
	if b.lab == nil {
		return
	}
	if err := b.lab.Close(); err != nil {
		b.noteLabError(b.open, err)
	}
	b.open, b.lab = nil, nil
}

func (b *bench) runOnLab(ctx context.Context, j job) error {
	c, seed := &j.plan.Cases[j.index], b.Seed+uint64(j.repeat)
	hosts, err := b.lab.Hosts(ctx, seed)
	// An agent that had answered and was then lost fails only one run, as it would in any later phase.
	if err != nil && !errors.Is(err, control.ErrLost) || ctx.Err() != nil {
		return err
	}
	b.noteStart()
	timer := b.forecast.begin(j.first + j.index)
	hooks := trial.Hooks{Trace: b.Trace, CollectIn: func() (string, error) { return b.collectDir(j) }}
	if b.OnProgress != nil {
		hooks.Progress = timer.follow(b.OnProgress)
	}
	if b.SnapshotEvery > 0 && hasRoomForSnapshots(j.plan, c) {
		hooks.Snapshot, hooks.SnapshotEvery = func(run result.Run) { b.noteSnapshot(j, run) }, b.SnapshotEvery
	}
	var run result.Run
	if t := trial.New(b.lab, j.plan, j.forOneRun(c), hosts, seed, hooks); err != nil {
		run = t.LostAtOpening(err)
	} else {
		run = t.Run(ctx)
	}
	timer.end()
	if run.Failure != nil && b.Rerun != nil {
		run.Failure.Rerun = b.Rerun(c.Name, seed)
	}
	b.noteRun(j, run)
	return nil
}

// forOneRun is a case whose assertions wait their turn.
func (a *application) forOneRun(c *plan.Case) *plan.Case {
	one := *trial.ForOneRun(c)
	if plan.HasAssertions(c) {
		plan.SetAssertions(&one, func(figures []byte) (failures, warnings []string) {
			a.evaluating.Lock()
			defer a.evaluating.Unlock()
			return plan.JudgeAssertions(c, figures)
		})
	}
	return &one
}

// collectDir gives a run a directory of its own, named by its order.
func (d *dispatcher) collectDir(j job) (string, error) {
	root, err := d.collectRoot()
	dir := filepath.Join(root, strconv.Itoa(j.order))
	if resumes := len(d.Result.Resumed); resumes > 0 { // an earlier try may have left files
		dir += fmt.Sprintf("-resumed-%d", resumes)
	}
	return dir, err
}
