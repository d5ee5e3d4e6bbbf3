// Package network is a packet network in virtual time. It knows nothing of what it carries.
//
// This is the way of a packet:
//
//	flow.go     a host's port pulls it from the flow whose turn it is, at the flow's rate (dcqcn.go)
//	port.go     each port on the flow's path sends it, and may mark it; it waits in a lane, one for each priority
//	buffer.go   each switch admits it to its shared buffer or drops it, and may pause the port that it came by
//	impair.go   a fault may lose it, delay it or hold it back
//	report.go   what the ports counted, and the state that they ended in
//
// A network belongs to one goroutine, and the same seed and calls replay the same run. Products
// are converted to float64 before they are added, which rules out a fused multiply-add and so
// keeps runs the same on every architecture.
package network

import (
	"math/rand/v2"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// MaxPacket is the most bytes that a packet may take on the wire.
const MaxPacket = 4200

// Network is the ports and buffers of a graph, and their clock.
type Network struct {
	graph  *topology.Graph
	config Config
	routes *topology.Routes
	seed   uint64
	random *rand.Rand

	calendar    calendar
	ports       []port
	spare       *packet
	sparePauses []*pauseFrame
	faults      []siteFault

	measuredFrom time.Duration
	lastMoved    time.Duration // when a packet last arrived anywhere
	inFlight     int
}

// New returns an idle network at time zero.
func New(g *topology.Graph, config Config, seed uint64) *Network {
	n := &Network{graph: g, seed: seed, random: rand.New(rand.NewPCG(seed, 2)), ports: make([]port, g.Ports())}
	n.Configure(config)
	return n
}

// Configure replaces the settings. It is for a network that has no flow yet.
func (n *Network) Configure(config Config) {
	g := n.graph
	n.config, n.routes = config, topology.NewRoutes(g, config.Routing)
	n.routes.Polarised = config.Polarised
	buffers := make([]buffer, len(g.Nodes))
	for id := range g.Ports() {
		p, cable := &n.ports[id], &g.Cables[id.Cable()]
		*p = port{net: n, id: id, cable: cable, marking: config.marking(cable.Bandwidth)}
		p.handler = p
		if near := g.Near(id); !g.IsHost(near) {
			p.own = &buffers[near]
			p.own.free = max(p.own.free, config.buffer(cable.Bandwidth))
		}
		if far := g.Far(id); !g.IsHost(far) {
			p.feeds = &buffers[far]
		}
		p.impair(Impairment{})
	}
}

func (n *Network) now() time.Duration { return n.calendar.now }

// Step runs the next event that is due at or before until. If there is none it moves the clock
// forward to until and returns false. It sets the caller's clock first, for the cargo to read.
func (n *Network) Step(until time.Duration, clock *time.Duration) bool {
	e := n.calendar.take(until)
	if *clock = n.now(); e != nil {
		e.handler.fire()
	}
	return e != nil
}

// Cargo is what a packet carries. The network calls exactly one of its methods, once.
type Cargo interface {
	Arrived()
	Lost()
}

type packet struct {
	event // its arrival at the far end of a port

	ahead   []topology.Port // the rest of its path
	control *dcqcn          // its flow's
	cargo   Cargo
	behind  *packet // in a lane, or among the spares
	via     *port   // the one that it crosses, or crossed last
	size    int32
	lane    uint8
	marked  bool
	doomed  bool // a fault loses it on this cable
}

func (n *Network) newPacket(f *Flow, lane uint8, size int, cargo Cargo) *packet {
	k := n.spare
	if k == nil {
		k = new(packet)
	}
	n.spare = k.behind
	*k = packet{event: event{handler: k}, ahead: f.path[1:], control: f.control, cargo: cargo, size: int32(size), lane: lane}
	n.inFlight++
	return k
}

// retire ends a packet's journey, and returns its cargo.
func (n *Network) retire(k *packet) Cargo {
	cargo := k.cargo
	k.control, k.cargo, k.behind, n.spare = nil, nil, n.spare, k
	n.inFlight--
	return cargo
}

func (k *packet) fire() {
	in := k.via
	n := in.net
	n.lastMoved = n.now()
	switch {
	case k.doomed:
		in.count.Lost++
		n.retire(k).Lost()
	case len(k.ahead) == 0:
		if k.marked {
			k.control.noteMark()
		}
		n.retire(k).Arrived()
	default:
		out := &n.ports[k.ahead[0]]
		if k.ahead = k.ahead[1:]; in.admit(k, out) {
			out.enqueue(k)
		} else {
			out.count.Drops++
			n.retire(k).Lost()
		}
	}
}
