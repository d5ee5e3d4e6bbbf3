package blocks

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// cabling is what the switch and link blocks say.
type cabling struct {
	declared    bool            // the spec has either block
	graph       *topology.Graph // nil unless they are sound
	switchIndex map[string]int  // into the graph's nodes
	routes      map[topology.Routing]*topology.Routes
	switches    int // a running total, for the limit
}

// readTopology builds the graph. Incomplete says that a block may have been refused already.
func (l *loader) readTopology(incomplete bool) {
	links, switches := slices.Collect(l.spec.All("link")), slices.Collect(l.spec.All("switch"))
	if l.declared = len(switches)+len(links) > 0; !l.declared {
		return
	}
	g := &topology.Graph{Hosts: len(l.nics)}
	for node, nic := range l.nics {
		if g.Nodes = append(g.Nodes, l.nicName(node)); nic.Rail == 0 {
			g.FirstNIC = append(g.FirstNIC, node)
		}
	}
	l.switchIndex, l.routes = map[string]int{}, map[topology.Routing]*topology.Routes{}
	for _, d := range switches {
		names := namesIn(d.Value())
		isRail := func(name string) bool { _, found := l.railIndex[name]; return found }
		if _, taken := l.hostGroups[d.Name()]; taken || slices.ContainsFunc(names, isRail) {
			l.Errorf(d.At, "Duplicate name", "There is a host named %q too. A path could not tell them apart.", d.Name())
		}
		for _, name := range names {
			l.switchIndex[name], g.Nodes = len(g.Nodes), append(g.Nodes, name)
		}
	}
	nodes := map[string]int{}
	for node, name := range g.Nodes {
		nodes[name] = node
	}
	for _, d := range links {
		for _, cable := range l.cables[d.Block] {
			cable.From, cable.To = nodes[l.socketNames[cable.From]], nodes[l.socketNames[cable.To]]
			g.Cables = append(g.Cables, cable)
		}
	}
	if l.Failures == 0 && !incomplete && l.checkGraph(g, slices.Concat(links, switches)[0].At) {
		l.graph = g
		plan.SetTopology(&l.plan, g)
	}
}

// checkGraph reports whether the graph is one to run on. A switch with a count of 0 and no
// cable leaves a spec as it is without them.
func (l *loader) checkGraph(g *topology.Graph, at hcl.Range) bool {
	switch {
	case len(g.Nodes) == g.Hosts && len(g.Cables) == 0:
		l.declared = false
	case len(g.Nodes) == g.Hosts:
		l.Errorf(at, "Links with no switch", "A topology needs at least one switch. Without switches and links, every host reaches every other.")
	case g.Hosts == 0:
		l.Errorf(at, "Switches with no host", "A topology needs hosts.")
	default:
		for node, exits := range g.Exits()[:g.Hosts] {
			if len(exits) == 0 && plan.RailCount(&l.plan.Hosts[l.nics[node].Host]) > 1 {
				l.Errorf(at, "The topology is not connected", "No link has a cable for %s. Each rail needs one.", g.Nodes[node])
				return false
			}
		}
		island := g.Island()
		if len(island) == 0 {
			return true
		}
		who := g.Nodes[island[0]]
		if len(island) > 1 {
			who += fmt.Sprintf(", nor to %d more of the hosts and switches", len(island)-1)
		}
		l.Errorf(at, "The topology is not connected", "No links lead from %s to %s.", g.Nodes[0], who)
	}
	return false
}

// flatten parses one value, or lists and maps of them to any depth.
func flatten[T any](v cty.Value, one hcleval.Parser[T]) ([]T, error) {
	// A handle is a mapping too, but one with text in it.
	if hcleval.IsMapping(v) {
		if members := v.AsValueSlice(); !slices.ContainsFunc(members, hcleval.IsString) {
			v = cty.TupleVal(members)
		}
	}
	if hcleval.IsSequence(v) {
		groups, err := hcleval.ListOf(func(v cty.Value) ([]T, error) { return flatten(v, one) })(v)
		return slices.Concat(groups...), err
	}
	value, err := one(v)
	if err != nil {
		return nil, err
	}
	return []T{value}, nil
}

// fitLab has the simulator take its rates and its latency from the links, and refuses what a guest cannot build.
func (l *loader) fitLab(lab *hcleval.Block) {
	g := l.graph
	if g == nil {
		return
	}
	exits := g.Exits()
	switch l.plan.Lab.Kind {
	case plan.LabSim:
		if lab != nil {
			l.refuseIdealLinks(lab)
		}
		l.plan.Lab.Latency = g.Span()
		for i, nic := range l.nics {
			h := plan.Rail(&l.plan.Hosts[nic.Host], nic.Rail)
			h.Bandwidth = 0
			for _, p := range exits[i] {
				h.Bandwidth += g.Cables[p.Cable()].Bandwidth
			}
		}
	case plan.LabVM:
		if host := slices.IndexFunc(exits[:g.Hosts], func(ports []topology.Port) bool { return len(ports) > 1 }); host >= 0 {
			l.Errorf(hcleval.Nowhere, "The lab cannot build this topology", "A host of the vm lab has one cable for each rail, and %s has %d.", g.Nodes[host], len(exits[host]))
		}
		if switches := len(g.Nodes) - g.Hosts; switches > plan.MaxGuestSwitches || len(g.Cables) > plan.MaxGuestCables {
			l.Errorf(hcleval.Nowhere, "The lab cannot build this topology", "The vm lab takes at most %d switches and %d cables, and the spec has %d and %d.",
				plan.MaxGuestSwitches, plan.MaxGuestCables, switches, len(g.Cables))
		}
	}
}

func (l *loader) refuseIdealLinks(lab *hcleval.Block) {
	for _, b := range append(lab.ChildrenOf("place"), lab) {
		for _, name := range []string{"bandwidth", "latency"} {
			if attr := b.Attrs[name]; attr != nil {
				l.Errorf(attr.At, "No effect", "In a spec with switches, each link block gives its own %s. Remove this one.", name)
			}
		}
	}
}
