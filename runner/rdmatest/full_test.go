//go:build full

package rdmatest

import (
	"testing"

	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/spec"
)

func TestFullCreditSurvivesExploredSchedules(t *testing.T) {
	const wanted = 100_000
	plan, err := runner.Load(spec.Options{Paths: []string{"policy.hcl"}, Vars: []spec.Var{{Assignment: "policy=credit"}, {Assignment: "uses_window=true"}}})
	if err != nil {
		t.Fatal(err)
	}
	explored, err := runner.Explore(t.Context(), plan, runner.ExploreOptions{Seed: 1, Schedules: wanted/len(plan.Cases) + 1})
	if err != nil {
		t.Fatal(err)
	}
	passed := 0
	for _, x := range explored {
		passed += x.Passed
	}
	if err := Explorations(explored).Err(); err != nil || passed < wanted {
		t.Fatalf("%d schedules passed: %v", passed, err)
	}
	t.Logf("%d schedules passed", passed)
}
