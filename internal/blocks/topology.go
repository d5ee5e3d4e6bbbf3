package blocks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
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

// readTopology builds the graph, and lets every later expression read the links.
func (l *loader) readTopology(module *hcleval.Module, switches []*hcleval.Block, definitions *hcleval.Definitions) {
	links := hcleval.Distinct(l.Evaluator, module.ChildrenOf("link"))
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
	for _, b := range switches {
		if _, taken := l.hostGroups[b.Name()]; taken {
			l.Errorf(b.At, "Duplicate name", "There is a host named %q too. A path could not tell them apart.", b.Name())
		}
		for _, name := range namesIn(definitions.Value("switch", b.Name())) {
			l.switchIndex[name], g.Nodes = len(g.Nodes), append(g.Nodes, name)
		}
	}
	values := map[string]cty.Value{}
	for _, b := range links {
		values[b.Name()] = l.readLinks(l.In(b, l.globals), g)
	}
	l.globals = hcleval.WithNames(l.globals, map[string]cty.Value{"link": cty.ObjectVal(values)})
	if l.Failures == 0 && !module.Damaged && l.checkGraph(g, slices.Concat(links, switches)[0].At) {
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

// readLinks adds a block's cables to the graph, and returns its value: a list of them, or
// under for_each a map of such lists.
func (l *loader) readLinks(s hcleval.Scope, g *topology.Graph) cty.Value {
	if strings.ContainsAny(s.Name(), "[]") {
		s.Errorf(s.At, "Invalid name", "A link's name cannot hold brackets.")
		return hcleval.Unknown
	}
	if s.Attrs[hcleval.ForEach] == nil {
		return l.readLink(s, g)
	}
	instances, ok := s.Instances()
	if !ok {
		return hcleval.Unknown
	}
	links := map[string]cty.Value{}
	for _, instance := range instances {
		links[instance.Key] = l.readLink(instance.Scope, g)
	}
	return cty.ObjectVal(links)
}

// readLink adds the cables of one instance, and lists them.
func (l *loader) readLink(s hcleval.Scope, g *topology.Graph) cty.Value {
	before := s.Failures
	w := wiring{from: setting.LinkFrom.GetWith(s, l.nodeList).Value, to: setting.LinkTo.GetWith(s, l.nodeList).Value, pairing: setting.LinkPairs.Get(s).Value}
	l.readOffset(s, &w)
	var cable topology.Cable
	setting.Link.SetDefaults(&cable)
	setting.Link.Read(s, &cable)
	if s.Failures > before || s.Damaged || s.Stopped {
		return hcleval.Unknown
	}
	pairs := cablePairs(s, w, plan.MaxCables-len(g.Cables))
	if i := slices.IndexFunc(pairs, pair.isLoop); i >= 0 {
		s.Errorf(s.PlaceOf("pairing"), "Link to itself", "%s joins %s to itself.", w.pairing, g.Nodes[pairs[i].from])
	}
	if s.Failures > before {
		return hcleval.Unknown
	}
	handles := make([]cty.Value, len(pairs))
	for i, p := range pairs {
		cable.Name, cable.From, cable.To = fmt.Sprintf("%s[%d]", s.Name(), i), p.from, p.to
		g.Cables = append(g.Cables, cable)
		handles[i] = cty.ObjectVal(map[string]cty.Value{
			"name": cty.StringVal(cable.Name), "from_name": cty.StringVal(g.Nodes[p.from]), "to_name": cty.StringVal(g.Nodes[p.to]),
		})
	}
	return cty.TupleVal(handles)
}

// cablePairs lists the ends of a link's cables. It reports why if there are none, or more than there is room for.
func cablePairs(s hcleval.Scope, w wiring, room int) (pairs []pair) {
	from, to := len(w.from), len(w.to)
	tooMany := func(n int) {
		s.Stopf(s.At, "Too many cables", "This link would have %d cables. A spec may have at most %d.", n, plan.MaxCables)
	}
	_, fromRepeats := hcleval.FirstRepeat(w.from)
	_, toRepeats := hcleval.FirstRepeat(w.to)
	switch {
	case from == 0 || to == 0:
	case w.pairing == setting.PairAll && from*to > 4*plan.MaxCables:
		tooMany(from * to)
		return nil
	case w.pairing == setting.PairAll:
		pairs = withoutReversals(allPairs(w))
	case w.pairing == setting.PairBlocks:
		n := max(from, to)
		for i := range n {
			pairs = append(pairs, pair{w.from[i*from/n], w.to[i*to/n]})
		}
	case from != to:
		s.Errorf(s.PlaceOf("pairing"), "Invalid pairing", "%s needs as many in from as in to, and they have %d and %d.", w.pairing, from, to)
		return nil
	case w.pairing == setting.PairPermutation && (fromRepeats || toRepeats):
		s.Errorf(s.PlaceOf("pairing"), "Invalid pairing", "permutation needs lists that name nothing twice.")
		return nil
	default:
		pairs = oneToOne(w, s.Name())
	}
	if len(pairs) == 0 {
		s.Errorf(s.At, "Link to nothing", "from and to must name two different hosts or switches, and neither may be empty.")
	} else if len(pairs) > room {
		tooMany(len(pairs))
	}
	return pairs
}

// nodeList parses hosts, rails and switches into indexes of the graph's nodes. A host gives each of its rails.
func (l *loader) nodeList(v cty.Value) ([]int, error) {
	nodes, err := flatten(v, func(v cty.Value) ([]int, error) {
		if index, err := l.partyReference(v); err == nil {
			return l.parties[index].nodes, nil
		}
		name, _ := hcleval.HandleName(v)
		if node, ok := l.switchIndex[name]; ok && v.Type().Equals(hcleval.CountedHandle) {
			return []int{node}, nil
		}
		return nil, hcleval.Expected("a reference such as host.NAME or switch.NAME, with no quotes", v)
	})
	return slices.Concat(nodes...), err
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
