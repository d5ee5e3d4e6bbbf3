// Package topology is the cabling of a fabric: hosts, switches, the cables between them,
// and the routes over those. It holds no state of a run, and is the same on every lab.
package topology

import (
	"slices"
	"time"
)

// Graph is a fabric's cabling. A node is an index into Nodes. No packet passes between
// the NICs of one host, so to a graph each NIC is a host of its own.
type Graph struct {
	Nodes  []string // the hosts' names, in the plan's order, and then the switches'
	Hosts  int
	Cables []Cable
	// FirstNIC has the node of each of the plan's hosts' first rail. If it is nil, each has one.
	FirstNIC []int
}

// Node is that of a rail of one of the plan's hosts.
func (g *Graph) Node(host, rail int) int {
	if g.FirstNIC == nil {
		return host
	}
	return g.FirstNIC[host] + rail
}

// Cable is a full-duplex link between two nodes.
type Cable struct {
	Name      string // "uplink[2]"
	From, To  int
	Bandwidth float64 // bits per second, each way
	Latency   time.Duration
}

// Port is one direction of a cable, and the end that sends in that direction.
type Port int32

// NoPort stands where there is none.
const NoPort Port = -1

// Forward is the port that sends from a cable's From to its To.
func Forward(cable int) Port { return Port(2 * cable) }

// Reverse is the other direction of the same cable.
func (p Port) Reverse() Port { return p ^ 1 }

// Cable is an index into Graph.Cables.
func (p Port) Cable() int { return int(p / 2) }

// Ports is their number. They count from 0.
func (g *Graph) Ports() Port { return Forward(len(g.Cables)) }

// IsHost reports whether a node is a host. Hosts forward nothing.
func (g *Graph) IsHost(node int) bool { return node < g.Hosts }

// Near is the node that sends on a port.
func (g *Graph) Near(p Port) int { return g.Far(p.Reverse()) }

// Far is the node that a port leads to.
func (g *Graph) Far(p Port) int {
	if p&1 == 0 {
		return g.Cables[p.Cable()].To
	}
	return g.Cables[p.Cable()].From
}

// PortName is as in "leaf[0] → spine[1]". It adds the cable's name if another joins the same two nodes.
func (g *Graph) PortName(p Port) string {
	name := g.Nodes[g.Near(p)] + " → " + g.Nodes[g.Far(p)]
	for other := range g.Ports() {
		if other != p && g.Near(other) == g.Near(p) && g.Far(other) == g.Far(p) {
			return name + " (" + g.Cables[p.Cable()].Name + ")"
		}
	}
	return name
}

// Exits lists the ports on which each node sends.
func (g *Graph) Exits() [][]Port {
	exits := make([][]Port, len(g.Nodes))
	for p := range g.Ports() {
		exits[g.Near(p)] = append(exits[g.Near(p)], p)
	}
	return exits
}

// Unreached is the distance to a node that no cable leads to.
const Unreached = -1

// spread gives each node its distance in cables from the nearest of the first few nodes,
// and the latency of one such way.
func (g *Graph) spread(first int) (cables []int, latency []time.Duration) {
	cables, latency = slices.Repeat([]int{Unreached}, len(g.Nodes)), make([]time.Duration, len(g.Nodes))
	var queue []int
	for node := range first {
		cables[node], queue = 0, append(queue, node)
	}
	for exits := g.Exits(); len(queue) > 0; queue = queue[1:] {
		near := queue[0]
		for _, p := range exits[near] {
			if far := g.Far(p); cables[far] == Unreached {
				cables[far], latency[far], queue = cables[near]+1, latency[near]+g.Cables[p.Cable()].Latency, append(queue, far)
			}
		}
	}
	return cables, latency
}

// Tiers gives each node its distance from the nearest host: 1 for a leaf, 2 for a spine.
func (g *Graph) Tiers() []int {
	tiers, _ := g.spread(g.Hosts)
	return tiers
}

// Island lists the nodes that no cables join to the first. The NICs of one host count as
// joined, since each rail may have a fabric of its own.
func (g *Graph) Island() (nodes []int) {
	joined := Graph{Nodes: g.Nodes, Cables: slices.Clone(g.Cables)}
	for node := 1; node < g.Hosts && g.FirstNIC != nil; node++ {
		if _, first := slices.BinarySearch(g.FirstNIC, node); !first {
			joined.Cables = append(joined.Cables, Cable{From: node - 1, To: node})
		}
	}
	distances, _ := joined.spread(1)
	for node, distance := range distances {
		if distance == Unreached {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// Span is the latency from the plan's first host to the NIC that is furthest from it.
func (g *Graph) Span() time.Duration {
	rails := 1
	if len(g.FirstNIC) > 1 {
		rails = g.FirstNIC[1]
	}
	_, latency := g.spread(rails)
	return slices.Max(latency[:g.Hosts])
}

// Tier is the switches at one distance from the hosts.
type Tier struct {
	Switches []int
	// Oversubscription is the most that any of them has of bandwidth downwards for its
	// bandwidth upwards. It is 0 if none has a cable upwards.
	Oversubscription float64
}

// Summary lists the tiers of a connected graph, from the hosts up.
func (g *Graph) Summary() []Tier {
	tiers, exits := g.Tiers(), g.Exits()
	summary := make([]Tier, slices.Max(tiers))
	for node := g.Hosts; node < len(g.Nodes); node++ {
		var down, up float64
		for _, p := range exits[node] {
			if far, rate := tiers[g.Far(p)], g.Cables[p.Cable()].Bandwidth; far < tiers[node] {
				down += rate
			} else if far > tiers[node] {
				up += rate
			}
		}
		t := &summary[tiers[node]-1]
		if t.Switches = append(t.Switches, node); up > 0 {
			t.Oversubscription = max(t.Oversubscription, down/up)
		}
	}
	return summary
}
