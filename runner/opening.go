package runner

import (
	"context"
	"errors"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/draft"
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
	run := draft.Run(t.seed, result.Pass)
	t.lost[0] = failuref(msgr.CauseAgentLost, "%v", opening) // it names the host
	t.judge(&run)
	return run
}
