package trial

import (
	"context"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/verdict"
)

// inspector reads the ledgers of observed programs while one of them is quiet. Quiet
// alone is no stall. It takes two inspections in a row that each show a reason.
type inspector struct {
	*crew
	last      time.Duration // on the lab's clock
	suspected bool
}

// keptInspections reach back over half of stall_after, for the devices' counters.
const keptInspections = 3

func (in *inspector) observes() bool {
	return slices.ContainsFunc(in.run.Programs, func(p evidence.Program) bool { return p.Observe && p.Launched })
}

// check follows the watchdog's, and may find a stall.
func (in *inspector) check(ctx context.Context) error {
	r, stallAfter := in.run, in.run.Case.StallAfter
	if !slices.ContainsFunc(r.Programs, func(p evidence.Program) bool { return p.Observe && p.Quiet >= stallAfter/3 }) {
		r.Inspections, in.suspected = nil, false
		return nil
	}
	if len(r.Inspections) > 0 && in.lab.Now()-in.last < stallAfter/4 {
		return nil
	}
	if err := in.inspect(ctx); err != nil {
		return err
	}
	if in.suspected {
		r.ObservedStall = verdict.ObservedStall(r, stallAfter)
	}
	in.suspected = verdict.ObservedStall(r, stallAfter/2) != nil
	return nil
}

// inspect adds an inspection to the evidence.
func (in *inspector) inspect(ctx context.Context) error {
	r := in.run
	taken := make([]control.Inspection, len(in.hosts))
	err := in.each(ctx, sampling, func(ctx context.Context, host int) (err error) {
		if slices.ContainsFunc(r.Programs, func(p evidence.Program) bool { return p.Observe && p.Host == host }) {
			taken[host], err = in.hosts[host].Inspect(ctx)
		}
		return err
	})
	r.Inspections, in.last = append(r.Inspections[max(0, len(r.Inspections)+1-keptInspections):], taken), in.lab.Now()
	return err
}
