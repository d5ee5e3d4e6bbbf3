// Package evidence holds what the controller learnt in a run. Package trial gathers it,
// and packages figures and verdict draw their conclusions from it alone.
package evidence

import (
	"cmp"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Run is all that the controller learnt in one run of a case.
type Run struct {
	*layout.Layout
	Devices   [][]verbs.Info        // by host, then by rail
	Connected [][]control.Connected // by host, then by its job's traffic
	Lost      []*result.Failure     // by host; nil while its agent lives
	Reports   []*control.Report     // by host; nil where the agent was lost
	Programs  []Program
	Fabric    *network.Report // nil unless the lab built a topology

	// What was seen while the traffic ran.
	First   Samples       // from before the start
	Last    Samples       // the latest
	AtEnd   Samples       // when the traffic finished or failed
	Ended   time.Duration // that moment, from the start
	History History
	Stalled []StalledFlow
	Watched []WatchedFault // by the case's fault
	Cued    []bool         // by the case's traffic: what its after names is done, and its hosts were told
	// Inspections are the latest few, oldest first, each by host. They are made only
	// while an observed program is quiet, and when the run has gone wrong.
	Inspections   [][]control.Inspection
	ObservedStall *result.Failure // that they showed
	Finished      bool
	TimedOut      bool
	Imposed       *result.Failure // by whoever ran the trial
	Idle          []int64         // posts by the case's traffic once it was over; nil unless it all finished

	// Only a case that keeps going has these. Its Stalled are all that ever did.
	Casualties     []Casualty
	MoreCasualties int                  // that were only counted
	GivenUp        map[layout.Flow]bool // at the last sample
}

// StalledFlow is a flow that had work pending and delivered nothing for stall_after.
type StalledFlow struct {
	layout.Flow
	Traffic int // within the case
}

// Program is one of the case's programs in one run.
type Program struct {
	*plan.Program
	Bound    program.Program // with its command and env settled
	Launched bool
	Quiet    time.Duration // since its last sign of life
	Stalled  bool          // by its own account of its progress

	Collected, Uncollected []string // the files that were brought back, and what was not
}

// Finished reports whether the case need not wait for the program.
func (p *Program) Finished(s Samples) bool {
	sample, seen := s[p.Host].Programs[p.Name]
	return sample.Exit != nil || seen && p.Service && (sample.Ready || !program.SaysWhenReady(&p.Bound))
}

// Ledger is a program's last. It is nil unless the program was observed and its host reported.
func (r *Run) Ledger(p *Program) *observe.Snapshot {
	if report := r.Reports[p.Host]; report != nil {
		return report.Ledgers[p.Name]
	}
	return nil
}

// FirstLoss is the failure of the first host whose agent was lost, or nil.
func (r *Run) FirstLoss() *result.Failure { return cmp.Or(r.Lost...) }

// EndReport is the final account of one end of a connection.
func (r *Run) EndReport(e layout.EndRef) *traffic.EndReport {
	return &r.Reports[e.Host].Traffic[e.Part].Ends[e.Connection]
}

// Latest is the last that was heard from a host. It is empty before the start.
func (r *Run) Latest(host int) *control.Sample {
	if report := r.Reports[host]; report != nil {
		return &report.Sample
	}
	if r.Last == nil {
		return new(control.Sample)
	}
	return &r.Last[host]
}

// FaultRecord is what a fault had done when its host was last heard from.
func (r *Run) FaultRecord(ref layout.FaultRef) fault.Record {
	if records := r.Latest(ref.Host).Faults; ref.Index < len(records) {
		return records[ref.Index]
	}
	return fault.Record{}
}

// ProgramAddress is the address of a NIC that leads to the first other host with a program: to
// the same rail there, if it has one.
func (r *Run) ProgramAddress(nic plan.NIC) verbs.Address {
	device := r.Devices[nic.Host][nic.Rail]
	for i := range r.Case.Programs {
		if peer := r.Case.Programs[i].Host; peer != nic.Host {
			if local, _, err := verbs.ChooseRoute(device, r.Devices[peer][nic.Rail%len(r.Devices[peer])]); err == nil {
				return local
			}
		}
	}
	return device.Addresses[0]
}

// HeldPath is what an end's device said that its queue pair holds. What the device left out is 0.
func (r *Run) HeldPath(e layout.EndRef) (held verbs.Path, unreported nic.Attributes) {
	held = r.Connected[e.Host][e.Part].QPs[e.Connection].Path
	if r.Plan.Lab.Kind != plan.LabSim { // a model reports all, whatever its driver would
		unreported = nic.Unreported(&r.Devices[e.Host][e.Rail], &r.Connection(e).Path, &held)
		unreported.Clear(&held)
	}
	return held, unreported
}
