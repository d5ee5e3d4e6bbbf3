package host

import (
	"errors"
	"slices"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/netem"
	"github.com/rdmactl/rdmactl/internal/network"
)

// eachPort visits the interfaces that send into a place, and those that send out of it, each
// with its part of an impairment. Setting one down would not do for a link that is down: that
// flushes its queue pairs for good.
func (p *process) eachPort(place fault.Place, link fault.Impairment, visit func(netem.Port, network.Impairment) error) (err error) {
	setup := &p.setups[place.Rail]
	g, inward := setup.Topology, network.Impairment(link)
	if setup.BridgePort == "" {
		return errors.New("this lab has no bridge port to put netem on")
	}
	if g == nil {
		return errors.Join(visit(netem.Port{Name: setup.BridgePort}, inward), visit(netem.Port{Name: netem.HostInterface(setup.Node)}, inward.Outward()))
	}
	into := g.Into(siteOf(place, setup.Node))
	for _, port := range into {
		if err = errors.Join(err, visit(netem.PortOf(g, port), inward)); !slices.Contains(into, port.Reverse()) {
			err = errors.Join(err, visit(netem.PortOf(g, port.Reverse()), inward.Outward()))
		}
	}
	return err
}

func (p *process) Impair(place fault.Place, link fault.Impairment) error {
	return p.eachPort(place, link, netem.Port.Impair)
}

func (p *process) Impaired(place fault.Place, link fault.Impairment) (total uint64, err error) {
	err = p.eachPort(place, link, func(port netem.Port, part network.Impairment) error {
		packets, err := port.Impaired(part)
		total += packets
		return err
	})
	return total, err
}
