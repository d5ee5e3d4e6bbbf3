package lab

import (
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/plan"
)

func TestTurnsAreCountedByWhereACommandLeads(t *testing.T) {
	p := new(plan.Plan)
	for _, pod := range []string{"one", "two", "one"} {
		p.Hosts = append(p.Hosts, plan.Host{Launch: plan.Launch{Command: []string{"enter", pod, "rdmactl", "agent"}}})
	}
	if s := newShellSite("", p, nil, nil, slices.Repeat([]shell{localShell}, 3)); !slices.Equal(s.turns, []int{0, 0, 1}) {
		t.Errorf("the turns are %v", s.turns)
	}
}
