package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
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
	collecting = phase{"collecting files", 30 * time.Minute}
	releasing  = phase{"releasing", 2 * time.Minute}
)

// crew is a run's agents. It makes each call to them all, and notes those that are lost.
type crew struct {
	lab   lab.Lab
	hosts []lab.Host
	run   *evidence.Run

	trace   io.Writer // or nil
	traceMu sync.Mutex
}

// each makes a call to every agent that lives. One that is lost on the way is
// noted, and is an error too.
func (c *crew) each(ctx context.Context, p phase, call func(ctx context.Context, host int) error) error {
	callCtx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return lab.HostErrors(c.run.Plan, c.lab.Each(func(i int) error {
		if c.run.Lost[i] != nil {
			return nil
		}
		err := call(callCtx, i)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			if err = fmt.Errorf("%s took more than %v", p.name, p.timeout); p != connecting {
				err = fmt.Errorf("%w: %w", control.ErrLost, err)
			}
		}
		if errors.Is(err, control.ErrLost) {
			message := fmt.Sprintf("%s, while %s: %v.", c.run.Name(i), p.name, err) + c.unhealedFaults(i, p)
			if words := c.lab.Discard(i); words != "" {
				message += " It printed:\n" + words
			}
			c.run.Lost[i] = &result.Failure{Cause: msgr.CauseAgentLost, Message: message}
		}
		return err
	}))
}

func (c *crew) collectTrace(ctx context.Context) error {
	if c.trace == nil {
		return nil
	}
	unwritable := false
	err := c.each(ctx, sampling, func(ctx context.Context, i int) error {
		lines, err := c.hosts[i].Trace(ctx)
		if err != nil {
			return err
		}
		c.traceMu.Lock()
		defer c.traceMu.Unlock()
		if _, err := c.trace.Write(lines); err != nil {
			unwritable = true
			return fmt.Errorf("writing the trace: %w", err)
		}
		return nil
	})
	if unwritable {
		c.trace = nil // the run ends with this error, and needs it only once
	}
	return err
}

// unhealedFaults names the command faults that an agent, lost in a phase, may have left in force.
func (c *crew) unhealedFaults(host int, lostWhile phase) (account string) {
	if lostWhile == checking || lostWhile == preparing || lostWhile == connecting {
		return ""
	}
	for i := range c.run.Case.Faults {
		if f := &c.run.Case.Faults[i]; f.Host == host && len(f.Stop) > 0 {
			account += fmt.Sprintf(" The fault %q may still be in force there, if its stop, %q, could not be run.", f.Start, f.Stop)
		}
	}
	return account
}
