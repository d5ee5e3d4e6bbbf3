package blocks

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// party is what a reference to a host or a rail stands for: some NICs of one host.
type party struct {
	name  string
	host  int
	nodes []int // indexes into railing.nics
}

// railing is the hosts' NICs, and the ways to name them.
type railing struct {
	nics []plan.NIC // as the nodes of a topology
	// parties has the hosts, in order, and then the rails of those that have several.
	parties   []party
	railIndex map[string]int // into parties
}

// railHandles reads how many NICs a block gives one of its hosts. A switch has none.
func railHandles(s hcleval.Scope, host string) cty.Value {
	if s.Kind != "host" {
		return cty.ListValEmpty(hcleval.RailHandle)
	}
	rails := hcleval.Get(s, "rails", hcleval.Integer(1, plan.MaxRails)).Or(1)
	handles := make([]cty.Value, max(1, rails))
	for i := range handles {
		handles[i] = cty.ObjectVal(map[string]cty.Value{
			"name": cty.StringVal(plan.RailName(host, i)), "index": cty.NumberIntVal(int64(i)), "host_name": cty.StringVal(host),
		})
	}
	return cty.ListVal(handles)
}

// indexRails follows the declaration of all the hosts.
func (l *loader) indexRails() {
	l.nics, l.parties, l.railIndex = plan.NICs(&l.plan), make([]party, len(l.plan.Hosts)), map[string]int{}
	for node, nic := range l.nics {
		h := &l.plan.Hosts[nic.Host]
		l.parties[nic.Host] = party{name: h.Name, host: nic.Host, nodes: append(l.parties[nic.Host].nodes, node)}
		name, index := plan.RailName(h.Name, nic.Rail), nic.Host // the only rail is the host
		if plan.RailCount(h) > 1 {
			index, l.parties = len(l.parties), append(l.parties, party{name: name, host: nic.Host, nodes: []int{node}})
		}
		l.railIndex[name] = index
	}
}

// partyReference parses a host or a rail into an index of the parties.
func (l *loader) partyReference(v cty.Value) (int, error) {
	name, _ := hcleval.HandleName(v)
	if index, ok := l.railIndex[name]; ok && v.Type().Equals(hcleval.RailHandle) {
		return index, nil
	}
	return l.hostReference(v)
}

// partyList parses a host, a counted host, a rail, or lists of these.
func (l *loader) partyList(v cty.Value) ([]int, error) {
	parties, err := flatten(v, l.partyReference)
	if index, found := hcleval.FirstRepeat(parties); found && !l.isRail(index) {
		return nil, fmt.Errorf("the host %s is named twice", l.parties[index].name)
	}
	if node, found := hcleval.FirstRepeat(l.nodesOf(parties)); found {
		return nil, fmt.Errorf("the rail %s is named twice, by itself or with its host", l.nicName(node))
	}
	return parties, err
}

// isRail reports whether a party is one rail of several.
func (l *loader) isRail(party int) bool { return party >= len(l.plan.Hosts) }

func (l *loader) nodesOf(parties []int) (nodes []int) {
	for _, index := range parties {
		nodes = append(nodes, l.parties[index].nodes...)
	}
	return nodes
}

func (l *loader) nicName(node int) string { return plan.NICName(&l.plan, l.nics[node]) }

// overRails turns pairs of parties into pairs of NICs. Rail i meets rail i, and the side that
// has fewer starts again. It returns nil, and says why, if that cannot be done.
func (t *trafficReader) overRails(pairs []pair, pairing setting.Pairing) []pair {
	l := t.parent.loader
	if len(l.nics) == len(l.plan.Hosts) {
		return pairs
	}
	nics := make([]pair, 0, len(pairs))
	for _, p := range pairs {
		from, to := &l.parties[p.from], &l.parties[p.to]
		if from.host == to.host && len(from.nodes)+len(to.nodes) > 2 {
			if pairing == setting.PairAll {
				continue
			}
			t.Errorf(t.PlaceOf("pairing"), "Flow from a host to itself", "%s pairs %s with %s.", pairing, from.name, to.name)
			return nil
		}
		for i := range max(len(from.nodes), len(to.nodes)) {
			nics = append(nics, pair{from.nodes[i%len(from.nodes)], to.nodes[i%len(to.nodes)]})
		}
		// A bidirectional traffic may yet drop half of them.
		if !t.flowsFit(len(nics) / 2) {
			return nil
		}
	}
	return slices.Clip(nics)
}
