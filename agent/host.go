// Package agent is what runs on one host: it opens the device, runs the traffic
// it was sent, and reports.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/trace"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// maxEvents bounds the asynchronous events that a case keeps.
const maxEvents = 64

// host is the Agent behind both a real process and a simulated one.
type host struct {
	platform platform
	setup    control.Setup
	device   verbs.Device
	trace    *traceBuffer // nil unless the device is traced
	run      *caseRun     // nil between cases
	// doomed says that the controller has been told of a kill_agent fault. The
	// agent dies at the next call, so that the result can show that it fired.
	doomed bool
}

// caseRun is one run of a case on this host.
type caseRun struct {
	job      control.Job
	traffic  []*trafficRun
	programs programSet
	faults   *faultBoard
	pollers  []*poller
	drivers  atomic.Pointer[[]driver] // by poller
	counters verbs.Counters           // at Arm
	events   []verbs.Event
	start    time.Duration
	stopped  time.Duration // Never until then
}

func (r *caseRun) running() []driver {
	if drivers := r.drivers.Load(); drivers != nil {
		return *drivers
	}
	return nil
}

func (r *caseRun) wake() {
	for _, d := range r.running() {
		d.wake()
	}
}

func (r *caseRun) faultsChanged() {
	r.programs.pause(r.faults.pausesReceiver())
	r.wake()
}

func (h *host) Open(_ context.Context, setup control.Setup) (info verbs.Info, err error) {
	if h.device != nil {
		return info, errors.New("the device is already open")
	}
	wrap, err := lookupWrapper(setup.Wrapper)
	if err != nil {
		return info, err
	}
	device, err := h.platform.open(setup)
	if err != nil {
		return info, err
	}
	h.device = wrap(setup.Host, device)
	if setup.Trace {
		h.trace = &traceBuffer{host: setup.Host}
		h.device, h.trace.log = trace.Wrap(h.device, h.platform.now)
		h.platform.keepDraining(h.trace.drain)
	}
	h.setup = setup
	return h.device.Info(), nil
}

// current is the case that a call is about.
func (h *host) current() (*caseRun, error) {
	if h.doomed {
		_ = h.release() // nobody is left to tell
		h.platform.die()
		return nil, fmt.Errorf("%w: its process was killed", control.ErrLost)
	}
	if h.run == nil {
		return nil, errors.New("no case is prepared")
	}
	return h.run, nil
}

func (h *host) Prepare(_ context.Context, job control.Job) (control.Offers, error) {
	if h.device == nil || h.run != nil {
		return nil, errors.New("the agent is not ready for a case")
	}
	r := &caseRun{job: job, stopped: msgr.Never}
	r.faults = newFaultBoard(job.Faults, h.platform, r.faultsChanged)
	h.run = r
	offers := make(control.Offers, len(job.Traffic))
	for i := range job.Traffic {
		t := &trafficRun{Traffic: &r.job.Traffic[i], times: notStarted, faults: r.faults}
		r.traffic = append(r.traffic, t)
		err := t.allocate(h.device, job.Seed)
		if err == nil {
			offers[i], err = t.offer(h.device, h.platform.manager(t.Connections[0].Local.QP.Connect), &job)
		}
		if err != nil {
			return nil, fmt.Errorf("traffic %q: %w", t.Name, err)
		}
	}
	return offers, nil
}

// Connect takes the traffics in the case's order, as every host does, so no two
// hosts wait for each other.
func (h *host) Connect(ctx context.Context, offers control.Offers) ([]control.Connected, error) {
	r, err := h.current()
	if err != nil {
		return nil, err
	}
	if len(offers) != len(r.traffic) {
		return nil, fmt.Errorf("offers came for %d traffics of %d", len(offers), len(r.traffic))
	}
	connected := make([]control.Connected, len(r.traffic))
	errs := make([]error, len(r.traffic))
	connect := func(i int) {
		t, began := r.traffic[i], h.platform.now()
		err := t.connect(ctx, offers[i])
		connected[i].Took = h.platform.now() - began
		if err == nil {
			connected[i].QPs, err = t.queryQueuePairs()
		}
		if err != nil {
			errs[i] = fmt.Errorf("traffic %q: %w", t.Name, err)
		}
	}
	// The parts of one traffic go at once, since a peer may have parted it otherwise.
	var parts sync.WaitGroup
	for i, t := range r.traffic {
		if i+1 < len(r.traffic) && r.traffic[i+1].Index == t.Index {
			parts.Go(func() { connect(i) })
			continue
		}
		connect(i)
		parts.Wait()
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
	}
	return connected, nil
}

