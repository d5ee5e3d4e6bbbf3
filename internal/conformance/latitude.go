package conformance

import (
	"bytes"
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// latitude has the experiments on which devices are known to differ.
var latitude = []Experiment{
	{"Ask for 16 send slots", func(r *rig) string {
		a, _ := connect(r.newEnd(0, depths(16)), r.newEnd(1))
		return granted(a.offer(times(plenty, a.message(8))...), must(a.Query()).SendDepth) // the peer has no receive, so none can finish
	}},
	{"Ask for 16 receive slots", func(r *rig) string {
		a := r.newEnd(0, depths(16))
		return granted(fill(a), must(a.Query()).RecvDepth)
	}},
	{"Ask for 16 SRQ slots", func(r *rig) string { return fmt.Sprint(fill(r.newSRQ(0, 16)), " granted") }},
	{"Ask for 3 gather pieces and 64 bytes inline", func(r *rig) string {
		held := must(r.newEnd(0).Query())
		return fmt.Sprintf("%d and %d granted", held.MaxSGE, held.MaxInline)
	}},
	{"200 paced unsignalled writes, 16 slots", (*rig).unsignalledWrites},
	{"A send has completed but is not polled", func(r *rig) string {
		a, b := connect(r.newEnd(0, depths(1)), r.newEnd(1))
		write := a.write(8, b.memory.Remote(0))
		check(a.config.SendCQ.Arm())
		a.post(times(max(1, min(must(a.Query()).SendDepth, cqDepth/2)), write)...)
		r.await("the completion", a.config.SendCQ.TakeEvent)
		return either(a.offer(write) == 1, "its slot is free", "its slot is taken")
	}},
	{"A receive has completed but is not polled", func(r *rig) string {
		a, b := connect(r.newEnd(0), r.newEnd(1, depths(1)))
		fill(b)
		a.post(a.message(0))
		a.sent(1)
		return either(fill(b) > 0, "its slot is free", "its slot is taken")
	}},
	{"20 completions into a CQ of 4", (*rig).overrun},
	{"Peer gone, retry count 7", (*rig).retrySeven},
	{"Send longer than the receive", badReceive(func(s *verbs.SGE) { s.Length-- })},
	{"Receive with a wrong key", badReceive(func(s *verbs.SGE) { s.LKey ^= 1 })},
	{"Send with a wrong key", badSend(func(s *verbs.SGE) { s.LKey ^= 1 })},
	{"Send from past the end of its region", badSend(func(s *verbs.SGE) { s.Addr += memorySize - 7 })},
	{"Write that gives the peer's local key", func(r *rig) string {
		a, b := r.pair()
		a.post(a.write(8, verbs.RemoteAddr{Addr: b.memory.Addr, RKey: b.memory.LKey}))
		return code(a.sent(1)[0].Status)
	}},
	{"Event at the target of a refused write", func(r *rig) string {
		a, b := r.pair()
		a.post(a.write(8, b.memory.Remote(-1)))
		b.awaitError()
		return b.events()
	}},
	{"Event at the receiver after an MTU mismatch", func(r *rig) string {
		a, b := r.mismatched()
		a.post(a.message(8 * kib))
		b.awaitError()
		return b.events()
	}},
	{"Atomic at an address that is not aligned", func(r *rig) string {
		target := r.newNumber(0)
		a, _ := r.pair()
		if tried := a.tries(a.fetchAdd(0, target.Remote(4), 1)); tried != refusal(nil) {
			return tried
		}
		return say(a.sent(1))
	}},
	{"Gather list with an empty piece", func(r *rig) string {
		a, _ := r.pair()
		request := a.message(8)
		request.Gather = append(request.Gather, a.memory.SGE(0, 0))
		return a.tries(request)
	}},
	{"Receive posted after `Break`", func(r *rig) string {
		a, _ := r.pair()
		a.receive(1, 8)
		check(a.Break())
		a.received(1)
		for range 5 {
			r.settle() // for the flush to end
		}
		a.receive(1, 8)
		left := r.leftIn(a.config.RecvCQ)
		return either(len(left) == 0, "stays posted", say(left))
	}},
	{"Send from a queue pair other than the connected one", func(r *rig) string {
		a, b := r.pair()
		stranger := r.newEnd(0)
		check(stranger.Connect(stranger.pathTo(b)))
		b.receive(2, 8)
		stranger.post(stranger.message(1))
		r.settle()
		a.post(a.message(2), a.message(2))
		return either(b.received(1)[0].Length == 1, "delivered", "dropped")
	}},
	{"`Length` of a send's completion", func(r *rig) string {
		sent, _ := r.exchange()
		return either(sent.Length == 8, "the length sent", undefined(sent.Length == poisonWord, sent.Length == 0))
	}},
	{"`Imm` of a receive without one", func(r *rig) string {
		_, received := r.exchange()
		return undefined(received.Imm == poisonedImmediate, received.Imm == verbs.Immediate{})
	}},
	{"`Kind`, `Length` and `Imm` of a failed completion", func(r *rig) string {
		a, _ := r.pair()
		a.receive(1, 8)
		check(a.Break())
		c := a.received(1)[0]
		return undefined(c.Kind == poison && c.Length == poisonWord && c.Imm == poisonedImmediate, c.Kind == 0 && c.Length == 0 && c.Imm == verbs.Immediate{})
	}},
	{"The GRH before a datagram", (*rig).routeHeader},
	{"Datagram longer than the MTU", func(r *rig) string {
		a, b, datagram := r.datagrams()
		b.receive(1, 8*kib)
		a.post(datagram(a.device.Info().MTU+1, b))
		return say(code(a.sent(1)[0].Status), either(len(r.leftIn(b.config.RecvCQ)) == 0, "not delivered", "delivered"))
	}},
	{"Datagram longer than the receive", func(r *rig) string {
		a, b, datagram := r.datagrams()
		b.receive(2, verbs.GRHSize+7)
		a.post(datagram(8, b), datagram(7, b))
		return b.afterShortReceive(verbs.GRHSize + 7)
	}},
	{"UC send longer than the receive", func(r *rig) string {
		a, b := r.pairOverUC()
		b.receive(2, 7)
		a.post(a.message(8), a.message(7))
		return b.afterShortReceive(7)
	}},
	{"A CQ's `FD`", (*rig).eventDescriptor},
}

// plenty is more slots than any device grants for 16.
const plenty = 1024

func fill(queue verbs.ReceiveQueue) int {
	return accepted(queue.PostRecv(make([]verbs.RecvRequest, plenty)))
}

func granted(taken, reported int) string {
	return fmt.Sprint(taken, " granted", either(taken == reported, "", fmt.Sprint(", ", reported, " reported")))
}

// The simulator fills what the contract leaves undefined with poison.
const (
	poison     = 0xA5
	poisonWord = 0xA5A5A5A5
)

var poisonedImmediate = verbs.Immediate{poison, poison, poison, poison}

func undefined(poisoned, zero bool) string {
	return either(poisoned, "poisoned", either(zero, "zero", "something else"))
}

func (r *rig) unsignalledWrites() string {
	a, b := connect(r.newEnd(0, depths(16)), r.newEnd(1))
	a.memory.Bytes[0] = 1
	n := 0
	for ; n < 200; n++ {
		// A queue that is only waiting for an acknowledgement gets time for it.
		if !r.within(20*quiet, func() bool { return a.offer(unsignalled(a.write(1, b.memory.Remote(n)))) == 1 }) {
			break
		}
		r.await("the write", func() bool { return b.memory.Bytes[n] == 1 })
	}
	return fmt.Sprint(n, " accepted")
}

func (r *rig) overrun() string {
	cq := r.newCQ(0, 4)
	a, b := connect(r.newEnd(0, func(c *verbs.QPConfig) { c.SendCQ = cq }), r.newEnd(1))
	b.receive(21, 8)
	a.post(times(20, a.message(8))...)
	var events []verbs.Event
	r.within(20*quiet, func() bool {
		events = takeEvents(a.device)
		return len(events) > 0
	})
	r.settle() // for the rest to finish
	kept := len(r.leftIn(cq))
	event := "no event"
	if len(events) > 0 {
		event = code(events[0].Kind)
	}
	later := a.tries(a.message(8)) == refusal(nil) && len(r.leftIn(cq)) > 0
	return say(event, fmt.Sprint(kept, " kept"), either(later, "later ones arrive", "later ones are lost"))
}

func (r *rig) retrySeven() string {
	a, b := r.pair(func(p *verbs.Path) { p.Retry, p.AckTimeout = 7, 12 })
	b.vanish()
	a.post(a.message(8))
	for start := r.Now(); r.Now()-start < patience*tick; r.Sleep(quiet * tick) {
		if a.state() == verbs.StateError {
			return say(a.sent(1))
		}
	}
	return fmt.Sprint("still retries after ", patience*tick)
}

// badReceive sends 16 bytes into a spoiled receive, and a sound one waits behind it.
func badReceive(spoil func(*verbs.SGE)) func(*rig) string {
	return func(r *rig) string {
		a, b := r.pair()
		buffer := b.memory.SGE(0, 16)
		spoil(&buffer)
		b.receiveInto(buffer)
		b.receive(1, 16)
		a.post(a.message(16))
		return fmt.Sprintf("sender %v, receiver %v", a.sent(1), thenFlushed(b.received(2)))
	}
}

// badSend sends from spoiled memory, and a sound send waits behind it.
func badSend(spoil func(*verbs.SGE)) func(*rig) string {
	return func(r *rig) string {
		a, b := r.pair()
		b.receive(2, 8)
		bad := a.message(8)
		spoil(&bad.Gather[0])
		a.post(bad, a.message(8))
		return fmt.Sprint(thenFlushed(a.sent(2)), either(len(r.leftIn(b.config.RecvCQ)) == 0, "", "; delivered"))
	}
}

// thenFlushed leaves out the second of two completions if it is the flush that must follow an error.
func thenFlushed(two completions) completions {
	if two[1].Status == verbs.Flushed {
		return two[:1]
	}
	return two
}

func (r *rig) exchange() (sent, received verbs.Completion) {
	a, b := r.pair()
	b.receive(1, 8)
	a.post(a.message(8))
	return a.sent(1)[0], b.received(1)[0]
}

func (r *rig) routeHeader() string {
	a, b, datagram := r.datagrams()
	b.receive(1, 100)
	a.post(datagram(8, b))
	b.received(1)
	header, route := b.memory.Bytes[:verbs.GRHSize], a.routeTo(b)
	if bytes.HasSuffix(header, append(route.Local.GID.Unmap().AsSlice(), route.Peer.GID.Unmap().AsSlice()...)) {
		return either(route.Local.GID.Is4In6(), "ends with the IPv4 header", "ends with the two GIDs")
	}
	return undefined(bytes.Equal(header, times[byte](verbs.GRHSize, poison)), bytes.Equal(header, make([]byte, verbs.GRHSize)))
}

// afterShortReceive is for an end that was sent a byte too much, and then a message that fits.
func (e *end) afterShortReceive(fits uint32) string {
	first := e.received(1)
	if c := first[0]; c.Status == verbs.Success && c.ID == 0 && c.Length == fits {
		return "dropped; the receive stays posted"
	}
	e.settle()
	return say(first, either(e.state() == verbs.StateError, "the queue pair fails", "the queue pair goes on"))
}

func (r *rig) eventDescriptor() string {
	a, b := r.pair()
	cq := a.config.SendCQ
	if cq.FD() < 0 {
		return fmt.Sprint(cq.FD())
	}
	readable := func() bool {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(cq.FD()), Events: unix.POLLIN}}, 0)
		return err == nil && n == 1
	}
	check(cq.Arm())
	early := readable()
	a.post(a.write(8, b.memory.Remote(0)))
	r.await("the descriptor", readable)
	return either(!early && cq.TakeEvent() && !readable(), "readable while an event waits", "readable with no event")
}
