package blocks

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// patching holds the cables until there is a graph. A module's output can read a link before
// the hosts of other modules exist, so cables first join sockets: NICs and switches, numbered
// in the order of their evaluation.
type patching struct {
	socketNames []string         // as nodes of the graph
	sockets     map[string][]int // by the name of a host, a rail or a switch
	cables      map[*hcleval.Block][]topology.Cable
	cableCount  int
}

// offerSockets lets links name the hosts or switches of a block's value, which it returns.
func (p *patching) offerSockets(nodes cty.Value) cty.Value {
	for _, handle := range handlesIn(nodes) {
		name, rails := hcleval.Describe(handle), namesIn(handle.GetAttr("rail"))
		names := rails
		if len(rails) <= 1 {
			names = []string{name}
		}
		own := make([]int, len(names))
		for i := range names {
			own[i], p.socketNames = len(p.socketNames), append(p.socketNames, names[i])
		}
		p.sockets[name] = own
		for i, rail := range rails {
			p.sockets[rail] = own[i : i+1]
		}
	}
	return nodes
}

// readLinks makes a block's cables, and returns its value: a list of them, or under
// for_each a map of such lists.
func (l *loader) readLinks(s hcleval.Scope) cty.Value {
	if s.Attrs[hcleval.ForEach] == nil {
		return l.readLink(s, s.Block)
	}
	instances, ok := s.Instances()
	if !ok {
		return hcleval.Unknown
	}
	links := map[string]cty.Value{}
	for _, instance := range instances {
		links[instance.Key] = l.readLink(instance.Scope, s.Block)
	}
	return cty.ObjectVal(links)
}

// readLink makes the cables of one instance of a block, and lists them.
func (l *loader) readLink(s hcleval.Scope, block *hcleval.Block) cty.Value {
	before := s.Failures
	w := wiring{from: setting.LinkFrom.GetWith(s, l.socketList).Value, to: setting.LinkTo.GetWith(s, l.socketList).Value, pairing: setting.LinkPairs.Get(s).Value}
	l.readOffset(s, &w)
	var cable topology.Cable
	setting.Link.SetDefaults(&cable)
	setting.Link.Read(s, &cable)
	if s.Failures > before || s.Damaged || s.Stopped {
		return hcleval.Unknown
	}
	pairs := cablePairs(s, w, plan.MaxCables-l.cableCount)
	if i := slices.IndexFunc(pairs, pair.isLoop); i >= 0 {
		s.Errorf(s.PlaceOf("pairing"), "Link to itself", "%s joins %s to itself.", w.pairing, l.socketNames[pairs[i].from])
	}
	if s.Failures > before {
		return hcleval.Unknown
	}
	l.cableCount += len(pairs)
	handles := make([]cty.Value, len(pairs))
	for i, p := range pairs {
		cable.Name, cable.From, cable.To = fmt.Sprintf("%s[%d]", s.Name(), i), p.from, p.to
		l.cables[block] = append(l.cables[block], cable)
		handles[i] = cty.ObjectVal(map[string]cty.Value{
			"name": cty.StringVal(cable.Name), "from_name": cty.StringVal(l.socketNames[p.from]), "to_name": cty.StringVal(l.socketNames[p.to]),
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

// socketList parses hosts, rails and switches. A host gives each of its rails.
func (p *patching) socketList(v cty.Value) ([]int, error) {
	sockets, err := flatten(v, func(v cty.Value) ([]int, error) {
		name, _ := hcleval.HandleName(v)
		if sockets := p.sockets[name]; sockets != nil && (v.Type().Equals(hcleval.CountedHandle) || v.Type().Equals(hcleval.RailHandle)) {
			return sockets, nil
		}
		return nil, hcleval.Expected("a reference such as host.NAME or switch.NAME, with no quotes", v)
	})
	return slices.Concat(sockets...), err
}
