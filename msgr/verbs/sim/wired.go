package sim

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// On a wired fabric a packet network takes the place of the links in link.go. The network
// pulls one packet at a time from a queue pair, and each frame is the cargo of one packet.
const (
	replyBytes = headerBytes + 4
	// ackEvery is how many packets within a message one acknowledgement stands for.
	ackEvery = 4
)

// socket lets the sim lab wire a fabric to a spec's switches. The alias keeps the field's name unexported.
type socket = network.Socket

// wiring is a queue pair's standing with the packet network.
type wiring struct {
	stream    *network.Flow                    // for RC and UC
	datagrams map[*addressHandle]*network.Flow // for UD
	// answers are the responses that it has yet to send, and the replies that must not overtake them.
	answers fifo.Queue[answer]

	fetched int  // the packets that have arrived of the oldest read's response
	gap     bool // one is missing, and it has asked again
}

// answer is a reply, or what is left of the response to a read or an atomic.
type answer struct {
	kind         frameKind
	status       verbs.Status
	packet       int64
	sent, length int // packets and bytes of a response
}

func (q *queuePair) isWired() bool { return q.device.fabric.network != nil }

func (q *queuePair) openFlow(path *verbs.Path) error {
	d := q.device
	q.stream = d.fabric.network.Open(network.Key{
		From: d.index, To: q.peer.index, TrafficClass: path.TrafficClass, Label: path.FlowLabel, FromQueue: q.number, ToQueue: path.PeerQP,
	}, (*connectedSource)(q))
	if q.stream == nil {
		return fmt.Errorf("no path from %s to %s", d.name, q.peer.name)
	}
	return nil
}

// wakeFlow wakes the flow that the next request takes.
func (q *queuePair) wakeFlow() {
	if !q.sendable() {
		return
	}
	if q.transport != verbs.UD {
		q.stream.Wake()
		return
	}
	ah := q.sq.work.at(0).ah
	if q.datagrams[ah] == nil {
		if q.datagrams == nil {
			q.datagrams = map[*addressHandle]*network.Flow{}
		}
		q.datagrams[ah] = q.device.fabric.network.Open(ah.key, &datagramSource{q, ah})
	}
	q.datagrams[ah].Wake()
}

// cargo is a frame in a packet.
type cargo frame

func (c *cargo) Arrived() {
	(*frame)(c).arrive()
	c.Lost()
}

func (c *cargo) Lost() { c.to.fabric.recycle((*frame)(c)) }

func (q *queuePair) load(kind frameKind, to *Device) *cargo {
	q.device.counters.sentPackets++
	return (*cargo)(q.device.fabric.takeFrame(kind, q, to))
}

// datagramSource is a UD queue pair, as the source of its flow to one address.
type datagramSource struct {
	*queuePair
	ah *addressHandle
}

func (s *datagramSource) Pull() (int, network.Cargo) {
	if !s.sendable() {
		return 0, nil
	}
	w := s.sq.work.at(0)
	if w.ah != s.ah || !s.checkDatagram(w) {
		return 0, nil
	}
	c, size := s.load(frameDatagram, s.ah.peer), int(w.length)+headerBytes
	s.fillDatagram((*frame)(c), w)
	s.completeSend(verbs.Success)
	s.wakeFlow()
	return size, c
}

// connectedSource is an RC or UC queue pair, as the source of its flow.
type connectedSource queuePair

func (s *connectedSource) Pull() (int, network.Cargo) {
	q := (*queuePair)(s)
	if q.answers.Len() > 0 && !q.closed {
		return q.nextAnswer()
	}
	if !q.sendable() {
		return 0, nil
	}
	w := q.sq.work.at(q.cursor)
	if !q.checkRequest(w) {
		return 0, nil
	}
	c, size := q.load(frameRequest, q.peer), q.payload(w, 1)+headerBytes
	if q.transport == verbs.UC {
		c.kind = frameUnreliable
		q.fillUnreliable((*frame)(c), w)
		q.leave(w, float64(q.device.fabric.now)+q.stream.WireTime(size))
		return size, c
	}
	c.request, c.packet, c.packets = q.retired+int64(q.cursor), q.next, 1
	q.advance(w, 1)
	return size, c
}

func (q *queuePair) sendReply(a answer) {
	if q.answers.Len() > 0 {
		q.answers.Push(a)
		return
	}
	c := q.load(a.kind, q.peer)
	c.packet, c.status = a.packet, a.status
	q.stream.Send(replyBytes, c)
}

func (q *queuePair) nextAnswer() (int, network.Cargo) {
	a, mtu := q.answers.At(0), q.path.MTU
	c, size := q.load(a.kind, q.peer), replyBytes+min(mtu, a.length-a.sent*mtu)
	c.packet, c.status, c.request, c.packets = a.packet, a.status, int64(a.sent), packetsOf(a.length, mtu)
	if a.sent++; a.sent >= c.packets {
		q.answers.Drop()
	}
	return size, c
}

func packetsOf(length, mtu int) int { return max(1, (length+mtu-1)/mtu) }

// respond queues the response to a read or an atomic, from the packet that the requester lacks.
func (q *queuePair) respond(from *queuePair, w *sendWork) {
	a := answer{kind: frameResponse, packet: w.first, length: int(w.length)}
	if w == from.oldestFetch(w.end) {
		a.sent = from.fetched
	}
	q.answers.Push(a)
	q.stream.Wake()
}

// respondAgain reports whether a duplicate is a read or an atomic that is still outstanding.
// Its response then replaces those that follow it, since the requester has gone back.
func (q *queuePair) respondAgain(b burst) bool {
	if b.from.state != verbs.StateReady || b.request < b.from.retired {
		return false
	}
	w := b.from.sq.work.at(int(b.request - b.from.retired))
	if !w.op.Fetches() {
		return false
	}
	for range q.answers.Len() {
		if a := q.answers.Pop(); a.packet < w.first {
			q.answers.Push(a)
		}
	}
	q.respond(b.from, w)
	return true
}

// oldestFetch is the first outstanding read or atomic before a packet, or nil.
func (q *queuePair) oldestFetch(before int64) *sendWork {
	for i := 0; i < q.sq.work.len && q.sq.work.at(i).first < before; i++ {
		if w := q.sq.work.at(i); w.op.Fetches() {
			return w
		}
	}
	return nil
}

// missesResponse reports whether a reply has overtaken a response, which must then have been lost.
func (q *queuePair) missesResponse(reply *frame) bool {
	missing := reply.packet
	if w := q.oldestFetch(reply.packet); w != nil {
		missing = w.first
	} else if reply.kind != frameResponse || int(reply.request) <= q.fetched {
		return false
	}
	if q.acknowledge(missing); !q.gap && q.state == verbs.StateReady {
		q.gap = true
		q.retry()
	}
	return true
}

func (q *queuePair) receiveResponse(r *frame) {
	if int(r.request) != q.fetched {
		return // a duplicate
	}
	q.gap, q.retriesLeft = false, q.path.Retry
	q.restartAckTimer()
	if q.fetched++; q.fetched == r.packets {
		q.fetched = 0
		q.acknowledge(r.packet + 1)
	}
}
