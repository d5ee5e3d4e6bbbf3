package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// A phase is one call to every host. An agent that dies or freezes is noticed by
// its heartbeat, so these deadlines only have to catch one that is stuck in a call.
type phase struct {
	name    string
	timeout time.Duration
}

var (
	checking   = phase{"checking", 30 * time.Second}
	shipping   = phase{"shipping files", 30 * time.Minute}
	preparing  = phase{"allocating", 5 * time.Minute}
	connecting = phase{"connecting", 2 * time.Minute}
	starting   = phase{"starting", 30 * time.Second}
	sampling   = phase{"running", 30 * time.Second}
	stopping   = phase{"stopping", 30 * time.Second}
	reporting  = phase{"reporting", 2 * time.Minute}
	releasing  = phase{"releasing", 2 * time.Minute}
)

// trial is one run of a case.
type trial struct {
	*layout
	lab   lab.Lab
	plan  *spec.Plan
	c     *spec.Case
	hosts []lab.Host
	seed  uint64

	trace   io.Writer
	traceMu sync.Mutex
	// interrupt, if set, can end the traffic with a failure of its own.
	interrupt func() *result.Failure

	// progress, if set, is told of each sample: the time since the start, and the
	// messages and measured bytes that have been delivered.
	progress func(elapsed time.Duration, messages, bytes int64)

	programs  []program
	lost      []*result.Failure // by host; nil while its agent lives
	connected [][]control.Connected
	start     time.Duration // on the lab's clock
	observed  observation
	reports   []*control.Report // nil where the agent was lost
}

func newTrial(l lab.Lab, plan *spec.Plan, c *spec.Case, hosts []lab.Host, seed uint64) *trial {
	n := len(hosts)
	t := &trial{
		layout: newLayout(plan, c), lab: l, plan: plan, c: c, hosts: hosts, seed: seed,
		lost: make([]*result.Failure, n), connected: make([][]control.Connected, n), reports: make([]*control.Report, n),
	}
	run := rand.Uint64() // not from the seed: two runs with one seed must not accept each other
	for i := range t.jobs {
		t.jobs[i].Run, t.jobs[i].Seed = run, seed
	}
	return t
}

func (t *trial) run(ctx context.Context) result.Run {
	run := draft.Run(t.seed, result.Pass)
	err := t.setUp(ctx)
	// Even an interrupted run stops every end before any is destroyed.
	regardless := context.WithoutCancel(ctx)
	if err == nil {
		err = t.watch(ctx)
		err = errors.Join(err, t.gather(regardless))
		err = errors.Join(err, t.fillFigures(&run))
	}
	interrupted := ctx.Err() != nil
	releaseErr := t.each(regardless, releasing, func(ctx context.Context, i int) error { return t.hosts[i].Release(ctx) })
	err = errors.Join(err, releaseErr, t.collectTrace(regardless))

	switch {
	case interrupted:
		run.Status = result.Interrupted
	case err != nil && !t.anyLost():
		run.Status, run.Error = result.Error, err.Error()
	default:
		t.judge(&run)
	}
	return run
}

// each makes a call to every agent that lives. One that is lost on the way is
// noted, and is an error too.
func (t *trial) each(ctx context.Context, p phase, call func(ctx context.Context, host int) error) error {
	callCtx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return lab.HostErrors(t.plan, t.lab.Each(func(i int) error {
		if t.lost[i] != nil {
			return nil
		}
		err := call(callCtx, i)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			if err = fmt.Errorf("%s took more than %v", p.name, p.timeout); p != connecting {
				err = fmt.Errorf("%w: %w", control.ErrLost, err)
			}
		}
		if errors.Is(err, control.ErrLost) {
			message := fmt.Sprintf("%s, while %s: %v.", t.plan.Hosts[i].Name, p.name, err) + t.unhealedFaults(i, p)
			if words := t.lab.Discard(i); words != "" {
				message += " It printed:\n" + words
			}
			t.lost[i] = &result.Failure{Cause: msgr.CauseAgentLost, Message: message}
		}
		return err
	}))
}

func (t *trial) anyLost() bool { return firstFailure(t.lost...) != nil }

