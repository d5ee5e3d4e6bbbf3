package host

import (
	"context"
	"slices"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/traffic"
)

func (h *host) Testify(_ context.Context, ends []control.End) (t control.Testimony, err error) {
	r, err := h.current()
	if err != nil {
		return t, err
	}
	t.Ends = make([]traffic.EndReport, len(ends))
	for p, d := range r.running() {
		d.do(func() {
			for i, end := range ends {
				if slices.Contains(r.pollers[p].parts, end.Part) {
					t.Ends[i] = r.traffic[end.Part].Testify(end.Connection, h.platform.now())
				}
			}
		})
	}
	t.Counters, err = h.counterChanges(r)
	return t, err
}

// troubles are those of one of the job's traffics. A case that ends at the first needs no other.
func (r *caseRun) troubles(part int) (all []control.Trouble) {
	var found []messenger.Trouble
	if endpoint := r.traffic[part].Endpoint; r.job.KeepGoing {
		found = endpoint.Troubles()
	} else if first := endpoint.Trouble(); first != nil {
		found = append(found, *first)
	}
	for _, trouble := range found {
		trouble.At -= r.start
		all = append(all, control.Trouble{Trouble: trouble, Traffic: part})
	}
	return all
}
