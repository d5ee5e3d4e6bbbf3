package traffic

import (
	"errors"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Times are the bounds of a case on this host's clock.
type Times struct {
	Start, Measured time.Duration // the warm-up lies between them
	End             time.Duration // Never if the case has no duration
}

// Run is a Part at work. Once a poller drives it, only that poller's thread may use it.
type Run struct {
	*Part
	// Endpoint is the messenger under it, which faults act on.
	Endpoint *messenger.Endpoint

	times   Times         // all Never until it is started
	proof   pattern.Proof // kept here so that the data path looks nothing up
	faults  *fault.Board
	site    pattern.Site
	apps    []*application     // by connection
	latency []latency.Recorder // by size

	measuring     bool // the warm-up is over
	warmupWakeups int64

	manager connect.Manager // nil if the pattern is unconnected
	joints  []*connect.Joint
	closers []func() error
}

// NewRun makes a run that has allocated nothing yet.
func NewRun(part *Part, faults *fault.Board) *Run {
	return &Run{Part: part, faults: faults, times: Times{msgr.Never, msgr.Never, msgr.Never}, proof: pattern.Of(part.Pattern).Traits().Proof}
}

// Allocate makes everything that the run needs. Whatever it returns, Close frees what it made.
func (r *Run) Allocate(device verbs.Device, seed uint64) error {
	config := r.endpointConfig()
	seed = pattern.Mix(seed, uint64(r.Index))
	region, err := device.Register(r.noiseSize(&config)+r.landingsSize(), verbs.LocalOnly)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() error { return device.Deregister(region) })
	r.site = pattern.Site{Workload: &r.Workload, Noise: pattern.NewNoise(region, r.landingsSize(), seed)}

	if r.Endpoint, err = messenger.New(device, config); err != nil {
		return err
	}
	r.closers = append(r.closers, r.Endpoint.Close, r.site.Close)
	for range r.Sizes {
		r.latency = append(r.latency, latency.NewRecorder(latency.TrafficDigits))
	}
	for i := range r.Connections {
		if err := r.attach(i, seed); err != nil {
			return err
		}
	}
	return nil
}

// attach puts an application on connection i.
func (r *Run) attach(i int, seed uint64) (err error) {
	c := &r.Connections[i]
	outbound, inbound := uint64(c.ID), uint64(c.ID)
	if r.Bidirectional {
		if outbound, inbound = 2*outbound, 2*inbound+1; !c.From {
			outbound, inbound = inbound, outbound
		}
	}
	var out, in *pattern.Dialogue
	if r.originates(c) {
		out = pattern.NewDialogue(&r.Workload, seed, outbound)
	}
	if r.terminates(c) {
		in = pattern.NewDialogue(&r.Workload, seed, inbound)
	}

	a := &application{run: r, link: r.Endpoint.Link(i)}
	a.side = pattern.NewSide(&r.site, a.link, out, in)
	if a.exchange, err = pattern.Of(r.Pattern).Open(a.side); err != nil {
		return err
	}
	if out != nil {
		a.origin = newOrigin(r, &out.Requests, a.exchange.Burst())
	}
	if in != nil {
		a.terminus = &terminus{meter: newMeter(r.proof == pattern.Consumed)}
	}
	r.Endpoint.Attach(i, a, a.exchange)
	r.apps = append(r.apps, a)
	return nil
}

// Start lets the flows begin at the given times.
func (r *Run) Start(times Times) {
	r.times = times
	r.Endpoint.Wake()
}

// Step does what can be done now, and says what it waits for.
func (r *Run) Step(now time.Duration) msgr.Wait {
	if r.measuring {
		return r.Endpoint.Step(now)
	}
	if r.measuring = now >= r.times.Measured; r.measuring && r.times.Measured > r.times.Start {
		r.warmupWakeups = r.Endpoint.Wakeups()
		for i, a := range r.apps {
			a.warmup = r.Endpoint.Ledger(i, now).Totals
		}
	}
	wait := r.Endpoint.Step(now)
	if !r.measuring {
		wait.Until = min(wait.Until, r.times.Measured)
	}
	return wait
}

// Sample gives the progress at each connection, and when any flow last moved. It polls no CQ.
func (r *Run) Sample(now time.Duration) (ends []EndSample, lastMoved time.Duration) {
	ends = make([]EndSample, len(r.apps))
	for i, a := range r.apps {
		ledger := r.Endpoint.Ledger(i, now)
		ends[i], lastMoved = a.sample(&ledger), max(lastMoved, a.lastMoved())
	}
	return ends, lastMoved
}

// Report is for a run that stopped at the given time.
func (r *Run) Report(stopped time.Duration) (Report, error) {
	r.Endpoint.Probe()
	report := Report{Ends: make([]EndReport, len(r.apps)), Wakeups: r.Endpoint.Wakeups() - r.warmupWakeups, Active: timeline.NoSpan()}
	for i, a := range r.apps {
		end, span := a.report(stopped)
		end.Ledger = r.Endpoint.Ledger(i, stopped)
		end.Ledger.Events = r.Endpoint.Events(i, stopped)
		if end.Condition = r.Endpoint.Condition(i, stopped); end.Condition.Flushed {
			end.Condition.FlushedAt -= r.times.Start
		}
		report.Ends[i], report.Active = end, report.Active.Union(span)
	}
	for i := range r.latency {
		exported, err := r.latency[i].Export()
		if err != nil {
			return report, err
		}
		report.Latency = append(report.Latency, exported)
	}
	return report, nil
}

// Close goes on after an error, and reports them all.
func (r *Run) Close() error {
	var errs []error
	for _, closer := range slices.Backward(r.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
