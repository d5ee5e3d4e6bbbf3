package traffic

import (
	"errors"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Times are the bounds of a traffic on this host's clock.
type Times struct {
	Zero            time.Duration // the start of the case, which reports count from
	Start, Measured time.Duration // the warm-up lies between them
	End             time.Duration // Never if the case has no duration
}

// Delayed gives the times of a traffic that starts a while after a moment, or after the warm-up if that ends later.
func (t Times) Delayed(from, by time.Duration) Times {
	t.Start = min(msgr.Never-by, max(from, t.Measured)) + by
	t.Measured = t.Start
	return t
}

// Run is a Part at work. Once a poller drives it, only that poller's thread may use it.
type Run struct {
	*Part
	// Endpoint is the messenger under it, which faults act on.
	Endpoint *messenger.Endpoint
	// Clock is that of its poller, if it has a real thread to itself.
	Clock *fastclock.Clock

	times   Times         // all Never until it is started
	proof   pattern.Proof // kept here so that the data path looks nothing up
	faults  *fault.Board
	site    pattern.Site
	apps    []*application    // by connection
	latency []latency.Traffic // by size
	rank    *rank             // nil unless the pattern is a collective

	measuring     bool // the warm-up is over
	warmupWakeups int64

	manager connect.Manager // nil if the pattern is unconnected
	joints  []*connect.Joint
	courier connect.Courier // nil unless it reconnects
	desk    *connect.Desk
	closers []func() error
}

// NewRun makes a run that has allocated nothing yet.
func NewRun(part *Part, faults *fault.Board) *Run {
	return &Run{Part: part, faults: faults, times: Times{Start: msgr.Never, Measured: msgr.Never, End: msgr.Never}, proof: pattern.Of(part.Pattern).Traits().Proof}
}

// Allocate makes everything that the run needs. Whatever it returns, Close frees what it made.
func (r *Run) Allocate(device verbs.Device, seed uint64) error {
	config := r.endpointConfig()
	seed = pattern.Mix(seed, uint64(r.Index))
	noise, region, err := pattern.RegisterNoise(device, config.RegionFlags(), r.landingsSize(), r.noiseSize(&config), seed)
	if err != nil {
		return err
	}
	r.closers = append(r.closers, func() error { return device.Deregister(region) })
	r.site = pattern.Site{Workload: &r.Workload, Seat: r.Seat, Noise: noise}

	if r.Endpoint, err = messenger.New(device, config); err != nil {
		return err
	}
	r.closers = append(r.closers, r.Endpoint.Close, r.site.Close)
	for range r.Sizes {
		r.latency = append(r.latency, latency.NewTraffic(r.Messages, len(r.Connections)))
	}
	for i := range r.Connections {
		if err := r.attach(i, seed); err != nil {
			return err
		}
	}
	if shape := pattern.CollectiveOf(r.Pattern); shape != nil {
		r.rank, err = newRank(r, shape)
	}
	return err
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

	a := &application{run: r, index: i, link: r.Endpoint.Link(i)}
	a.side = pattern.NewSide(&r.site, a.link, out, in)
	a.side.PeerRank = c.PeerRank
	if a.exchange, err = pattern.Of(r.Pattern).Open(a.side); err != nil {
		return err
	}
	a.stepper, _ = a.exchange.(pattern.Stepper)
	a.allowShortcuts()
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

// Start takes the times of the case. The flows begin with it, or at their start_at, or not until Cue.
func (r *Run) Start(times Times) {
	switch r.times = times; {
	case len(r.After) > 0:
		r.times = times.Delayed(msgr.Never, 0)
	case r.StartAt > 0:
		r.times = times.Delayed(times.Start, r.StartAt)
	}
	r.Endpoint.Wake()
}

// Cue follows Start. It says at what time the traffic had nothing more to wait for.
func (r *Run) Cue(times Times, at time.Duration) {
	r.times = times.Delayed(at, r.StartAt)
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
	} else if r.Clock != nil {
		r.Endpoint.Linger(r.Clock) // only now, or a step could run over the end of the warm-up
	}
	return wait
}

// Sample gives the progress at each connection, and when any flow last moved. It polls no CQ.
func (r *Run) Sample(now time.Duration) (ends []EndSample, lastMoved time.Duration) {
	ends = make([]EndSample, len(r.apps))
	for i, a := range r.apps {
		ledger := r.Endpoint.Ledger(i, now)
		ends[i], lastMoved = a.sample(&ledger), max(lastMoved, a.lastMoved())
		reconnections := r.Endpoint.Reconnections(i, now)
		ends[i].Reconnecting, ends[i].ReconnectTime = reconnections.UnderWay, reconnections.Total
	}
	return ends, lastMoved
}

// Report is for a run that stopped at the given time.
func (r *Run) Report(stopped time.Duration) (Report, error) {
	r.Endpoint.Probe()
	report := Report{Ends: make([]EndReport, len(r.apps)), Wakeups: r.Endpoint.Wakeups() - r.warmupWakeups, Active: timeline.NoSpan()}
	for i, a := range r.apps {
		end, span := a.report(stopped)
		r.describe(&end, i, stopped)
		report.Ends[i], report.Active = end, report.Active.Union(span)
	}
	for i := range r.latency {
		exported, err := r.latency[i].Export()
		if err != nil {
			return report, err
		}
		report.Latency = append(report.Latency, exported)
	}
	if report.MeasuredFrom = r.times.Measured; report.MeasuredFrom != msgr.Never {
		report.MeasuredFrom -= r.times.Zero
	}
	var err error
	if r.rank != nil {
		report.Active = report.Active.Union(r.rank.active)
		report.Rank, err = r.rank.report()
	}
	return report, err
}

// Close goes on after an error, and reports them all.
func (r *Run) Close() error {
	var errs []error
	for _, closer := range slices.Backward(r.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
