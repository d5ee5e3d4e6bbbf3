// Package draft makes the parts of a result that are known before anything runs.
package draft

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/version"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// Result is the result of a plan before any case has run: all are interrupted.
func Result(plan *spec.Plan) *result.Result {
	res := &result.Result{
		FormatVersion: result.FormatVersion, Status: result.Interrupted, Started: time.Now().UTC().Truncate(time.Second),
		Version: version.Module(),
		Lab:     result.Lab{Kind: string(plan.Lab.Kind), Name: plan.Lab.Name, Simulated: plan.Lab.Kind == spec.LabSim},
	}
	for i := range plan.Cases {
		c := &plan.Cases[i]
		status := result.Interrupted
		if !c.Enabled {
			status = result.Skipped
		}
		res.Cases = append(res.Cases, result.Case{
			Scenario: c.Scenario, Name: c.Name, Matrix: c.Matrix, Run: Run(0, status), Runs: []result.Run{},
			Settings: caseSettings(plan, c),
		})
	}
	return res
}

// Run is a run with no figures yet.
func Run(seed uint64, status result.Status) result.Run {
	return result.Run{Seed: seed, Status: status, Figures: result.Figures{
		Traffic: map[string]*result.Traffic{}, Program: map[string]*result.Program{},
		Hosts: map[string]*result.Host{}, Faults: []result.Fault{},
	}}
}
