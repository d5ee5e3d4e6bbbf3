package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// explorer runs schedules of one case.
type explorer struct {
	plan    *spec.Plan
	c       *spec.Case
	options *ExploreOptions
}

// audit is a trial that has its credits counted after every step.
type audit struct {
	*trial
	byHost [][]flow // the connections with an end there
	steps  int
	breach *result.Failure // its Ends are attached later
	at     flow
}

// run returns a schedule's failure, if it has one, and the steps that it took.
func (e *explorer) run(ctx context.Context, s schedule) (failure *result.Failure, steps int, err error) {
	defer func() {
		// The code under test runs in this goroutine, and its author needs the schedule.
		if cause := recover(); cause != nil {
			failure, err = failuref(msgr.CauseAgentLost, "An agent panicked: %v\n%s", cause, debug.Stack()), nil
		}
	}()
	a := new(audit)
	l, err := lab.Open(ctx, e.plan, lab.Options{
		Wrapper: e.options.Wrapper, Trace: e.options.Trace != nil,
		Schedule: lab.Schedule{Jitter: s.jitter, MaxPause: s.pause, AfterStep: a.afterStep},
	})
	if err != nil {
		return nil, 0, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	hosts, err := l.Hosts(ctx, s.seed)
	if err != nil {
		return nil, 0, err
	}
	a.trial, a.byHost = newTrial(l, e.plan, s.cut(e.c), hosts, s.seed), make([][]flow, len(hosts))
	for _, f := range slices.Concat(a.connections...) {
		a.byHost[f.from.host], a.byHost[f.to.host] = append(a.byHost[f.from.host], f), append(a.byHost[f.to.host], f)
	}
	a.trace, a.interrupt = e.options.Trace, func() *result.Failure { return a.breach }
	failure, err = a.outcome(ctx)
	return failure, a.steps, err
}

// outcome takes reports only from a run that went wrong: they cost more than a short run.
func (a *audit) outcome(ctx context.Context) (*result.Failure, error) {
	err := a.setUp(ctx)
	if err == nil {
		err = a.watch(ctx)
	}
	o := &a.observed
	restless := slices.IndexFunc(o.idle, func(posts int64) bool { return posts > 0 })
	if err == nil && (o.idle == nil || restless >= 0 || a.breach != nil || samples(o.last).troubled()) {
		err = a.gather(ctx)
	}
	if lost := firstFailure(a.lost...); lost != nil || err != nil {
		if lost != nil {
			err = ctx.Err()
		}
		return lost, err
	}
	if a.breach != nil {
		a.attachEnds(a.breach, a.at)
		return a.breach, nil
	}
	if a.reports[0] == nil {
		return nil, nil
	}
	failure := a.trafficFailure()
	if failure == nil && restless >= 0 {
		failure = failuref(msgr.CauseAssertion, "The traffic %q does not fall silent: idle_sends is %d.", a.c.Traffic[restless].Name, o.idle[restless])
		a.attachEnds(failure, a.connections[restless][0])
	}
	if failure != nil {
		failure.AtNS = int64(o.ended)
	}
	return failure, nil
}

func (a *audit) afterStep(host int) {
	a.steps++
	for _, f := range a.byHost[host] {
		from, to := a.ledger(f.from), a.ledger(f.to)
		if !a.conserves(f, &from, &to) || !a.conserves(f.reversed(), &to, &from) {
			return
		}
	}
}

func (a *audit) ledger(e endRef) msgr.Ledger {
	return a.hosts[e.host].Agent.(control.Simulated).Ledger(e.traffic, e.connection)
}

// conserves freezes every host if it is false, so that the last events lead up to the breach.
func (a *audit) conserves(f flow, sender, receiver *msgr.Ledger) bool {
	missing := messenger.MissingCredits(sender, receiver)
	if missing == 0 {
		return true
	}
	cause := msgr.CauseNoCredit
	if missing < 0 {
		cause = msgr.CauseAssertion
	}
	a.at, a.breach = f, &result.Failure{Cause: cause, AtNS: int64(a.lab.Now() - a.start), Message: fmt.Sprintf(
		"%s → %s does not conserve its window of %d: the sender holds %d and the receiver owes %d. %s",
		a.name(f.from.host), a.name(f.to.host), receiver.Credits.Window, sender.Credits.Held, receiver.Credits.Owed, diagnose.Imbalance(missing))}
	for _, h := range a.hosts {
		_ = h.Stop(context.Background()) // gather stops them again, and reports any error
	}
	return false
}
