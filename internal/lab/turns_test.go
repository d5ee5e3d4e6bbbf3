package lab

import (
	"net/netip"
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/plan"
)

func turnsOf(p *plan.Plan, s site) (turns []int) {
	for _, setup := range slices.Concat(newRealLab(p, Options{}, s).setups...) {
		turns = append(turns, setup.Turn)
	}
	return turns
}

func TestTurnsAreCountedByWhereACommandLeads(t *testing.T) {
	p := new(plan.Plan)
	for _, pod := range []string{"one", "two", "one"} {
		p.Hosts = append(p.Hosts, plan.Host{Launch: plan.Launch{Command: []string{"enter", pod, "rdmactl", "agent"}}})
	}
	plan.SetRails(&p.Hosts[0], 2)
	if turns := turnsOf(p, newShellSite("", p, nil, nil, slices.Repeat([]shell{localShell}, 3))); !slices.Equal(turns, []int{0, 1, 0, 2}) {
		t.Errorf("the turns are %v", turns)
	}
}

func TestEachSubnetHasTurnsOfItsOwn(t *testing.T) {
	p := new(plan.Plan)
	for _, subnet := range []string{"192.0.2.0/25", "192.0.2.128/25", "192.0.2.0/25", "192.0.2.128/25", "192.0.2.0/24"} {
		var h plan.Host
		h.Placement.Subnet = netip.MustParsePrefix(subnet)
		p.Hosts = append(p.Hosts, h)
	}
	if turns := turnsOf(p, new(localSite)); !slices.Equal(turns, []int{0, 0, 1, 1, 4}) {
		t.Errorf("the turns are %v", turns)
	}
}
