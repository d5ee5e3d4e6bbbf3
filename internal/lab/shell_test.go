package lab

import (
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestTurnsAreCountedByWhereACommandLeads(t *testing.T) {
	plan := new(spec.Plan)
	for _, pod := range []string{"one", "two", "one"} {
		plan.Hosts = append(plan.Hosts, spec.Host{Launch: spec.Launch{Command: []string{"enter", pod, "rdmactl", "agent"}}})
	}
	if s := newShellSite("", plan, nil, nil, slices.Repeat([]shell{localShell}, 3)); !slices.Equal(s.turns, []int{0, 0, 1}) {
		t.Errorf("the turns are %v", s.turns)
	}
}
