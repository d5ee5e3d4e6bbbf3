package doctor

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/doctor/blame"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// cabling is what the spec says of the fabric. Its parts are numbered as the graph's nodes,
// which begin with the NICs, then its cables, and last the fabric as a whole.
type cabling struct {
	*topology.Graph // it has only the NICs if the spec has no topology

	routes *topology.Routes
	exits  [][]topology.Port
	tiers  []int
	usual  map[int]float64 // the median bandwidth of the cables above each tier
}

func newCabling(g *topology.Graph) *cabling {
	c := &cabling{Graph: g, routes: topology.NewRoutes(g, topology.Shortest), exits: g.Exits(), tiers: g.Tiers(), usual: map[int]float64{}}
	rates := map[int][]float64{}
	for i, cable := range g.Cables {
		rates[c.tierOf(i)] = append(rates[c.tierOf(i)], cable.Bandwidth)
	}
	for tier := range rates {
		c.usual[tier] = median(rates[tier])
	}
	return c
}

func (c *cabling) declared() bool { return len(c.Cables) > 0 }

func (c *cabling) reaches(from, to int) bool { return !c.declared() || c.routes.Reaches(from, to) }

func (c *cabling) tierOf(cable int) int {
	return min(c.tiers[c.Cables[cable].From], c.tiers[c.Cables[cable].To])
}

func (c *cabling) cablePart(cable int) blame.Part { return blame.Part(len(c.Nodes) + cable) }
func (c *cabling) whole() blame.Part              { return c.cablePart(len(c.Cables)) }

// way is where packets from one NIC to another may go.
type way struct {
	hops   []hop
	length int  // in cables
	known  bool // it is one path
}

// hop is a port, and the chance that the packets leave by it.
type hop struct {
	port   topology.Port
	chance float64
}

func knownWay(path []topology.Port) way {
	w := way{length: len(path), known: true}
	for _, port := range path {
		w.hops = append(w.hops, hop{port, 1})
	}
	return w
}

// guessWay takes each switch to deal flows evenly among its shortest paths, by a hash that nobody knows.
func (c *cabling) guessWay(from, to int) (w way) {
	if !c.declared() {
		return w
	}
	for at := (map[int]float64{from: 1}); len(at) > 0 && at[to] == 0; w.length++ {
		next := map[int]float64{}
		for _, node := range slices.Sorted(maps.Keys(at)) {
			ports := c.routes.NextHops(node, to)
			for _, port := range ports {
				h := hop{port, at[node] / float64(len(ports))}
				w.hops, next[c.Far(port)] = append(w.hops, h), next[c.Far(port)]+h.chance
			}
		}
		at = next
	}
	w.known = len(w.hops) == w.length
	return w
}

// rates gives the bandwidth of the slowest cable that a way may cross, and what that would be if
// each cable were like the others of its tier. Both are infinite with no topology.
func (c *cabling) rates(w way) (own, usual float64) {
	own, usual = math.Inf(1), math.Inf(1)
	for _, h := range w.hops {
		own, usual = min(own, c.Cables[h.port.Cable()].Bandwidth), min(usual, c.usual[c.tierOf(h.port.Cable())])
	}
	return own, usual
}

// latency is that of a way's cables, by the longest path that it may take.
func (c *cabling) latency(w way) (longest time.Duration) {
	upTo := map[int]time.Duration{}
	for _, h := range w.hops {
		far := c.Far(h.port)
		upTo[far] = max(upTo[far], upTo[c.Near(h.port)]+c.Cables[h.port.Cable()].Latency)
		longest = max(longest, upTo[far])
	}
	return longest
}

// route lists the parts that any of the ways between two NICs may cross.
func (c *cabling) route(ends pair, ways ...way) []blame.Crossing {
	missed := map[blame.Part]float64{blame.Part(ends[0]): 0, blame.Part(ends[1]): 0, c.whole(): 0}
	for _, w := range ways {
		chances := map[blame.Part]float64{}
		for _, h := range w.hops {
			chances[c.cablePart(h.port.Cable())] += h.chance
			chances[blame.Part(c.Far(h.port))] += h.chance
		}
		for part, chance := range chances {
			if _, seen := missed[part]; !seen {
				missed[part] = 1
			}
			missed[part] *= 1 - chance
		}
	}
	const grain = 1 << 20 // so that sums which should be equal are
	route := make([]blame.Crossing, 0, len(missed))
	for _, part := range slices.Sorted(maps.Keys(missed)) {
		route = append(route, blame.Crossing{Part: part, Chance: math.Round((1-missed[part])*grain) / grain})
	}
	return route
}

// median is the upper one of an even number, and 0 of none.
func median[T int64 | float64](values []T) T {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
