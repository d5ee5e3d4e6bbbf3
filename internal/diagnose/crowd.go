package diagnose

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/topology"
)

const (
	// fullShare is the least part of the time that a full port is busy.
	fullShare = 0.9
	// spareShare is the most that a port with room to spare is busy.
	spareShare = 0.75
)

func (p Ports) busy(port topology.Port) float64 {
	return 8 * float64(p.Ports[port].Bytes) / max(p.Elapsed, 1).Seconds() / p.Graph.Cables[port.Cable()].Bandwidth
}

// Full reports whether a port between two switches could have carried little more.
// A host's own cable is left out, since the spec says outright who shares that.
func (p Ports) Full(port topology.Port) bool {
	return !p.Graph.IsHost(p.Graph.Near(port)) && !p.Graph.IsHost(p.Graph.Far(port)) && p.busy(port) >= fullShare
}

// FillsAHostCable reports whether a path is full where it starts or ends. No choice of
// the cables between, and no less load on them, would then carry more to or from that host.
func (p Ports) FillsAHostCable(path []topology.Port) bool {
	return p.busy(path[0]) >= fullShare || p.busy(path[len(path)-1]) >= fullShare
}

// Crowd is a full port that a traffic's flow shares with others.
type Crowd struct {
	At    topology.Port
	Flows int    // that cross it
	Rival string // the other traffic that sends most through it, if one sends much
	// Spare is a port with room, which the hash might have picked in its place, or NoPort.
	Spare topology.Port
}

// Spare finds a Crowd's Spare, for the port at a place in a path.
func (p Ports) Spare(path []topology.Port, at int) topology.Port {
	spare, least := topology.NoPort, spareShare
	for _, port := range p.Routes.Parallels(path, at) {
		if busy := p.busy(port); busy < least {
			spare, least = port, busy
		}
	}
	return spare
}

// CrowdSentence words a crowd.
func (p Ports) CrowdSentence(who string, c Crowd) string {
	with := "its own flows"
	if c.Rival != "" {
		with = c.Rival
	}
	sentence := fmt.Sprintf("%s is slowed by %s at %s, which %d flows keep busy %.0f%% of the time.", who, with, p.Graph.PortName(c.At), c.Flows, 100*p.busy(c.At))
	if c.Spare != topology.NoPort {
		sentence += fmt.Sprintf(" That is an ECMP collision: %s is on a path as short, and is busy %.0f%% of the time.", p.Graph.PortName(c.Spare), 100*p.busy(c.Spare))
	}
	return sentence
}
