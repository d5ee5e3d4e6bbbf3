// Package trial takes one run of a case through its phases, and gathers the evidence.
//
//	crew.go                makes one call to every agent, within the phase's deadline
//	setup.go               the phases up to the start
//	watch.go, watchdog.go  sample the hosts, and notice a stall
//	relay.go               carries the notes of ends that reconnect
//	snapshot.go            takes the figures of a run that goes on
//	keepgoing.go           records a flow that fails, so that a soak can go on
//	faults.go              starts the faults that wait for programs
//	starts.go              starts the traffic that waits for other traffic or for programs
//	programs.go, files.go  ship, start and end the user's programs; collect.go brings files back
//	inspect.go             reads the ledgers of observed programs that are quiet
package trial

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/figures"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Hooks let the caller follow a trial. Each may be nil.
type Hooks struct {
	Trace io.Writer // gets a line for each verbs call
	// Interrupt is asked after each sample, and can end the traffic with a failure of its own.
	Interrupt func() *result.Failure
	// Progress is told of each sample: the time since the start, and the messages and
	// measured bytes that have been delivered. The bytes include those of the busiest observed program.
	Progress func(elapsed time.Duration, messages, bytes int64)
	// Snapshot is given the figures so far, as an interrupted run, every SnapshotEvery by the wall clock.
	Snapshot      func(result.Run)
	SnapshotEvery time.Duration
	// Disturbance is what explore does to the observed programs.
	Disturbance observe.Disturbance
	// CollectIn makes the directory for the files that programs name. If it is nil, none is brought back.
	CollectIn func() (string, error)
}

// Trial is one run of a case. Run makes the whole of it. A caller that judges for
// itself can call SetUp, Watch and Gather instead.
type Trial struct {
	*crew
	programs programs
	hooks    Hooks
	seed     uint64
	start    time.Duration // on the lab's clock
	lineUp   lineUp
}

// New prepares a trial on a lab's open hosts.
func New(l lab.Lab, p *plan.Plan, c *plan.Case, hosts []lab.Host, seed uint64, hooks Hooks) *Trial {
	n := len(p.Hosts)
	run := &evidence.Run{
		Layout: layout.New(p, c), Lost: make([]*result.Failure, n), Connected: make([][]control.Connected, n), Reports: make([]*control.Report, n),
	}
	run.Watched = make([]evidence.WatchedFault, len(c.Faults))
	run.Cued = make([]bool, len(c.Traffic))
	for _, h := range hosts {
		run.Devices = append(run.Devices, h.Devices)
	}
	id := rand.Uint64() // not from the seed: two runs with one seed must not accept each other
	for i := range run.Jobs {
		run.Jobs[i].Run, run.Jobs[i].Seed = id, seed
	}
	agents := &crew{lab: l, hosts: hosts, run: run, trace: hooks.Trace}
	return &Trial{crew: agents, programs: programs{agents}, hooks: hooks, seed: seed}
}

// Evidence is what the trial has learnt so far.
func (t *Trial) Evidence() *evidence.Run { return t.run }

// Elapsed is the time since the start, on the lab's clock.
func (t *Trial) Elapsed() time.Duration { return t.lab.Now() - t.start }

// Run takes the case through all its phases, and judges it.
func (t *Trial) Run(ctx context.Context) result.Run {
	outcome := draft.Run(t.seed, result.Pass)
	err := t.SetUp(ctx)
	// Even an interrupted run stops every end before any is destroyed.
	regardless := context.WithoutCancel(ctx)
	if err == nil {
		err = t.Watch(ctx)
		err = errors.Join(err, t.gather(regardless, t.isOverOnceReported()))
		if t.hooks.CollectIn != nil {
			t.programs.collect(ctx, t.hooks.CollectIn)
		}
		err = errors.Join(err, figures.Fill(&outcome.Figures, t.run, t.lab.ModelledSetup))
	}
	interrupted := ctx.Err() != nil
	releaseErr := t.each(regardless, releasing, func(ctx context.Context, i int) error { return t.hosts[i].Release(ctx) })
	err = errors.Join(err, releaseErr, t.collectTrace(regardless))

	switch {
	case interrupted:
		outcome.Status = result.Interrupted
	case err != nil && t.run.FirstLoss() == nil:
		outcome.Status, outcome.Error = result.Error, err.Error()
	default:
		verdict.Judge(t.run, &outcome)
	}
	verdict.ListCasualties(t.run, &outcome)
	return outcome
}

// LostAtOpening stands in for Run when an agent was lost before its device was open.
// The error names the host.
func (t *Trial) LostAtOpening(err error) result.Run {
	outcome := draft.Run(t.seed, result.Pass)
	t.run.Lost[0] = verdict.Failuref(msgr.CauseAgentLost, "%v", err)
	verdict.Judge(t.run, &outcome)
	return outcome
}

// Watch follows the traffic until it has finished and fallen silent, or failed.
func (t *Trial) Watch(ctx context.Context) error {
	w := watcher{crew: t.crew, programs: t.programs, inspector: inspector{crew: t.crew}, hooks: t.hooks, seed: t.seed, start: t.start, lineUp: t.lineUp}
	return w.watch(ctx)
}

// Gather freezes every host, and only then takes the ledgers.
func (t *Trial) Gather(ctx context.Context) error { return t.gather(ctx, false) }

// isOverOnceReported reports whether a host can be released while others have yet to report,
// so that a large simulation never holds all its connections and all its reports at once.
func (t *Trial) isOverOnceReported() bool {
	return t.run.Plan.Lab.Kind == plan.LabSim && len(t.run.Faults) == 0 && t.trace == nil
}

func (t *Trial) gather(ctx context.Context, release bool) error {
	stopErr := t.each(ctx, stopping, func(ctx context.Context, i int) error { return t.hosts[i].Stop(ctx) })
	return errors.Join(stopErr, t.readFabric(ctx), t.programs.end(ctx), t.each(ctx, reporting, func(ctx context.Context, i int) error {
		report, err := t.hosts[i].Report(ctx)
		if err == nil {
			t.run.Reports[i] = &report
		}
		if err == nil && release {
			err = t.hosts[i].Release(ctx)
		}
		return err
	}), t.programs.awaitStragglers(ctx))
}

// readFabric comes before the reports, which heal the faults.
func (t *Trial) readFabric(ctx context.Context) (err error) {
	if switched, ok := t.lab.(lab.Switched); ok {
		t.run.Fabric, err = switched.ReadFabric(ctx)
	}
	return err
}

// ExpectsRegression reports whether a case passes only if its comparison fails.
func ExpectsRegression(c *plan.Case) bool {
	return c.Compare != nil && slices.Contains(c.ExpectFailure, msgr.CauseRegression)
}

// ForOneRun is the case without the expectation that only all its runs can meet.
func ForOneRun(c *plan.Case) *plan.Case {
	if !ExpectsRegression(c) {
		return c
	}
	one := *c
	one.ExpectFailure = nil
	return &one
}
