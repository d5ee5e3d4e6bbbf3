package conformance

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var transfers = []Experiment{
	{"Send of 1 byte", sendOf(verbs.RC, 1)},
	{"Send of one MTU", sendOf(verbs.RC, 1024)},
	{"Send of one byte more", sendOf(verbs.RC, 1025)},
	{"Send that just fits its receive", sendOf(verbs.RC, memorySize)},
	{"Two unsignalled sends and a signalled one", func(r *rig) string {
		a, b := r.pair()
		b.receive(3, 8)
		a.post(unsignalled(a.message(1)), unsignalled(a.message(2)), a.message(3))
		return say(b.received(3), fmt.Sprint("request ", a.sent(1)[0].ID, " completes"), r.leftIn(a.config.SendCQ))
	}},
	{"Gather list that is reused at once", func(r *rig) string {
		a, b := r.pair()
		source, request := pattern(a.memory.Bytes), a.message(0)
		request.Gather = []verbs.SGE{a.memory.SGE(30000, 20000), a.memory.SGE(7, 1), a.memory.SGE(100, 19000)}
		a.post(request)
		clear(request.Gather)
		b.receive(1, memorySize)
		return say(b.received(1), holds(b.memory.Bytes, source[30000:50000], source[7:8], source[100:19100]))
	}},
	{"Inline data with no key, overwritten after the post", func(r *rig) string {
		a, b := r.pair()
		source, request := pattern(a.memory.Bytes[:200]), a.message(0)
		request.Inline, request.Gather = true, []verbs.SGE{{Addr: a.memory.Addr + 100, Length: 24}, {Addr: a.memory.Addr, Length: 40}}
		a.post(request)
		clear(a.memory.Bytes)
		b.receive(1, 64)
		return say(b.received(1), holds(b.memory.Bytes, source[100:124], source[:40]))
	}},
	{"Send with an immediate", func(r *rig) string {
		a, b := r.pair()
		b.receive(1, 4*kib)
		a.post(withImmediate(a.message(3000)))
		return say(b.received(1))
	}},
	{"Empty sends with an immediate, into empty receives", func(r *rig) string {
		a, b := r.pair()
		b.receive(2, 0)
		a.post(times(2, withImmediate(a.message(0)))...)
		return say(b.received(2))
	}},
	{"Write with no receive posted", func(r *rig) string {
		a, b := r.pair()
		want := pattern(a.memory.Bytes[:5000])
		a.post(a.write(5000, b.memory.Remote(11)))
		return say(a.sent(1), r.leftIn(b.config.RecvCQ), holds(b.memory.Bytes, make([]byte, 11), want))
	}},
	{"Two writes of 1 MiB, and one of 512 KiB with an immediate", func(r *rig) string {
		const mib = kib * kib
		source, target := r.newRegion(0, 5*mib/2, verbs.LocalOnly), r.newRegion(1, 5*mib/2, verbs.RemoteWrite)
		a, b := r.pair()
		want := pattern(source.Bytes)
		segment := func(offset, length int) verbs.SendRequest {
			return verbs.SendRequest{Op: verbs.OpWrite, Gather: []verbs.SGE{source.SGE(offset, length)}, Remote: target.Remote(offset)}
		}
		b.receive(2, 8)
		a.post(segment(0, mib), segment(mib, mib), withImmediate(segment(2*mib, mib/2)))
		return say(b.received(1), holds(target.Bytes, want), holds(b.memory.Bytes), r.leftIn(b.config.RecvCQ))
	}},
	{"Empty write with an immediate and no key", func(r *rig) string {
		a, b := r.pair()
		b.receive(1, 0)
		a.post(withImmediate(a.write(0, verbs.RemoteAddr{})))
		return say(a.sent(1), b.received(1))
	}},
	{"Send between two queue pairs of one device", func(r *rig) string {
		a, b := connect(r.newEnd(0), r.newEnd(0))
		b.receive(1, 4*kib)
		a.post(a.message(3000))
		return say(b.received(1))
	}},
	{"State and path as read back, with PSNs that wrap", func(r *rig) string {
		a, b := r.newEnd(0), r.newEnd(1)
		before := a.state()
		connect(a, b, func(p *verbs.Path) { p.RNRRetry, p.RNRDelay, p.TrafficClass = 5, 9, 32 })
		held := must(a.Query())
		b.receive(1, 5*kib)
		a.post(a.message(5 * kib))
		a.sent(1)
		r.settle()
		return say(fmt.Sprint("state ", before, " then ", held.State), either(held.Path == a.path, "the path given", fmt.Sprintf("%+v", held.Path)),
			fmt.Sprint("PSNs ", must(a.Query()).Path.SendPSN, " and ", must(b.Query()).Path.RecvPSN))
	}},
}

func sendOf(transport verbs.Transport, size int) func(*rig) string {
	return func(r *rig) string {
		a, b := connect(r.newEnd(0, over(transport)), r.newEnd(1, over(transport)))
		want := pattern(a.memory.Bytes[:size])
		b.receive(1, memorySize)
		a.post(a.message(size))
		return say(a.sent(1), b.received(1), holds(b.memory.Bytes, want))
	}
}
