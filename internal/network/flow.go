package network

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// Key is what a switch can see of a flow. It decides the flow's path and priority.
type Key struct {
	From, To     int // hosts
	TrafficClass uint8
	// Label stands for the UDP source port. If it is zero, the two queues do.
	Label              uint32
	FromQueue, ToQueue uint32
}

// Path is that of a flow's packets, or nil if there is none.
func (n *Network) Path(k Key) []topology.Port {
	entropy := uint64(k.Label)
	if k.Label == 0 {
		entropy = 1<<63 | uint64(k.FromQueue)<<32 | uint64(k.ToQueue)
	}
	return n.routes.Path(k.From, k.To, topology.Mix(topology.Mix(n.seed, uint64(k.From)<<32|uint64(k.To)), entropy))
}

// Source has packets to send.
type Source interface {
	// Pull returns the next packet's size on the wire and its cargo. A source that
	// returns nil is not asked again until its flow is woken.
	Pull() (size int, cargo Cargo)
}

// Flow is packets that take one path, in order and at one rate.
type Flow struct {
	event // the end of the gap that its rate asks for

	first    *port
	path     []topology.Port
	source   Source
	priority uint8
	inLine   bool
	behind   *Flow
	control  *dcqcn // nil without congestion control
}

// Open returns a flow, or nil if there is no path.
func (n *Network) Open(k Key, source Source) *Flow {
	f := n.open(k, source)
	if f != nil && n.config.Control == DCQCN {
		k.From, k.To, k.FromQueue, k.ToQueue = k.To, k.From, k.ToQueue, k.FromQueue
		f.control = newDCQCN(&n.config, f.first.cable.Bandwidth, n.open(k, nil))
	}
	return f
}

func (n *Network) open(k Key, source Source) *Flow {
	path := n.Path(k)
	if path == nil {
		return nil
	}
	f := &Flow{first: &n.ports[path[0]], path: path, source: source, priority: PriorityOf(k.TrafficClass)}
	f.handler = f
	return f
}

// Wake says that the source may have a packet. It never calls the source itself.
func (f *Flow) Wake() {
	if !f.inLine && !f.pending {
		f.rejoin()
		f.first.wake()
	}
}

func (f *Flow) fire() { f.Wake() }

// rejoin puts the flow at the back of its lane, once its rate allows.
func (f *Flow) rejoin() {
	p := f.first
	if f.control != nil {
		if due := time.Duration(f.control.nextSend); due > max(p.net.now(), p.idleAt()) {
			p.net.calendar.add(&f.event, due)
			return
		}
	}
	l := p.lane(f.priority)
	if f.inLine = true; l.firstFlow == nil {
		l.firstFlow = f
	} else {
		l.lastFlow.behind = f
	}
	l.lastFlow = f
	p.backlog |= 1 << f.priority
}

// Send puts a packet, such as an acknowledgement, ahead of all that the sources of its
// priority have yet to give. The flow's rate does not hold it back.
func (f *Flow) Send(size int, cargo Cargo) {
	f.first.enqueue(f.first.net.newPacket(f, f.priority, size, cargo))
}

// WireTime is the nanoseconds that a packet takes to leave on the flow's first cable.
func (f *Flow) WireTime(size int) float64 { return float64(float64(size) * f.first.nanosPerByte) }

// pull takes a packet from the first of a lane's flows that has one.
func (p *port) pull(l *lane) *packet {
	for l.firstFlow != nil {
		f := l.firstFlow
		l.firstFlow, f.behind = f.behind, nil
		size, cargo := f.source.Pull()
		if cargo != nil {
			p.served = f // it stays in line, and rejoins behind those that wake meanwhile
			if f.control != nil {
				f.control.sent(p.net.now(), size)
			}
			return p.net.newPacket(f, f.priority, size, cargo)
		}
		f.inLine = false
	}
	return nil
}
