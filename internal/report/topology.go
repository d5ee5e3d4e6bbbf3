package report

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// planTopology prints the tiers and the links, and what the lab makes of them.
func (p Printer) planTopology(whole *plan.Plan) {
	g := plan.Topology(whole)
	if g == nil {
		return
	}
	p.printf("\nTopology\n")
	for i, tier := range g.Summary() {
		var names []string
		for _, node := range tier.Switches {
			names = append(names, g.Nodes[node])
		}
		if p.printf("  tier %d: %s", i+1, list(names)); tier.Oversubscription > 0 {
			p.printf("; oversubscription %.3g:1", tier.Oversubscription)
		}
		p.printf("\n")
	}
	blockOf := func(c topology.Cable) string {
		instance, _ := plan.SplitKey(c.Name)
		block, _ := plan.SplitKey(instance)
		return block
	}
	alike := func(a, b topology.Cable) bool { // the instances of a for_each may differ
		return blockOf(a) == blockOf(b) && a.Bandwidth == b.Bandwidth && a.Latency == b.Latency
	}
	for rest := g.Cables; len(rest) > 0; {
		first := rest[0]
		var ends []string
		for ; len(rest) > 0 && alike(rest[0], first); rest = rest[1:] {
			ends = append(ends, fmt.Sprintf("%s ↔ %s", g.Nodes[rest[0].From], g.Nodes[rest[0].To]))
		}
		p.printf("  link %q: %s\n    %s: %s\n", blockOf(first), line(setting.Link.Show(&first)), quantity.FormatCount(len(ends), "cable"), list(ends))
	}
	switch whole.Lab.Kind {
	case plan.LabSim:
	case plan.LabVM:
		p.printf("  %s\n", plan.GuestFabricNote)
	default:
		p.printf("  On this lab the topology only describes the cabling. rdmactl neither sets up nor measures the switches.\n")
	}
}
