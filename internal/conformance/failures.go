package conformance

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var failures = []Experiment{
	{"20 sends to 16 receives, RNR retry 0", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.RNRRetry = 0 })
		b.receive(16, 8)
		a.post(times(20, a.message(8))...)
		sent := a.sent(20)
		a.awaitError()
		return say(sent, b.received(16), either(b.state() == verbs.StateReady, "the receiver goes on", "the receiver fails"))
	}},
	{"Send with no receive, RNR retry 3", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.RNRRetry, p.RNRDelay = 3, 1 })
		start := r.Now()
		a.post(a.message(8))
		return say(a.sent(1), either(r.Now()-start >= 2*b.path.RNRDelay.Duration(), "after the receiver's delays", "too soon"))
	}},
	{"Send with a late receive, RNR retry 7", lateReceiver(func(a, _ *end) verbs.SendRequest { return a.message(3000) })},
	{"Write with an immediate and a late receive, RNR retry 7", lateReceiver(func(a, b *end) verbs.SendRequest {
		return withImmediate(a.write(3000, b.memory.Remote(0)))
	})},
	{"Peer gone, six retries of 67 ms", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.AckTimeout = 14 })
		b.vanish()
		start := r.Now()
		a.post(a.message(8), a.message(8))
		return say(a.sent(2), either(r.Now()-start >= 6*a.path.AckTimeout.Duration(), "after the retries", "too soon"))
	}},
	{"Peer gone, no ack timeout and no retry", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.AckTimeout, p.Retry = 0, 0 })
		b.vanish()
		a.post(a.message(8))
		return either(r.within(10*quiet, func() bool { return a.state() == verbs.StateError }), "gives up", "still waits")
	}},
	{"Peer that connects late", func(r *rig) string {
		a, b := r.newEnd(0), r.newEnd(1)
		path := a.pathTo(b)
		path.AckTimeout = 18
		check(a.Connect(path))
		b.receive(2, 8)
		a.post(a.message(8))
		before := r.leftIn(b.config.RecvCQ)
		check(b.Connect(b.pathTo(a)))
		return say(before, a.sent(1), r.leftIn(b.config.RecvCQ))
	}},
	{"Packet from the past, then one in sequence", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.SendPSN-- })
		b.receive(2, 8)
		a.post(a.message(1), a.message(2))
		return say(a.sent(2), r.leftIn(b.config.RecvCQ))
	}},
	{"Packet from the future", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.SendPSN, p.AckTimeout = 100, 10 })
		b.receive(1, 8)
		a.post(a.message(8))
		return say(a.sent(1), r.leftIn(b.config.RecvCQ))
	}},
	{"Unsignalled write with a wrong key", refusedWrite(func(b *end) verbs.RemoteAddr { return wrongKey(b.memory) })},
	{"Write that ends one byte past its region", refusedWrite(func(b *end) verbs.RemoteAddr { return b.memory.Remote(memorySize - 7) })},
	{"Write that starts one byte before it", refusedWrite(func(b *end) verbs.RemoteAddr { return b.memory.Remote(-1) })},
	{"Write to a local region", refusedWrite(func(b *end) verbs.RemoteAddr { return b.newRegion(1, 8, verbs.LocalOnly).Remote(0) })},
	{"Write to a deregistered region", refusedWrite(func(b *end) verbs.RemoteAddr {
		region := must(b.device.Register(8, verbs.RemoteWrite))
		target := region.Remote(0)
		check(b.device.Deregister(region))
		return target
	})},
	{"Send before the queue pair is connected", func(r *rig) string {
		a := r.newEnd(0)
		return a.tries(a.message(8))
	}},
	{"Short and long send to a peer with half the MTU", func(r *rig) string {
		a, _ := r.mismatched()
		a.post(a.message(512), a.message(8*kib))
		return say(a.sent(2))
	}},
	{"`Break` with work posted, then another send", func(r *rig) string {
		a, _ := r.pair()
		a.receive(2, 8)
		a.post(unsignalled(a.message(8)), a.message(8))
		check(a.Break())
		seen := say(fmt.Sprint("state ", a.state()), a.sent(2), a.received(2))
		a.post(a.message(8))
		return say(seen, a.sent(1))
	}},
	{"`Break` at the peer, then a send", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.AckTimeout = 10 })
		a.receive(1, 8)
		check(b.Break())
		before := r.leftIn(a.config.RecvCQ)
		a.post(a.message(8))
		return say(before, a.sent(1), a.received(1))
	}},
	{"More pieces than were granted, more inline bytes, then a sound send", func(r *rig) string {
		a, b := r.pair()
		granted := must(a.Query())
		scattered, long := a.message(0), a.message(granted.MaxInline+1)
		scattered.Gather, long.Inline = times(granted.MaxSGE+1, a.memory.SGE(0, 1)), true
		seen := say(a.tries(scattered), a.tries(long))
		b.receive(1, 8)
		a.post(a.message(8))
		return say(seen, a.sent(1))
	}},
}

func lateReceiver(request func(a, b *end) verbs.SendRequest) func(*rig) string {
	return func(r *rig) string {
		a, b := r.pair()
		want := pattern(a.memory.Bytes[:3000])
		a.post(request(a, b))
		before := r.leftIn(a.config.SendCQ) // which is time for more refusals than any count allows
		b.receive(1, 3000)
		return say(before, a.sent(1), b.received(1), holds(b.memory.Bytes, want))
	}
}

func wrongKey(region *verbs.Region) verbs.RemoteAddr {
	return verbs.RemoteAddr{Addr: region.Addr, RKey: region.RKey ^ 1}
}

// refusedWrite posts a bad write, and a sound one waits behind it.
func refusedWrite(target func(b *end) verbs.RemoteAddr) func(*rig) string {
	return func(r *rig) string {
		a, b := r.pair()
		pattern(a.memory.Bytes)
		a.post(unsignalled(a.write(8, target(b))), unsignalled(a.write(8, b.memory.Remote(0))))
		return say(a.sent(2), bothFail(a, b), holds(b.memory.Bytes))
	}
}

func bothFail(a, b *end) string {
	a.awaitError()
	return either(b.within(20*quiet, func() bool { return b.state() == verbs.StateError }), "both ends fail", "only the sender fails")
}

// mismatched is a sender, and a receiver with half its MTU and two receives.
func (r *rig) mismatched() (a, b *end) {
	b, a = connect(r.newEnd(1), r.newEnd(0), func(p *verbs.Path) { p.MTU /= 2 })
	b.receive(2, 8*kib)
	return a, b
}
