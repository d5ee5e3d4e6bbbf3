package verdict

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

func failedFault(r *evidence.Run) *result.Failure {
	for i, ref := range r.Faults {
		if record := r.FaultRecord(ref); record.Error != "" {
			return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s failed: %s.", r.Case.Faults[i].Kind, r.Name(ref.Host), record.Error)
		}
	}
	return nil
}

func unfiredFault(r *evidence.Run) *result.Failure {
	for i, ref := range r.Faults {
		f := &r.Case.Faults[i]
		if r.FaultRecord(ref).Fired > 0 {
			continue
		}
		due := "at " + quantity.FormatDuration(f.At)
		if f.AfterMessages > 0 {
			due = fmt.Sprintf("after %d messages", f.AfterMessages)
		}
		return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s never fired: it was due %s, and the case ended before that.", f.Kind, r.Name(ref.Host), due)
	}
	return nil
}

// lateFault finds a fault that first fired once the traffic was over, and before
// the controller knew it. Whatever it then did is beside the point.
func lateFault(r *evidence.Run) *result.Failure {
	if !r.Finished || len(r.Programs) > 0 {
		return nil
	}
	var over time.Duration
	for _, s := range r.AtEnd {
		over = max(over, s.LastMoved)
	}
	for i, ref := range r.Faults {
		if spans := r.FaultRecord(ref).Spans; len(spans) > 0 && spans[0].From > over {
			return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s came too late: it fired after %s, and the traffic was over after %s.",
				r.Case.Faults[i].Kind, r.Name(ref.Host), quantity.FormatDuration(spans[0].From), quantity.FormatDuration(over))
		}
	}
	return nil
}
