package evidence

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Casualty is a flow that failed or stalled in a case that keeps going.
type Casualty struct {
	layout.Flow
	// Failure is the diagnosis of that moment, which the ledgers at the end would no longer give.
	Failure *result.Failure
	Resumed time.Duration // from the start; 0 while it has not
}

// Over reports whether the case need not wait for a flow.
func (r *Run) Over(f layout.Flow, s Samples) bool { return r.GivenUp[f] || s.Finished(f) }