func (t *trial) setUp(ctx context.Context) error {
	if err := errors.Join(t.route(t.plan, t.hosts), t.bindPrograms()); err != nil {
		return err
	}
	if err := errors.Join(t.checkFiles(), t.checkHosts(ctx)); err != nil {
		return err
	}
	offers := make([]control.Offers, len(t.hosts))
	err := t.each(ctx, preparing, func(ctx context.Context, i int) (err error) {
		offers[i], err = t.hosts[i].Prepare(ctx, t.jobs[i])
		return err
	})
	if err == nil {
		err = t.shipFiles(ctx)
	}
	if err == nil {
		err = t.connect(ctx, offers)
	}
	if err == nil {
		err = t.each(ctx, starting, func(ctx context.Context, i int) error { return t.hosts[i].Arm(ctx) })
	}
	if err == nil {
		err = t.startTogether(ctx)
	}
	return err
}

// connect hands each end its peer's offer.
func (t *trial) connect(ctx context.Context, offers []control.Offers) error {
	peers := make([]control.Offers, len(t.hosts))
	for i, job := range t.jobs {
		for _, traffic := range job.Traffic {
			peers[i] = append(peers[i], make([]connect.Offer, len(traffic.Connections)))
		}
	}
	at := func(all []control.Offers, e endRef) *connect.Offer { return &all[e.host][e.traffic][e.connection] }
	for _, connections := range t.connections {
		for _, f := range connections {
			*at(peers, f.from), *at(peers, f.to) = *at(offers, f.to), *at(offers, f.from)
		}
	}
	// Once one host has failed, the others would wait for it in vain.
	abandoned, abandon := context.WithCancel(context.Background())
	defer abandon()
	return t.each(ctx, connecting, func(ctx context.Context, i int) (err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(abandoned, cancel)()
		t.connected[i], err = t.hosts[i].Connect(ctx, peers[i])
		if errors.Is(err, context.Canceled) && abandoned.Err() != nil {
			return nil
		} else if err != nil {
			abandon()
		}
		return err
	})
}

// startTogether has all hosts begin at one instant. It reads each one's clock a
// few times, and trusts the reading with the shortest round trip. That serves
// only to line them up: no figure depends on it.
func (t *trial) startTogether(ctx context.Context) error {
	const readings = 3
	ahead := make([]time.Duration, len(t.hosts))
	t.observed.first = make([]control.Sample, len(t.hosts))
	began := t.lab.Now()
	err := t.each(ctx, starting, func(ctx context.Context, i int) (err error) {
		best := msgr.Never
		for n := 0; n < readings && best > 0; n++ {
			asked := t.lab.Now()
			sample, err := t.hosts[i].Sample(ctx)
			if err != nil {
				return err
			}
			if trip := t.lab.Now() - asked; trip < best {
				best, ahead[i] = trip, sample.Clock-asked-trip/2
			}
			t.observed.first[i] = sample
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The readings took several round trips, and Start has to make only half of one.
	t.start = t.lab.Now() + (t.lab.Now() - began)
	return t.each(ctx, starting, func(ctx context.Context, i int) error { return t.hosts[i].Start(ctx, t.start+ahead[i]) })
}

// gather freezes every host, and only then takes the ledgers.
func (t *trial) gather(ctx context.Context) error {
	stopErr := t.each(ctx, stopping, func(ctx context.Context, i int) error { return t.hosts[i].Stop(ctx) })
	return errors.Join(stopErr, t.endPrograms(ctx), t.each(ctx, reporting, func(ctx context.Context, i int) error {
		report, err := t.hosts[i].Report(ctx)
		if err == nil {
			t.reports[i] = &report
		}
		return err
	}))
}

func (t *trial) collectTrace(ctx context.Context) error {
	if t.trace == nil {
		return nil
	}
	return t.each(ctx, sampling, func(ctx context.Context, i int) error {
		lines, err := t.hosts[i].Trace(ctx)
		if err != nil {
			return err
		}
		t.traceMu.Lock()
		defer t.traceMu.Unlock()
		if _, err := t.trace.Write(lines); err != nil {
			return fmt.Errorf("writing the trace: %w", err)
		}
		return nil
	})
}

// unhealedFaults names the command faults that an agent, lost in a phase, may have left in force.
func (t *trial) unhealedFaults(host int, lostWhile phase) (account string) {
	if lostWhile == checking || lostWhile == preparing || lostWhile == connecting {
		return ""
	}
	for i := range t.c.Faults {
		if f := &t.c.Faults[i]; f.Host == host && len(f.Stop) > 0 {
			account += fmt.Sprintf(" The fault %q may still be in force there, if its stop, %q, could not be run.", f.Start, f.Stop)
		}
	}
	return account
}
