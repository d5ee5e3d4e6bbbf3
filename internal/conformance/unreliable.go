package conformance

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var unreliable = []Experiment{
	{"Datagram of one MTU", func(r *rig) string {
		a, b, datagram := r.datagrams()
		size := a.device.Info().MTU
		want := pattern(a.memory.Bytes[:size])
		b.receive(1, verbs.GRHSize+size)
		a.post(withImmediate(datagram(size, b)))
		got := b.received(1)
		got[0].Length -= uint32(size) // so that devices with other MTUs agree
		return say(a.sent(1), fmt.Sprint("beyond the payload, ", got), holds(b.memory.Bytes[verbs.GRHSize:], want))
	}},
	{"Datagrams to two peers", func(r *rig) string {
		a, b, datagram := r.datagrams()
		c := r.newEnd(1, over(verbs.UD))
		b.receive(1, 100)
		c.receive(1, 100)
		a.post(datagram(1, b), datagram(2, c))
		return say(b.received(1), c.received(1))
	}},
	{"Datagram with no receive, then one with", func(r *rig) string {
		a, b, datagram := r.datagrams()
		return missThenHit(a, b, datagram(1, b), datagram(2, b))
	}},
	{"Write on UD, and a send with no address", func(r *rig) string {
		a, b, datagram := r.datagrams()
		write := datagram(8, b)
		write.Op = verbs.OpWrite
		return say(a.tries(write), a.tries(a.message(8)))
	}},
	{"UC send of 1 byte", sendOf(verbs.UC, 1)},
	{"UC send of five packets", sendOf(verbs.UC, 5000)},
	{"UC write, and one with an immediate", func(r *rig) string {
		a, b := r.pairOverUC()
		want := pattern(a.memory.Bytes[:3000])
		b.receive(1, 0)
		a.post(a.write(3000, b.memory.Remote(0)), withImmediate(a.write(3000, b.memory.Remote(3000))))
		return say(a.sent(2), b.received(1), holds(b.memory.Bytes, want, want))
	}},
	{"UC send with no receive, then one with", func(r *rig) string {
		a, b := r.pairOverUC()
		return missThenHit(a, b, a.message(3000), a.message(2))
	}},
	{"UC send to a peer that is gone", func(r *rig) string {
		a, b := r.pairOverUC()
		b.vanish()
		a.post(a.message(3000))
		return say(a.sent(1))
	}},
	{"UC send after a gap in the PSNs", func(r *rig) string {
		a, b := r.pairOverUC(func(p *verbs.Path) { p.SendPSN = 100 })
		b.receive(1, 4*kib)
		a.post(a.message(3000))
		return say(b.received(1))
	}},
	{"UC write with a wrong key, then a send", func(r *rig) string {
		a, b := r.pairOverUC()
		pattern(a.memory.Bytes)
		b.receive(1, 0)
		a.post(a.write(8, wrongKey(b.memory)), withImmediate(a.message(0)))
		return say(a.sent(2), b.received(1), holds(b.memory.Bytes))
	}},
	{"Read and compare-and-swap on UC", func(r *rig) string {
		a, b := r.pairOverUC()
		return say(a.tries(read(b.memory.Remote(0), a.memory.SGE(0, 8))), a.tries(a.compareSwap(0, b.memory.Remote(0), 0, 1)))
	}},
}

func (r *rig) pairOverUC(adjust ...func(*verbs.Path)) (a, b *end) {
	return connect(r.newEnd(0, over(verbs.UC)), r.newEnd(1, over(verbs.UC)), adjust...)
}

// missThenHit posts a receive between two sends. Nothing says when the first has met the
// empty queue, so it gets ample time.
func missThenHit(a, b *end, first, second verbs.SendRequest) string {
	a.post(first)
	sent := a.sent(1)
	for range 4 {
		a.settle()
	}
	b.receive(1, 4*kib)
	a.post(second)
	return say(sent, b.received(1))
}
