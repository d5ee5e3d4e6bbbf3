package conformance

import (
	"errors"
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Waits are counted in ticks slept, which a pause of the machine cannot use up.
const (
	tick = time.Millisecond
	// patience bounds each wait. It outlasts the retries of a NIC that has a floor under its ack timeout.
	patience = 6000
	// quiet is how long an experiment watches for something that may not happen.
	quiet = 50

	kib        = 1 << 10
	memorySize = 64 * kib
	cqDepth    = 128
)

// rig builds queue pairs on a bench.
type rig struct {
	Bench
	closers []func() error
}

func (r *rig) later(closer func() error) { r.closers = append(r.closers, closer) }

func (r *rig) within(ticks int, done func() bool) bool {
	for range ticks {
		if done() {
			return true
		}
		r.Sleep(tick)
	}
	return false
}

func (r *rig) await(what string, done func() bool) {
	if !r.within(patience, done) {
		check(fmt.Errorf("waited %v for %s", patience*tick, what))
	}
}

func (r *rig) settle() { r.within(quiet, func() bool { return false }) }

func (r *rig) newCQ(side, depth int) verbs.CQ {
	cq := must(r.Devices[side].CreateCQ(depth))
	r.later(cq.Close)
	return cq
}

func (r *rig) newRegion(side, size int, access verbs.Access) *verbs.Region {
	region := must(r.Devices[side].Register(size, access))
	r.later(func() error { return r.Devices[side].Deregister(region) })
	return region
}

func (r *rig) newSRQ(side, depth int) verbs.SRQ {
	srq := must(r.Devices[side].CreateSRQ(depth))
	r.later(srq.Close)
	return srq
}

// end is a queue pair with its own completion queues and memory.
type end struct {
	*rig
	verbs.QP
	device verbs.Device
	config verbs.QPConfig
	memory *verbs.Region
	path   verbs.Path
	posted uint64 // sends, which is the next one's ID
	ready  uint64 // likewise for receives
}

type option func(*verbs.QPConfig)

func over(t verbs.Transport) option { return func(c *verbs.QPConfig) { c.Transport = t } }
func depths(n int) option           { return func(c *verbs.QPConfig) { c.SendDepth, c.RecvDepth = n, n } }
func sharing(srq verbs.SRQ) option  { return func(c *verbs.QPConfig) { c.SRQ = srq } }

func (r *rig) newEnd(side int, options ...option) *end {
	e := &end{rig: r, device: r.Devices[side], memory: r.newRegion(side, memorySize, verbs.RemoteWrite)}
	e.config = verbs.QPConfig{
		SendCQ: r.newCQ(side, cqDepth), RecvCQ: r.newCQ(side, cqDepth),
		SendDepth: 32, RecvDepth: 32, MaxSGE: 3, MaxInline: 64,
	}
	for _, apply := range options {
		apply(&e.config)
	}
	e.QP = must(e.device.CreateQP(e.config))
	r.later(func() error {
		if e.QP == nil {
			return nil
		}
		return e.Close()
	})
	return e
}

// vanish destroys the queue pair, as the death of its process would.
func (e *end) vanish() {
	check(e.Close())
	e.QP = nil
}

func (e *end) routeTo(peer *end) verbs.Route {
	return verbs.Route{Local: e.device.Info().Addresses[0], Peer: peer.device.Info().Addresses[0]}
}

// pathTo has both PSNs about to wrap.
func (e *end) pathTo(peer *end) verbs.Path {
	return verbs.Path{
		Route: e.routeTo(peer), PeerQP: peer.Number(), SendPSN: 0xfffffd, RecvPSN: 0xfffffd, MTU: 1024,
		AckTimeout: 20, Retry: 6, RNRRetry: verbs.RNRRetryForever, RNRDelay: 14, MaxRdAtomic: 1, PeerRdAtomic: 2,
	}
}

// connect lets adjust change the path from a to b.
func connect(a, b *end, adjust ...func(*verbs.Path)) (_, _ *end) {
	a.path, b.path = a.pathTo(b), b.pathTo(a)
	for _, change := range adjust {
		change(&a.path)
	}
	check(a.Connect(a.path))
	check(b.Connect(b.path))
	return a, b
}

func (r *rig) pair(adjust ...func(*verbs.Path)) (a, b *end) {
	return connect(r.newEnd(0), r.newEnd(1), adjust...)
}

// offer numbers the requests and posts them in one batch. It returns how many the queue had room for.
func (e *end) offer(requests ...verbs.SendRequest) int {
	for i := range requests {
		requests[i].ID = e.posted + uint64(i)
	}
	n := accepted(e.PostSend(requests))
	e.posted += uint64(n)
	return n
}

func accepted(n int, err error) int {
	if !errors.Is(err, verbs.ErrQueueFull) {
		check(err)
	}
	return n
}

func (e *end) post(requests ...verbs.SendRequest) {
	if e.offer(requests...) < len(requests) {
		check(verbs.ErrQueueFull)
	}
}

// receive posts count receives of size bytes, each in the buffer that its ID numbers.
func (e *end) receive(count, size int) {
	for range count {
		e.receiveInto(e.memory.SGE(int(e.ready)*size, size))
	}
}

func (e *end) receiveInto(buffer verbs.SGE) {
	must(e.PostRecv([]verbs.RecvRequest{{ID: e.ready, Buffer: buffer}}))
	e.ready++
}

func (r *rig) take(cq verbs.CQ, count int) completions {
	taken, n := make(completions, count), 0
	if !r.within(patience, func() bool {
		n += must(cq.Poll(taken[n:]))
		return n == count
	}) {
		check(fmt.Errorf("waited %v for %d completions, and got %v", patience*tick, count, taken[:n]))
	}
	return taken
}

func (e *end) sent(count int) completions     { return e.own(e.take(e.config.SendCQ, count)) }
func (e *end) received(count int) completions { return e.own(e.take(e.config.RecvCQ, count)) }

// own checks that completions carry consecutive IDs and the queue pair's number, as failed ones must too.
func (e *end) own(all completions) completions {
	for i, c := range all {
		if c.QP != e.Number() || c.ID != all[0].ID+uint64(i) {
			check(fmt.Errorf("completion %d of %v is out of order, or names another queue pair", i+1, all))
		}
	}
	return all
}

// leftIn returns what is in a completion queue after a quiet while.
func (r *rig) leftIn(cq verbs.CQ) completions {
	r.settle()
	left := make(completions, cqDepth)
	return left[:must(cq.Poll(left))]
}

func (e *end) state() verbs.QPState { return must(e.Query()).State }

func (e *end) awaitError() {
	e.await("the error state", func() bool { return e.state() == verbs.StateError })
}

func takeEvents(d verbs.Device) (events []verbs.Event) {
	for event, ok := d.NextEvent(); ok; event, ok = d.NextEvent() {
		events = append(events, event)
	}
	return events
}
