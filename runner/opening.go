package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/rdmactl/rdmactl/internal/agent/control"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// endsLab reports whether an error of a lab's Hosts ends all runs. An agent that
// had answered and was then lost fails only one, as it would in any later phase.
func endsLab(opening error) bool { return opening != nil && !errors.Is(opening, control.ErrLost) }

// runAfter makes the run, unless an agent was lost while it was being opened.
func (t *trial) runAfter(ctx context.Context, opening error) result.Run {
	if opening == nil {
		return t.run(ctx)
	}
	run := newRun(t.seed, result.Pass)
	t.lost[0] = failuref(msgr.CauseAgentLost, "%v", opening) // it names the host
	t.judge(&run)
	return run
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
