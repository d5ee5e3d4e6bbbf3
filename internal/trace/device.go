// Package trace records every verbs call made on a device, under its name in
// libibverbs, with its arguments and result. Recording never blocks, and on the
// data path it does not allocate: when the log is full, records are dropped and
// counted.
//
// Calls that found nothing, such as empty polls, are folded into one line for
// each run. It is recorded when the run ends, at the latest by Close.
package trace

import (
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Wrap returns a device that records its calls in the log. The clock is read by
// whichever goroutine makes a call.
func Wrap(d verbs.Device, clock func() time.Duration) (verbs.Device, *Log) {
	log := &Log{clock: clock, slots: make([]slot, capacity)}
	info := d.Info()
	log.note(clock(), nil, "ibv_open_device name=%s port=%d -> mtu=%d", info.Name, info.Port, info.MTU)
	return &device{inner: d, log: log}, log
}

type device struct {
	inner verbs.Device
	log   *Log
	// Things that the device does not number are numbered in order of creation.
	cqs, srqs, ahs atomic.Uint32
	missedEvents   atomic.Int64
}

func (d *device) Info() verbs.Info { return d.inner.Info() }

// Counters is not recorded, as it is no verbs call.
func (d *device) Counters() (verbs.Counters, error) { return d.inner.Counters() }

func (d *device) Register(size int, access verbs.Access) (*verbs.Region, error) {
	at := d.log.clock()
	region, err := d.inner.Register(size, access)
	result, rights := "", "LOCAL_WRITE"
	if err == nil {
		result = outcome(nil, "addr=%#x lkey=%#x rkey=%#x", region.Addr, region.LKey, region.RKey)
	}
	if access&verbs.RemoteWrite != 0 {
		rights += "|REMOTE_WRITE"
	}
	if access&verbs.RemoteRead != 0 {
		rights += "|REMOTE_READ"
	}
	if access&verbs.RemoteAtomic != 0 {
		rights += "|REMOTE_ATOMIC"
	}
	if access&verbs.RelaxedOrdering != 0 {
		rights += "|RELAXED_ORDERING"
	}
	if access&verbs.HugePages != 0 {
		rights += " pages=huge"
	}
	d.log.note(at, err, "ibv_reg_mr length=%d access=%s ->%s", size, rights, result)
	return region, err
}

func (d *device) Deregister(region *verbs.Region) error {
	return d.log.simple(func() error { return d.inner.Deregister(region) }, "ibv_dereg_mr lkey=%#x", region.LKey)
}

// simple makes and records a call whose only result is its error.
func (l *Log) simple(do func() error, format string, args ...any) error {
	at := l.clock()
	err := do()
	l.note(at, err, format+" ->%s", append(args, outcome(err, "ok"))...)
	return err
}

func (d *device) CreateCQ(depth int) (verbs.CQ, error) {
	at, number := d.log.clock(), d.cqs.Add(1)
	inner, err := d.inner.CreateCQ(depth)
	d.log.note(at, err, "ibv_create_cq cqe=%d ->%s", depth, outcome(err, "cq=%d", number))
	if err != nil {
		return nil, err
	}
	return &completionQueue{inner: inner, log: d.log, number: number}, nil
}

func (d *device) CreateSRQ(depth int) (verbs.SRQ, error) {
	at, number := d.log.clock(), d.srqs.Add(1)
	inner, err := d.inner.CreateSRQ(depth)
	d.log.note(at, err, "ibv_create_srq max_wr=%d ->%s", depth, outcome(err, "srq=%d", number))
	if err != nil {
		return nil, err
	}
	return &sharedQueue{inner: inner, log: d.log, number: number}, nil
}

func (d *device) CreateAH(route verbs.Route) (verbs.AH, error) {
	at, number := d.log.clock(), d.ahs.Add(1)
	inner, err := d.inner.CreateAH(route)
	d.log.note(at, err, "ibv_create_ah %s ->%s", describeRoute(route), outcome(err, "ah=%d", number))
	if err != nil {
		return nil, err
	}
	return &addressHandle{inner: inner, log: d.log, number: number}, nil
}

func (d *device) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	// What is not ours goes through as it is, for the device to refuse.
	var sendCQ, recvCQ, srq uint32
	if cq, ok := config.SendCQ.(*completionQueue); ok {
		config.SendCQ, sendCQ = cq.inner, cq.number
	}
	if cq, ok := config.RecvCQ.(*completionQueue); ok {
		config.RecvCQ, recvCQ = cq.inner, cq.number
	}
	if shared, ok := config.SRQ.(*sharedQueue); ok {
		config.SRQ, srq = shared.inner, shared.number
	}
	at := d.log.clock()
	inner, err := d.inner.CreateQP(config)
	q := &queuePair{inner: inner, log: d.log}
	if err == nil {
		q.number = inner.Number()
	}
	d.log.note(at, err, "ibv_create_qp type=%s send_cq=%d recv_cq=%d srq=%d %s ->%s", config.Transport, sendCQ, recvCQ, srq,
		describeSizes(config.SendDepth, config.RecvDepth, config.MaxSGE, config.MaxInline), outcome(err, "qp=%d", q.number))
	if err != nil {
		return nil, err
	}
	if config.Transport == verbs.UD {
		q.datagrams = make([]verbs.SendRequest, config.SendDepth+1)
	}
	return q, nil
}

func (d *device) NextEvent() (verbs.Event, bool) {
	event, ok := d.inner.NextEvent()
	if !ok {
		d.missedEvents.Add(1)
		return event, false
	}
	d.endRun()
	d.log.note(d.log.clock(), nil, "ibv_get_async_event -> event=%s qp=%d", event.Kind, event.QP)
	return event, true
}

func (d *device) endRun() {
	if times := d.missedEvents.Swap(0); times > 0 {
		d.log.record(call{at: d.log.clock(), verb: missedAsyncEvents, result: times})
	}
}

func (d *device) Close() error {
	d.endRun()
	return d.log.simple(d.inner.Close, "ibv_close_device")
}

type addressHandle struct {
	inner  verbs.AH
	log    *Log
	number uint32
}

func (a *addressHandle) Close() error {
	return a.log.simple(a.inner.Close, "ibv_destroy_ah ah=%d", a.number)
}
