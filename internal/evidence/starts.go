package evidence

import (
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/msgr"
)

// AwaitsCue reports whether one of the case's traffics has an after, and has not been told that its turn has come.
func (r *Run) AwaitsCue(traffic int) bool {
	return len(r.Case.Traffic[traffic].After) > 0 && !r.Cued[traffic]
}

// AwaitedByTraffic lists the traffics in a traffic's after that have not finished, and the
// programs that are neither ready nor over.
func (r *Run) AwaitedByTraffic(traffic int, s Samples) (names []string) {
	after := r.Case.Traffic[traffic].After
	for i := range r.Case.Traffic {
		name := r.Case.Traffic[i].Name
		if slices.Contains(after, name) && slices.ContainsFunc(r.Flows[i], func(f layout.Flow) bool { return !r.Over(f, s) }) {
			names = append(names, name)
		}
	}
	return append(names, r.unready(after, s)...)
}

// MeasuredFrom is when the measured time of some flows begins, from the start of the
// run. It is Never for flows that were never given a time to start.
func (r *Run) MeasuredFrom(flows ...layout.Flow) time.Duration {
	from := msgr.Never
	for _, f := range flows {
		from = min(from, r.Reports[f.From.Host].Traffic[f.From.Part].MeasuredFrom)
	}
	return from
}
