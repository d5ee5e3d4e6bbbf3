package explore

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// explorer runs schedules of one case.
type explorer struct {
	plan    *plan.Plan
	c       *plan.Case
	options *Options
}

// audit is a trial that has its credits counted after every step.
type audit struct {
	*evidence.Run
	trial  *trial.Trial
	hosts  []lab.Host
	byHost [][]layout.Flow // the connections with an end there
	breach *result.Failure // its Ends are attached later
	at     layout.Flow

	schedule schedule
	course
	notes    int // that have been sent
	breakErr error
}

// course is what a run went through.
type course struct {
	steps int
	broke breakCount
}

// run returns a schedule's failure, if it has one, and its course.
func (e *explorer) run(ctx context.Context, s schedule) (failure *result.Failure, _ course, err error) {
	defer func() {
		// The code under test runs in this goroutine, and its author needs the schedule.
		if cause := recover(); cause != nil {
			failure, err = verdict.Failuref(msgr.CauseAgentLost, "An agent panicked: %v\n%s", cause, debug.Stack()), nil
		}
	}()
	a := &audit{schedule: s}
	l, err := lab.Open(ctx, e.plan, lab.Options{
		Wrapper: e.options.Wrapper, Trace: e.options.Trace != nil,
		Schedule: lab.Schedule{Jitter: s.jitter, MaxPause: s.pause, AfterStep: a.afterStep, LosesNote: a.losesNote},
	})
	if err != nil {
		return nil, a.course, err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	hosts, err := l.Hosts(ctx, s.seed)
	if err != nil {
		return nil, a.course, err
	}
	a.trial = trial.New(l, e.plan, s.cut(e.c), hosts, s.seed, trial.Hooks{Trace: e.options.Trace, Interrupt: func() *result.Failure { return a.breach }})
	a.Run, a.hosts, a.byHost = a.trial.Evidence(), hosts, make([][]layout.Flow, len(hosts))
	for _, f := range slices.Concat(a.Connections...) {
		a.byHost[f.From.Host], a.byHost[f.To.Host] = append(a.byHost[f.From.Host], f), append(a.byHost[f.To.Host], f)
	}
	failure, err = a.outcome(ctx)
	return failure, a.course, errors.Join(err, a.breakErr)
}

// outcome takes reports only from a run that went wrong: they cost more than a short run.
func (a *audit) outcome(ctx context.Context) (*result.Failure, error) {
	err := a.trial.SetUp(ctx)
	if err == nil {
		err = a.trial.Watch(ctx)
	}
	restless := slices.IndexFunc(a.Idle, func(posts int64) bool { return posts > 0 })
	if err == nil && (a.Idle == nil || restless >= 0 || a.breach != nil || a.Last.Troubled()) {
		err = a.trial.Gather(ctx)
	}
	if lost := a.FirstLoss(); lost != nil || err != nil {
		if lost != nil {
			err = ctx.Err()
		}
		return lost, err
	}
	if a.breach != nil {
		verdict.AttachEnds(a.Run, a.breach, a.at)
		return a.breach, nil
	}
	if a.Reports[0] == nil {
		return nil, nil
	}
	failure := verdict.Cause(a.Run)
	if failure == nil && restless >= 0 {
		failure = verdict.Failuref(msgr.CauseAssertion, "The traffic %q does not fall silent: idle_sends is %d.", a.Case.Traffic[restless].Name, a.Idle[restless])
		verdict.AttachEnds(a.Run, failure, a.Connections[restless][0])
	}
	if failure != nil {
		failure.AtNS = int64(a.Ended)
	}
	return failure, nil
}

func (a *audit) afterStep(stepped int) {
	a.steps++
	for _, f := range a.byHost[stepped] {
		from, to := a.ledger(f.From), a.ledger(f.To)
		if !a.conserves(f, &from, &to) || !a.conserves(f.Reversed(), &to, &from) {
			return
		}
	}
	a.breakDue()
}

func (a *audit) ledger(e layout.EndRef) msgr.Ledger {
	return a.agent(e.Host).Ledger(e.Part, e.Connection)
}

// conserves freezes every host if it is false, so that the last events lead up to the breach.
func (a *audit) conserves(f layout.Flow, sender, receiver *msgr.Ledger) bool {
	missing := messenger.MissingCredits(sender, receiver)
	if missing == 0 {
		return true
	}
	cause := msgr.CauseNoCredit
	if missing < 0 {
		cause = msgr.CauseAssertion
	}
	a.at, a.breach = f, &result.Failure{Cause: cause, AtNS: int64(a.trial.Elapsed()), Message: fmt.Sprintf(
		"%s → %s does not conserve its window of %d: the sender holds %d and the receiver owes %d. %s",
		a.EndName(f.From), a.EndName(f.To), receiver.Credits.Window, sender.Credits.Held, receiver.Credits.Owed, diagnose.Imbalance(missing))}
	for _, h := range a.hosts {
		_ = h.Stop(context.Background()) // Gather stops them again, and reports any error
	}
	return false
}
