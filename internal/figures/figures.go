// Package figures turns the evidence of a run into the figures of a result, and
// those of several runs into their medians.
package figures

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// SetupModel gives the time that a connection manager would take, on a lab that does not run it.
type SetupModel func(msgr.Manager) (d time.Duration, modelled bool)

// Fill puts the figures of a run that began into maps that are empty.
func Fill(run *result.Figures, r *evidence.Run, model SetupModel) (err error) {
	for i := range r.Jobs {
		run.Hosts[r.Name(i)] = hostFigures(r, i)
	}
	for i, ref := range r.Faults {
		record := r.FaultRecord(ref)
		f := result.Fault{Kind: string(r.Case.Faults[i].Kind), Host: r.Name(ref.Host), Rail: r.Case.Faults[i].Rail, Fired: record.Fired, Spans: []result.Span{}}
		if on := &r.Case.Faults[i]; fault.OnFabric(&on.Fault) {
			f.Host, f.Link, f.Switch = "", on.Link, on.Switch
		}
		if record.Recovery != nil {
			f.RecoveryNS = new(int64(*record.Recovery))
		}
		for _, span := range record.Spans {
			f.Spans = append(f.Spans, result.Span{FromNS: int64(span.From), ToNS: int64(span.To)})
		}
		run.Faults = append(run.Faults, f)
	}
	run.Fabric = fabricFigures(r)
	peers := peersOfPrograms(r)
	for i := range r.Programs {
		figures := programFigures(r, &r.Programs[i])
		if run.Program[r.Programs[i].Name] = figures; figures != nil {
			figures.Verbs = verbsFigures(r, i, peers)
		}
	}
	for i := range r.Case.Traffic {
		if run.Traffic[r.Case.Traffic[i].Name], err = trafficFigures(r, i, model); err != nil {
			return err
		}
	}
	addHostRates(run, r)
	return nil
}
