// Package host is the agent on one host. It answers the controller's calls, opens
// its devices, and drives the host's traffic, faults and programs.
//
// The same host runs on two platforms. A process (process.go) has a thread for each
// poller, and the simulator (simulated.go) steps them all in virtual time.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// host is the Agent behind both a real process and a simulated one.
type host struct {
	platform platform
	rails    []rail
	run      *caseRun // nil between cases
	// doomed says that the controller has been told of a kill_agent fault. The
	// agent dies at the next call, so that the result can show that it fired.
	doomed bool
}

// caseRun is one run of a case on this host.
type caseRun struct {
	job      control.Job
	traffic  []*traffic.Run
	programs program.Set
	faults   *fault.Board
	pollers  []*poller
	drivers  atomic.Pointer[[]driver] // by poller
	counters []verbs.Counters         // by rail, at Arm
	events   []control.Event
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
	if r.faults != nil { // it is nil while the board is being made
		r.programs.Impose(r.faults.Effects())
	}
	r.wake()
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
	if len(h.rails) == 0 || h.run != nil {
		return nil, errors.New("the agent is not ready for a case")
	}
	r := &caseRun{job: job, stopped: msgr.Never}
	r.faults = fault.NewBoard(job.Faults, len(h.rails), h.platform, r.faultsChanged)
	h.run = r
	offers, post := make(control.Offers, len(job.Traffic)), traffic.Post{NewCourier: h.platform.courier, Wake: r.wake}
	for i := range job.Traffic {
		t := traffic.NewRun(&r.job.Traffic[i], r.faults)
		r.traffic = append(r.traffic, t)
		device, err := h.deviceOf(t.Rail)
		if err == nil {
			runNear(h.rails[t.Rail].near, func() { err = t.Allocate(device, job.Seed) })
		}
		if err == nil {
			offers[i], err = t.Offer(device, h.platform.manager(t.Connections[0].Local.QP.Connect), job.Run, job.Seed, post)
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
		err := t.Connect(ctx, offers[i])
		connected[i].Took = h.platform.now() - began
		if err == nil {
			connected[i].QPs, err = t.QueuePairs()
		}
		if err != nil {
			errs[i] = fmt.Errorf("traffic %q: %w", t.Name, err)
		}
	}
	// The parts of one traffic go at once, since a peer may have parted it otherwise.
	// On the simulator none waits for a peer, and all belong to one goroutine.
	var parts sync.WaitGroup
	for i, t := range r.traffic {
		if h.isProcess() && i+1 < len(r.traffic) && r.traffic[i+1].Index == t.Index {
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
	if r.counters, err = h.readCounters(); err != nil {
		return err
	}
	h.platform.forgetPauses()
	r.faults.Arm(r.job.Warmup, h.platform.now())

	r.pollers = h.dealPollers(r)
	for _, p := range r.pollers {
		d, err := h.platform.drive(p)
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
	times := r.job.Times(r.start)
	r.faults.Begin(times.Start, times.Measured)
	for i, d := range r.running() {
		d.do(func() {
			for _, t := range r.pollers[i].traffic {
				t.Start(times)
			}
		})
	}
	r.wake()
	return nil
}

func (h *host) CueTraffic(_ context.Context, cue control.TrafficCue) error {
	r, err := h.current()
	if err != nil {
		return err
	}
	for i, d := range r.running() {
		d.do(func() {
			for _, t := range r.pollers[i].traffic {
				if slices.Contains(cue.Traffic, t.Index) {
					t.Cue(r.job.Times(r.start), max(cue.At, h.platform.now()))
				}
			}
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
	s, fatal := h.sample(r)
	h.doomed = fatal
	for i, t := range r.traffic {
		for _, l := range t.TakeLetters() {
			s.Letters = append(s.Letters, control.Letter{Letter: l, Traffic: i})
		}
	}
	return s, nil
}

// sample takes nothing away, since Peek uses it too. It also reports whether a fault has killed the agent.
func (h *host) sample(r *caseRun) (s control.Sample, fatal bool) {
	s = control.Sample{Traffic: make([][]traffic.EndSample, len(r.traffic))}
	for p, d := range r.running() {
		d.do(func() {
			for _, i := range r.pollers[p].parts {
				ends, lastMoved := r.traffic[i].Sample(h.platform.now())
				s.Traffic[i], s.LastMoved = ends, max(s.LastMoved, lastMoved-r.start)
				s.Trouble = append(s.Trouble, r.troubles(i)...)
			}
		})
	}
	h.takeEvents(r)
	s.Events, s.Clock = r.events, min(h.platform.now(), r.stopped)
	s.Programs = r.programs.Sample()
	faults := r.faults.Account(s.Clock)
	s.Faults, s.Excused = faults.Records, faults.Excused
	h.platform.describe(&s)
	return s, faults.Fatal
}

func (h *host) Relay(_ context.Context, letters []control.Letter) error {
	r, err := h.current()
	if err != nil {
		return err
	}
	for _, l := range letters {
		if l.Traffic < 0 || l.Traffic >= len(r.traffic) {
			return fmt.Errorf("a note came for traffic %d of %d", l.Traffic, len(r.traffic))
		}
		if err := r.traffic[l.Traffic].Deliver(l.Letter); err != nil {
			return err
		}
	}
	return nil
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
		part, err := t.Report(r.stopped)
		if err != nil {
			return report, err
		}
		report.Traffic = append(report.Traffic, part)
	}
	if report.Counters, err = h.counterChanges(r); err != nil {
		return report, err
	}
	report.Outputs, report.Ledgers = r.programs.Outputs(), r.programs.Ledgers()
	// A fault that fails to heal belongs in the report too.
	r.faults.Close(r.stopped)
	report.Sample, err = h.Sample(ctx)
	return report, err
}

// counterChanges are those of each rail since Arm.
func (h *host) counterChanges(r *caseRun) ([]verbs.Counters, error) {
	changes, err := h.readCounters()
	if err != nil {
		return nil, err
	}
	for rail, before := range r.counters {
		changes[rail] = counters.Change(h.rails[rail].device.Info().Driver, before, changes[rail])
	}
	return changes, nil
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
	r.faults.Close(r.stopped)
	errs := []error{r.programs.Close()}
	for _, t := range r.traffic {
		errs = append(errs, t.Close())
	}
	return errors.Join(errs...)
}

// Close frees the case, if there is one, and the devices.
func (h *host) Close() error {
	err := h.release()
	for i := range h.rails {
		err = errors.Join(err, h.rails[i].device.Close())
	}
	h.rails = nil
	return err
}
