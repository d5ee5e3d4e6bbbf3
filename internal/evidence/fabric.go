package evidence

import (
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// Modelled reports whether the run had a packet network, which knows its queues and paths.
func (r *Run) Modelled() bool { return r.Fabric != nil && r.Fabric.Path != nil }

// PathOf is the ports that a flow's packets cross, and their priority. The run must be Modelled.
func (r *Run) PathOf(f layout.Flow) (path []topology.Port, priority uint8) {
	g, route := plan.Topology(r.Plan), &r.Connection(f.From).Path.Route
	key := network.Key{From: g.Node(f.From.Host, f.From.Rail), To: g.Node(f.To.Host, f.To.Rail), TrafficClass: route.TrafficClass, Label: route.FlowLabel}
	if !pattern.Unconnected(r.Part(f.From).Pattern) {
		peerOf := func(e layout.EndRef) uint32 { return r.Connected[e.Host][e.Part].QPs[e.Connection].Path.PeerQP }
		key.FromQueue, key.ToQueue = peerOf(f.To), peerOf(f.From)
	}
	return r.Fabric.Path(key), network.PriorityOf(key.TrafficClass)
}

// FaultSite names the host, the rail, the link or the switch that one of the case's faults is on.
func (r *Run) FaultSite(fault int) string { return plan.SiteName(r.Plan, &r.Case.Faults[fault]) }
