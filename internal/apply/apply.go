// Package apply runs all the cases of a plan, or of a suite of plans, into one result. It
// orders their runs, each of which is a trial, combines repeats and compares cases.
//
//	batch.go              lays out the result, and the runs that fill it
//	groups.go, shard.go   the cases that are judged together, and the shard that gets them
//	dispatch.go, room.go  make the runs, side by side where there is room
//	record.go             puts each run in the result, tells of it and has it saved
//	checks.go             judges the scenarios' checks
//	progress.go           the rate and the time left
//	resume.go, failed.go  go on from an earlier result, or pick what failed in it
//	merge.go              joins several results
package apply

import (
	"context"
	"io"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Options tune Apply. The zero value is usable.
type Options struct {
	// Seed is that of each case's first run. Each repeat adds one.
	Seed uint64
	// Log gets a line for each slow step, such as booting a guest.
	Log io.Writer
	// Trace gets a line for each verbs call of each host.
	Trace io.Writer
	// Wrapper names a device wrapper, as given to agent.RegisterWrapper.
	Wrapper string
	// Rerun gives the command that repeats one run of a case, for its failure.
	Rerun func(caseName string, seed uint64) string
	// CollectIn gives the directory for the files that programs' collect names. It is
	// asked when the first comes. Without it they go to a new temporary directory.
	CollectIn func() (string, error)
	// OnStart is called before the first run, once the lab has proved able to start.
	OnStart func(*result.Result)
	// OnProgress is called up to ten times a second while traffic runs.
	OnProgress func(Progress)
	// OnCase is called as each case ends, with the result so far.
	OnCase func(*result.Result, *result.Case)
}

// Run applies a plan, one run at a time and all on the caller's goroutine. Whatever goes wrong is in the result.
func Run(ctx context.Context, p *plan.Plan, o Options) *result.Result {
	b := newBatch([]*plan.Plan{p}, o.Seed)
	b.layOut()
	return b.Run(ctx, o)
}

// worse is the status of a whole that has parts with these two.
func worse(s, other result.Status) result.Status {
	for _, status := range []result.Status{result.Interrupted, result.Error, result.Fail, result.Pass} {
		if s == status || other == status {
			return status
		}
	}
	return result.Skipped
}

// statusOf is the worst of a result's cases, its checks and its lab.
func statusOf(r *result.Result) result.Status {
	status := result.Skipped
	if r.Error != "" {
		status = result.Error
	}
	for i := range r.Cases {
		status = worse(status, r.Cases[i].Status)
	}
	for _, check := range r.Checks {
		status = worse(status, check.Status)
	}
	return status
}