func (h *host) Arm(context.Context) error {
	r, err := h.current()
	if err != nil {
		return err
	}
	h.takeEvents(r)
	r.events = nil // they were an earlier case's
	if r.counters, err = h.device.Counters(); err != nil {
		return err
	}
	h.platform.forgetPauses()
	r.faults.arm(r.job.Warmup, h.platform.now())

	cpus := h.setup.Placement.CPUs
	if len(cpus) == 0 {
		cpus = []int{anyCPU}
	}
	// A host with no traffic still needs a poller, for its faults.
	cpus = cpus[:min(len(cpus), max(1, len(r.traffic)))]
	for range cpus {
		r.pollers = append(r.pollers, &poller{faults: r.faults})
	}
	for i, t := range r.traffic {
		p := r.pollers[i%len(cpus)]
		p.traffic = append(p.traffic, t)
	}
	for i, p := range r.pollers {
		d, err := h.platform.drive(p, cpus[i])
		if err != nil {
			return err
		}
		drivers := append(slices.Clip(r.running()), d)
		r.drivers.Store(&drivers)
	}
	return nil
}

func (h *host) Start(_ context.Context, at time.Duration) error {
	r, err := h.current()
	if err != nil {
		return err
	}
	r.start = max(at, h.platform.now())
	times := timesOf(&r.job, r.start)
	r.faults.begin(times)
	for i, d := range r.running() {
		d.do(func() {
			for _, t := range r.pollers[i].traffic {
				t.times = times
			}
			r.pollers[i].wakeLinks()
		})
	}
	r.wake()
	return nil
}

func (h *host) Sample(context.Context) (control.Sample, error) {
	r, err := h.current()
	if err != nil {
		return control.Sample{}, err
	}
	s := control.Sample{Traffic: make([][]control.EndSample, len(r.traffic))}
	for p, d := range r.running() {
		d.do(func() {
			for i := p; i < len(r.traffic); i += len(r.pollers) {
				s.Traffic[i] = r.traffic[i].sample(h.platform.now())
				for _, e := range r.traffic[i].ends {
					s.LastMoved = max(s.LastMoved, e.lastMoved()-r.start)
				}
				if trouble := r.traffic[i].endpoint.Trouble(); trouble != nil {
					s.Trouble = append(s.Trouble, control.Trouble{Trouble: *trouble, Traffic: i})
					s.Trouble[len(s.Trouble)-1].At -= r.start
				}
			}
		})
	}
	h.takeEvents(r)
	s.Events, s.Clock = r.events, min(h.platform.now(), r.stopped)
	s.Programs = r.programs.sample()
	r.faults.describe(&s)
	h.platform.describe(&s)
	for i, record := range s.Faults {
		h.doomed = h.doomed || record.Fired > 0 && r.job.Faults[i].Kind == task.FaultKillAgent
	}
	return s, nil
}

func (h *host) takeEvents(r *caseRun) {
	for {
		event, ok := h.device.NextEvent()
		if !ok {
			return
		}
		if len(r.events) < maxEvents || event.Kind == verbs.EventCQError && !slices.Contains(r.events, event) {
			r.events = append(r.events, event)
		}
	}
}

func (h *host) Stop(context.Context) error {
	r, err := h.current()
	if err == nil {
		h.stop(r)
	}
	return err
}

func (h *host) stop(r *caseRun) {
	if r.stopped != msgr.Never {
		return
	}
	for _, d := range r.running() {
		d.stop()
	}
	r.stopped = h.platform.now()
}

func (h *host) Report(ctx context.Context) (report control.Report, err error) {
	r, err := h.current()
	if err != nil {
		return report, err
	}
	h.stop(r)
	for _, t := range r.traffic {
		traffic, err := t.report(r.stopped)
		if err != nil {
			return report, err
		}
		report.Traffic = append(report.Traffic, traffic)
	}
	if report.Counters, err = h.device.Counters(); err != nil {
		return report, err
	}
	for name, value := range report.Counters {
		report.Counters[name] = value - min(value, r.counters[name])
	}
	report.Outputs = r.programs.outputs()
	// A fault that fails to heal belongs in the report too.
	r.faults.close(r.stopped)
	report.Sample, err = h.Sample(ctx)
	return report, err
}

func (h *host) Release(context.Context) error {
	if h.doomed {
		_, err := h.current()
		return err
	}
	return h.release()
}

func (h *host) release() error {
	r := h.run
	if r == nil {
		return nil
	}
	h.run = nil
	h.stop(r)
	r.faults.close(r.stopped)
	errs := []error{r.programs.close()}
	for _, t := range r.traffic {
		errs = append(errs, t.close())
	}
	return errors.Join(errs...)
}

func (h *host) Trace(context.Context) ([]byte, error) {
	if h.trace == nil {
		return nil, nil
	}
	return h.trace.take(), nil
}

// Close frees the case, if there is one, and the device.
func (h *host) Close() error {
	err := h.release()
	if h.device != nil {
		err = errors.Join(err, h.device.Close())
		h.device = nil
	}
	return err
}
