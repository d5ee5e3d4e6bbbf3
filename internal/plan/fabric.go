package plan

import (
	"cmp"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// Topology is the plan's cabling, or nil if its spec has no switch.
func Topology(p *Plan) *topology.Graph { return p.topology }

// SetTopology gives a plan its cabling.
func SetTopology(p *Plan, g *topology.Graph) { p.topology = g }

// Fabric is a case's settings for the simulator's packet network, or nil if it runs on none.
func Fabric(c *Case) *network.Config { return c.fabric }

// SetFabric gives a case those settings.
func SetFabric(c *Case, config *network.Config) { c.fabric = config }

// SitesOf is where in the plan's topology a fault acts. One on a whole host acts on each of its NICs.
func SitesOf(p *Plan, f *Fault) (sites []topology.Site) {
	if fault.OnFabric(&f.Fault) {
		return []topology.Site{{Link: f.Link, Switch: f.Switch}}
	}
	for rail := range RailCount(&p.Hosts[f.Host]) {
		if fault.OnRail(&f.Fault, rail) {
			sites = append(sites, topology.Site{Host: p.topology.Node(f.Host, rail)})
		}
	}
	return sites
}

// SiteName names the link, the switch, the rail or the host that a fault is on.
func SiteName(p *Plan, f *Fault) string {
	if f.Rail != nil {
		return NICName(p, NIC{f.Host, *f.Rail})
	}
	return cmp.Or(f.Link, f.Switch, p.Hosts[f.Host].Name)
}

// GuestFabricNote says how far the vm lab's switches are from those that a spec describes.
const GuestFabricNote = "The vm lab's switches are Linux routers with ECMP. They have no PFC or ECN, and cannot reach a fast link's rate."
