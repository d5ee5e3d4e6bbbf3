// Package draft builds the empty result that a run fills in, with the settings of each case.
package draft

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/internal/version"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Result is the result of a plan before any case has run: all are interrupted.
func Result(p *plan.Plan) *result.Result {
	res := &result.Result{
		FormatVersion: result.FormatVersion, Status: result.Interrupted, Started: time.Now().UTC().Truncate(time.Second),
		Version: version.Module(), Origin: Origin(p),
		Lab: result.Lab{Kind: string(p.Lab.Kind), Name: p.Lab.Name, Simulated: p.Lab.Kind == plan.LabSim},
	}
	for i := range p.Cases {
		c := &p.Cases[i]
		status := result.Interrupted
		if !c.Enabled {
			status = result.Skipped
		}
		res.Cases = append(res.Cases, result.Case{
			Scenario: c.Scenario, Name: c.Name, Matrix: c.Matrix, Description: c.Description, Tags: c.Tags,
			Run: Run(0, status), Runs: []result.Run{},
			Settings: caseSettings(p, c),
		})
	}
	res.Checks = verdict.Checks(p, res.Cases)
	return res
}

// Run is a run with no figures yet.
func Run(seed uint64, status result.Status) result.Run {
	return result.Run{Seed: seed, Status: status, Figures: result.Figures{
		Traffic: map[string]*result.Traffic{}, Program: map[string]*result.Program{},
		Hosts: map[string]*result.Host{}, Faults: []result.Fault{},
	}}
}
