package topology

import (
	"math"
	"slices"
)

// Routing is a rule for which paths a packet may take.
type Routing string

// The routings.
const (
	// Shortest allows every path with the fewest cables.
	Shortest Routing = "shortest"
	// UpDown allows the shortest of the paths that never climb once they have descended.
	// No circle of ports can then wait for each other.
	UpDown Routing = "up_down"
)

// Routes finds paths. It works out the distances to a destination when it first needs them.
type Routes struct {
	// Polarised has every node use a flow's hash as it is, so that one tier's choice decides the next one's.
	Polarised bool

	graph     *Graph
	exits     [][]Port
	tiers     []int      // nil unless the routing is UpDown
	distances [][]uint16 // by destination, then by state
}

// state is a node, and whether a packet that is there has begun to descend.
type state int32

func stateAt(node int) state    { return state(2 * node) }
func (s state) node() int       { return int(s / 2) }
func (s state) descended() bool { return s&1 != 0 }

const noWay = math.MaxUint16

// NewRoutes returns the routes over a graph.
func NewRoutes(g *Graph, routing Routing) *Routes {
	r := &Routes{graph: g, exits: g.Exits(), distances: make([][]uint16, len(g.Nodes))}
	if routing == UpDown {
		r.tiers = g.Tiers()
	}
	return r
}

// cross is the state after a port, if the routing allows that port. Within a tier,
// the node that was declared later is the higher.
func (r *Routes) cross(from state, p Port) (to state, allowed bool) {
	near, far := from.node(), r.graph.Far(p)
	if r.tiers == nil {
		return stateAt(far), !from.descended()
	}
	if r.tiers[far] > r.tiers[near] || r.tiers[far] == r.tiers[near] && far > near {
		return stateAt(far), !from.descended()
	}
	return stateAt(far) + 1, true
}

// gateway is the only switch of a host, whose distances then serve all its hosts, or else the host.
func (r *Routes) gateway(host int) int {
	if exits := r.exits[host]; len(exits) == 1 && !r.graph.IsHost(r.graph.Far(exits[0])) {
		return r.graph.Far(exits[0])
	}
	return host
}

func (r *Routes) distancesTo(target int) []uint16 {
	if r.distances[target] != nil {
		return r.distances[target]
	}
	distances := make([]uint16, stateAt(len(r.graph.Nodes)))
	for i := range distances {
		distances[i] = noWay
	}
	queue := []state{stateAt(target), stateAt(target) + 1}
	distances[queue[0]], distances[queue[1]] = 0, 0
	for ; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at.node() != target && r.graph.IsHost(at.node()) {
			continue
		}
		for _, back := range r.exits[at.node()] {
			first := stateAt(r.graph.Far(back))
			for before := first; before <= first+1; before++ {
				if to, allowed := r.cross(before, back.Reverse()); allowed && to == at && distances[before] == noWay {
					distances[before], queue = distances[at]+1, append(queue, before)
				}
			}
		}
	}
	r.distances[target] = distances
	return distances
}

// Reaches reports whether there is a path from one host to another.
func (r *Routes) Reaches(from, to int) bool {
	return r.distancesTo(r.gateway(to))[stateAt(from)] != noWay
}

// NextHops lists the ports on which a node sends a packet for a host, if the packet starts there.
func (r *Routes) NextHops(node, host int) []Port { return r.choices(nil, stateAt(node), host) }

func (r *Routes) choices(ports []Port, at state, host int) []Port {
	target := r.gateway(host)
	if at.node() == target && target != host {
		return append(ports, r.exits[host][0].Reverse())
	}
	distances := r.distancesTo(target)
	for _, p := range r.exits[at.node()] {
		to, allowed := r.cross(at, p)
		if allowed && int(distances[to])+1 == int(distances[at]) && (to.node() == target || !r.graph.IsHost(to.node())) {
			ports = append(ports, p)
		}
	}
	return ports
}

// Path is the one that a flow's hash picks between two hosts, or nil if there is none.
func (r *Routes) Path(from, to int, hash uint64) (path []Port) {
	if !r.Reaches(from, to) {
		return nil
	}
	var room [16]Port
	path = make([]Port, 0, 1+r.distancesTo(r.gateway(to))[stateAt(from)])
	for at := stateAt(from); at.node() != to; {
		choices := r.choices(room[:0], at, to)
		pick := hash
		if !r.Polarised {
			pick = Mix(hash, uint64(at.node()))
		}
		p := choices[pick%uint64(len(choices))]
		path = append(path, p)
		at, _ = r.cross(at, p)
	}
	return path
}

// Parallels lists the ports that an equally good path has at a place in this one, and that
// share a switch with the port there. That port is among them.
func (r *Routes) Parallels(path []Port, at int) []Port {
	back := reversed(path)
	return append(r.choicesOn(path, at), reversed(r.choicesOn(back, len(back)-1-at))...)
}

func (r *Routes) choicesOn(path []Port, at int) []Port {
	s := stateAt(r.graph.Near(path[0]))
	for _, p := range path[:at] {
		s, _ = r.cross(s, p)
	}
	return r.choices(nil, s, r.graph.Far(path[len(path)-1]))
}

func reversed(ports []Port) (back []Port) {
	for _, p := range slices.Backward(ports) {
		back = append(back, p.Reverse())
	}
	return back
}

// Mix adds a value to a hash, with the finaliser of SplitMix64.
func Mix(hash, value uint64) uint64 {
	hash += (value + 1) * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>30) * 0xbf58476d1ce4e5b9
	hash = (hash ^ hash>>27) * 0x94d049bb133111eb
	return hash ^ hash>>31
}
