package agent

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// times are the bounds of a case on this host's clock. They are all Never until
// it is started.
type times struct {
	start, measured, end time.Duration
}

var notStarted = times{msgr.Never, msgr.Never, msgr.Never}

func timesOf(j *control.Job, start time.Duration) times {
	t := times{start: start, measured: start + j.Warmup, end: msgr.Never}
	if j.Duration > 0 {
		t.end = t.measured + j.Duration
	}
	return t
}

// trafficRun is one traffic at work on this host.
type trafficRun struct {
	*control.Traffic
	times    times
	faults   *faultBoard
	replies  bool // as its pattern does; the data path compares no strings
	endpoint *messenger.Endpoint
	ends     []*end
	pattern  pattern
	landings int // how much of the start of the pattern's region the raw ends have taken
	store    *store
	latency  []latency.Recorder // by size

	measuring     bool // the warm-up is over
	warmupWakeups int64

	manager connect.Manager // nil for datagrams
	joints  []*connect.Joint
	closers []func() error
}

// allocate makes everything that the traffic needs. Whatever it returns, close
// frees what it made.
func (t *trafficRun) allocate(device verbs.Device, seed uint64) error {
	config := t.EndpointConfig()
	t.replies = t.Replies()
	seed = mix(seed, uint64(t.Index))
	region, err := device.Register(t.PatternSize(&config)+t.LandingsSize(), verbs.LocalOnly)
	if err != nil {
		return err
	}
	t.closers = append(t.closers, func() error { return device.Deregister(region) })
	t.pattern = newPattern(region, t.LandingsSize(), seed)

	if t.endpoint, err = messenger.New(device, config); err != nil {
		return err
	}
	t.closers = append(t.closers, t.endpoint.Close)

	for range t.Sizes {
		t.latency = append(t.latency, latency.NewRecorder(latency.TrafficDigits))
	}
	for i := range t.Connections {
		t.ends = append(t.ends, t.newEnd(i, seed))
	}
	if t.PersistPath != "" && slices.ContainsFunc(t.ends, func(e *end) bool { return e.terminus != nil }) {
		if t.store, err = openStore(t.PersistPath); err != nil {
			return err
		}
		t.closers = append(t.closers, t.store.file.Close)
	}
	return nil
}

func (t *trafficRun) newEnd(i int, seed uint64) *end {
	c := &t.Connections[i]
	outbound, inbound := uint64(c.ID), uint64(c.ID)
	if t.Bidirectional {
		if outbound, inbound = 2*outbound, 2*inbound+1; !c.From {
			outbound, inbound = inbound, outbound
		}
	}
	e := &end{traffic: t}
	if t.Originates(c) {
		e.origin = newOrigin(t, newDialogue(&t.Workload, seed, outbound))
	}
	if t.Terminates(c) {
		e.terminus = &terminus{dialogue: newDialogue(&t.Workload, seed, inbound), meter: newMeter(!t.Pattern.Answered())}
	}
	e.link = t.endpoint.Attach(i, e)
	e.sender, _ = e.link.(messenger.Sender)
	if t.Pattern == task.PatternWriteFlush {
		e.writer = e.link.(messenger.Writer)
	} else if t.Pattern.Raw() {
		e.raw = t.newRawEnd(e)
	}
	return e
}

