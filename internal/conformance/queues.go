package conformance

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var queues = []Experiment{
	{"Eight completions in a CQ that is armed once", func(r *rig) string {
		a, b := r.pair()
		cq := b.config.RecvCQ
		b.receive(8, 8)
		check(cq.Arm())
		early := cq.TakeEvent()
		a.post(times(8, a.message(8))...)
		b.received(8)
		r.await("the event", cq.TakeEvent)
		r.settle()
		return either(early || cq.TakeEvent(), "several events", "one event")
	}},
	{"Arming a CQ that is not empty, then another completion", func(r *rig) string {
		a, b := r.pair()
		cq := b.config.RecvCQ
		b.receive(2, 8)
		a.post(a.message(8))
		a.sent(1)
		r.settle()
		check(cq.Arm())
		if r.within(quiet, cq.TakeEvent) {
			return "an event at once"
		}
		a.post(a.message(8))
		r.await("the event", cq.TakeEvent)
		return say("an event for the second", b.received(2))
	}},
	{"A flushed receive, with split CQs that are both armed", func(r *rig) string {
		a, _ := r.pair()
		check(a.config.SendCQ.Arm())
		check(a.config.RecvCQ.Arm())
		a.receive(1, 8)
		check(a.Break())
		r.await("the event", a.config.RecvCQ.TakeEvent)
		return say(a.received(1), r.leftIn(a.config.SendCQ), either(a.config.SendCQ.TakeEvent(), "two events", "one event"))
	}},
	{"One CQ for both directions of two queue pairs", func(r *rig) string {
		cq := r.newCQ(0, 4)
		shared := func(c *verbs.QPConfig) { c.SendCQ, c.RecvCQ = cq, cq }
		a, b := connect(r.newEnd(0, shared), r.newEnd(0, shared))
		b.receive(1, 8)
		a.post(a.message(8))
		both := r.take(cq, 2)
		if both[0].QP != a.Number() { // either may come first
			both[0], both[1] = both[1], both[0]
		}
		return say(a.own(both[:1]), b.own(both[1:]))
	}},
	{"20 rounds of three unsignalled writes and a signalled one, 4 slots", func(r *rig) string {
		a, b := connect(r.newEnd(0, depths(4)), r.newEnd(1))
		write := a.write(8, b.memory.Remote(0))
		var last uint64
		for range 20 {
			a.post(append(times(3, unsignalled(write)), write)...)
			last = a.sent(1)[0].ID
		}
		return fmt.Sprint("request ", last, " completes")
	}},
	{"Two queue pairs on an SRQ", func(r *rig) string {
		s := r.newShared()
		s.supply(0, 1)
		var seen []any
		for _, i := range []int{1, 0} {
			s.senders[i].memory.Bytes[0] = byte(10 + i)
			s.senders[i].post(s.senders[i].message(1))
			id := s.receivers[i].received(1)[0].ID % 2
			seen = append(seen, fmt.Sprint("receive ", id, " holds ", s.buffers.Bytes[8*id]))
		}
		return say(seen...)
	}},
	{"Send to an SRQ that is empty at first", func(r *rig) string {
		s := r.newShared()
		s.senders[0].post(s.senders[0].message(8))
		before := r.leftIn(s.senders[0].config.SendCQ)
		s.supply(0)
		return say(before, s.receivers[0].received(1))
	}},
	{"`Break` of one queue pair on an SRQ, then a send to the other", func(r *rig) string {
		s := r.newShared()
		s.supply(0)
		check(s.receivers[0].Break())
		seen := say(r.leftIn(s.receivers[0].config.RecvCQ), s.receivers[0].events())
		s.senders[1].post(s.senders[1].message(8))
		return say(seen, s.receivers[1].received(1))
	}},
	{"Connecting twice", func(r *rig) string {
		a, _ := r.pair()
		return refusal(a.Connect(a.path))
	}},
}

// shared is two connections whose receivers have one SRQ.
type shared struct {
	srq                verbs.SRQ
	buffers            *verbs.Region
	senders, receivers [2]*end
}

func (r *rig) newShared() *shared {
	s := &shared{buffers: r.newRegion(1, 32, verbs.LocalOnly), srq: r.newSRQ(1, 4)}
	for i := range s.senders {
		s.senders[i], s.receivers[i] = connect(r.newEnd(0), r.newEnd(1, sharing(s.srq)))
	}
	return s
}

func (s *shared) supply(ids ...int) {
	for _, id := range ids {
		must(s.srq.PostRecv([]verbs.RecvRequest{{ID: uint64(id), Buffer: s.buffers.SGE(8*id, 8)}}))
	}
}
