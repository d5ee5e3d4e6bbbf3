package figures

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/runner/result"
)

// mostQueues is how many ports keep their queue's depth over time.
const mostQueues = 4

// fabricFigures is nil unless the lab built the topology.
func fabricFigures(r *evidence.Run) *result.Fabric {
	if r.Fabric == nil {
		return nil
	}
	g := plan.Topology(r.Plan)
	figures := &result.Fabric{Links: map[string]*result.Link{}}
	tiers := g.Tiers()
	figures.Tiers = make([][]string, slices.Max(tiers)+1)
	for node, tier := range tiers {
		figures.Tiers[tier] = append(figures.Tiers[tier], g.Nodes[node])
	}
	loads := make([]result.Load, g.Ports())
	for p := range g.Ports() {
		loads[p] = load(r, p, g.Cables[p.Cable()].Bandwidth)
	}
	if r.Modelled() {
		addQueues(r, loads)
		var pauses, marks, notices, drops int64
		for i := range r.Fabric.Ports {
			c := &r.Fabric.Ports[i].Counts
			pauses, marks, notices, drops = pauses+c.PauseFrames, marks+c.Marks, notices+c.Notices, drops+c.Drops
		}
		figures.PauseFrames, figures.ECNMarks, figures.CNPs, figures.Drops = &pauses, &marks, &notices, &drops
	}
	for i, c := range g.Cables {
		forward, reverse := loads[topology.Forward(i)], loads[topology.Forward(i).Reverse()]
		figures.Links[c.Name] = &result.Link{
			From: g.Nodes[c.From], To: g.Nodes[c.To], BandwidthBPS: c.Bandwidth, Load: bothWays(forward, reverse), Forward: forward, Reverse: reverse,
		}
	}
	return figures
}

func load(r *evidence.Run, p topology.Port, bandwidth float64) result.Load {
	c, elapsed := r.Fabric.Ports[p].Counts, max(r.Fabric.Elapsed, 1)
	if !r.Modelled() {
		return result.Load{Bytes: c.Bytes}
	}
	return result.Load{
		Bytes: c.Bytes, Utilisation: new(8 * float64(c.Bytes) / elapsed.Seconds() / bandwidth), DeepestQueueBytes: &c.DeepestQueue,
		PausedNS: new(int64(c.Paused)), PausedShare: new(float64(c.Paused) / float64(elapsed)), Drops: &c.Drops,
	}
}

func bothWays(a, b result.Load) result.Load {
	both := result.Load{Bytes: a.Bytes + b.Bytes}
	if a.Utilisation != nil {
		both.Utilisation, both.PausedShare = new(max(*a.Utilisation, *b.Utilisation)), new(max(*a.PausedShare, *b.PausedShare))
		both.DeepestQueueBytes, both.PausedNS = new(max(*a.DeepestQueueBytes, *b.DeepestQueueBytes)), new(max(*a.PausedNS, *b.PausedNS))
		both.Drops = new(*a.Drops + *b.Drops)
	}
	return both
}

func addQueues(r *evidence.Run, loads []result.Load) {
	ports := r.Fabric.Ports
	order := make([]int, len(ports))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ports[b].DeepestQueue, ports[a].DeepestQueue) })
	for _, p := range order[:min(len(order), mostQueues)] {
		for i, depth := range ports[p].Depths {
			at := r.Fabric.From + min(time.Duration(i+1)*ports[p].Interval, r.Fabric.Elapsed)
			loads[p].Queue = append(loads[p].Queue, result.Point{AtNS: int64(at), Bytes: depth})
		}
	}
}

// pathNames lists the hosts and switches on a flow's path, if that is known.
func pathNames(r *evidence.Run, f layout.Flow) string {
	if !r.Modelled() {
		return ""
	}
	g := plan.Topology(r.Plan)
	path, _ := r.PathOf(f)
	names := append(make([]string, 0, len(path)+1), r.EndName(f.From))
	for _, p := range path {
		names = append(names, g.Nodes[g.Far(p)])
	}
	return strings.Join(names, " → ")
}