// offer gets ready for the peers. Datagrams need only a queue pair's number.
func (t *trafficRun) offer(device verbs.Device, kind msgr.Manager, job *control.Job) (offers []connect.Offer, err error) {
	if t.Pattern == task.PatternDatagram {
		offer := binary.BigEndian.AppendUint32(nil, t.endpoint.QP(0).Number())
		return slices.Repeat([]connect.Offer{offer}, len(t.Connections)), nil
	}
	if t.manager, err = connect.New(kind, device, mix(job.Run, uint64(t.Index))); err != nil {
		return nil, err
	}
	t.closers = append(t.closers, t.manager.Close)
	for i := range t.Connections {
		c, qp := &t.Connections[i], t.endpoint.QP(i)
		t.joints = append(t.joints, &connect.Joint{ID: c.ID, Dial: c.From, QP: qp, Memory: t.endpoint.Memory(i), Path: verbs.Path{
			Route: c.Route, MTU: c.MTU, SendPSN: uint32(mix(job.Seed, uint64(qp.Number())) >> 40),
			AckTimeout: c.Local.QP.AckTimeout, Retry: uint8(c.Local.QP.Retry),
			RNRRetry: uint8(c.Local.QP.RNRRetry), RNRDelay: c.Local.QP.RNRDelay,
			MaxRdAtomic: uint8(cmp.Or(c.Local.QP.MaxRdAtomic, c.RdAtomic)), PeerRdAtomic: uint8(cmp.Or(c.Peer.QP.MaxRdAtomic, c.RdAtomic)),
		}})
	}
	return t.manager.Offer(t.joints)
}

func (t *trafficRun) connect(ctx context.Context, offers []connect.Offer) error {
	if len(offers) != len(t.Connections) {
		return fmt.Errorf("%d offers came for %d connections", len(offers), len(t.Connections))
	}
	if t.manager == nil {
		for i, offer := range offers {
			if len(offer) != 4 {
				return errors.New("an offer does not name a datagram queue pair")
			}
			if err := t.endpoint.SetDatagramPeer(i, t.Connections[i].Route, binary.BigEndian.Uint32(offer)); err != nil {
				return err
			}
		}
		return nil
	}
	if err := t.manager.Connect(ctx, offers); err != nil {
		return err
	}
	for i, joint := range t.joints {
		t.endpoint.SetPeerMemory(i, joint.PeerMemory)
	}
	return nil
}

func (t *trafficRun) queryQueuePairs() ([]verbs.QPAttributes, error) {
	attributes := make([]verbs.QPAttributes, len(t.Connections))
	for i := range attributes {
		held, err := t.endpoint.QP(i).Query()
		if err != nil {
			return nil, err
		}
		attributes[i] = held
	}
	return attributes, nil
}

func (t *trafficRun) step(now time.Duration) msgr.Wait {
	if t.measuring {
		return t.endpoint.Step(now)
	}
	if t.measuring = now >= t.times.measured; t.measuring && t.times.measured > t.times.start {
		t.warmupWakeups = t.endpoint.Wakeups()
		for i, e := range t.ends {
			e.warmup = t.endpoint.Ledger(i, now).Totals
		}
	}
	wait := t.endpoint.Step(now)
	if !t.measuring {
		wait.Until = min(wait.Until, t.times.measured)
	}
	return wait
}

func (t *trafficRun) sample(now time.Duration) []control.EndSample {
	samples := make([]control.EndSample, len(t.ends))
	for i, e := range t.ends {
		ledger := t.endpoint.Ledger(i, now)
		samples[i] = e.sample(&ledger)
	}
	return samples
}

// report is for a traffic that stopped at the given time.
func (t *trafficRun) report(stopped time.Duration) (control.TrafficReport, error) {
	t.endpoint.Probe()
	r := control.TrafficReport{Ends: make([]control.EndReport, len(t.ends)), Wakeups: t.endpoint.Wakeups() - t.warmupWakeups}
	active := control.NoSpan()
	for i, e := range t.ends {
		report, span := e.report(stopped)
		report.Ledger = t.endpoint.Ledger(i, stopped)
		report.Ledger.Events = t.endpoint.Events(i, stopped)
		r.Ends[i], active = report, active.Union(span)
	}
	r.Active = active
	for i := range t.latency {
		exported, err := t.latency[i].Export()
		if err != nil {
			return r, err
		}
		r.Latency = append(r.Latency, exported)
	}
	return r, nil
}

// close goes on after an error, and reports them all.
func (t *trafficRun) close() error {
	var errs []error
	for _, closer := range slices.Backward(t.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
