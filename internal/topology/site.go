package topology

import "slices"

// Site is where a fault acts: a cable or a switch by its name or, with neither, a host.
type Site struct {
	Link, Switch string
	Host         int
}

// Into lists the ports that carry packets into a site: both of a cable, or those that lead to a node.
func (g *Graph) Into(s Site) (ports []Port) {
	node := s.Host
	if s.Switch != "" {
		node = g.Hosts + slices.Index(g.Nodes[g.Hosts:], s.Switch)
	}
	for p := range g.Ports() {
		if s.Link == "" && g.Far(p) == node || s.Link != "" && g.Cables[p.Cable()].Name == s.Link {
			ports = append(ports, p)
		}
	}
	return ports
}
