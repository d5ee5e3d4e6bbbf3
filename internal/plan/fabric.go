package plan

import (
	"cmp"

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

// SiteOf is where a fault acts.
func SiteOf(f *Fault) topology.Site {
	if f.Link != "" || f.Switch != "" {
		return topology.Site{Link: f.Link, Switch: f.Switch}
	}
	return topology.Site{Host: f.Host}
}

// SiteName names the link, the switch or the host that a fault is on.
func SiteName(p *Plan, f *Fault) string { return cmp.Or(f.Link, f.Switch, p.Hosts[f.Host].Name) }

// GuestFabricNote says how far the vm lab's switches are from those that a spec describes.
const GuestFabricNote = "The vm lab's switches are Linux routers with ECMP. They have no PFC or ECN, and cannot reach a fast link's rate."
