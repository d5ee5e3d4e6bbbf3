// Package runner is the front of the controller: what the commands do, for a Go program.
// It takes a plan through its phases on a lab, watches every flow for stalls, and turns
// the hosts' reports into a result. Package result has the result's types, and package
// rdmatest wraps all this for Ginkgo.
//
// The code behind it, under internal/:
//
//	apply     runs every case of a plan, with its repeats and comparisons
//	trial     takes one run through its phases, and notices a stall
//	evidence  what a trial has learnt
//	figures   turns that into figures
//	verdict   decides whether it passed, and which cause to name
//	diagnose  explains a stall from the ledgers of a flow's two ends
//	explore   tries many schedules on the simulator
//	doctor    checks a lab
//	lab       starts the agents; guest boots the virtual machine of the vm lab
//	report    every output format
package runner

import (
	"context"
	"io"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/internal/explore"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

type (
	// Options tune Apply. The zero value is usable.
	Options = apply.Options
	// Progress is how far Apply has come.
	Progress = apply.Progress
	// ExploreOptions tune Explore.
	ExploreOptions = explore.Options
	// Exploration is what the schedules of one case showed.
	Exploration = explore.Exploration
)

// Load is spec.Load.
func Load(o spec.Options) (*spec.Plan, error) { return spec.Load(o) }

// LockedBytes is the memory that a case pins on each of the plan's hosts.
func LockedBytes(plan *spec.Plan, c *spec.Case) []int64 { return layout.LockedBytes(plan, c) }

// Apply runs a plan's cases one after another, except that those which are
// compared take turns. Whatever goes wrong is in the result.
// When ctx ends, the finished cases are kept and the lab is shut down.
func Apply(ctx context.Context, plan *spec.Plan, o Options) *result.Result {
	return apply.Run(ctx, plan, o)
}

// Explore runs each enabled case on the simulator under many schedules, which
// vary delivery times, completion batches and short pauses of the hosts. Beyond
// what fails any run, a schedule fails if credits are not conserved after every
// step, if a policy that promises no RNR meets one, or if the traffic does not
// fall silent. Assertions are about undisturbed runs, and are not evaluated.
//
// Schedules run in parallel, and the outcome does not depend on that.
//
// On any other lab a schedule disturbs the case's observed programs: it pauses them
// where races need it, and shortens their polls. Those run one after another.
//
// With an error come the cases that were finished.
func Explore(ctx context.Context, plan *spec.Plan, o ExploreOptions) ([]Exploration, error) {
	return explore.Run(ctx, plan, o)
}

// Destroy removes the processes, containers, Slurm jobs and Soft-RoCE devices that
// this user's crashed runs from this machine have left, and writes a line for each.
// It leaves alone a run that is still going, and whatever no run made.
// If labName is not empty, it takes only the runs on that lab.
func Destroy(ctx context.Context, labName string, out io.Writer) error {
	return lab.Destroy(ctx, labName, out)
}
