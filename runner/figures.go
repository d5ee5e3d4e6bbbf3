package runner

import (
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

func (t *trial) fillFigures(run *result.Run) (err error) {
	for i := range t.hosts {
		run.Hosts[t.name(i)] = t.hostFigures(i)
	}
	for i, ref := range t.faults {
		record := t.faultRecord(ref)
		f := result.Fault{Kind: string(t.c.Faults[i].Kind), Host: t.name(ref.host), Fired: record.Fired, Spans: []result.Span{}}
		if record.Recovery != nil {
			f.RecoveryNS = new(int64(*record.Recovery))
		}
		for _, span := range record.Spans {
			f.Spans = append(f.Spans, result.Span{FromNS: int64(span.From), ToNS: int64(span.To)})
		}
		run.Faults = append(run.Faults, f)
	}
	for i := range t.programs {
		run.Program[t.programs[i].Name] = t.programFigures(&t.programs[i])
	}
	for i := range t.c.Traffic {
		if run.Traffic[t.c.Traffic[i].Name], err = t.trafficFigures(i); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) hostFigures(host int) *result.Host {
	report, device := t.reports[host], t.hosts[host].Device
	if report == nil {
		return nil
	}
	counted := func(value uint64, ok bool) *uint64 {
		if !ok {
			return nil
		}
		return &value
	}
	h := &result.Host{
		Kernel: report.Sample.Kernel, Device: device.Name, Port: device.Port, Address: t.programAddress(host).String(), Counters: report.Counters,
		RNREvents:   counted(counters.RNREvents(report.Counters)),
		Retransmits: counted(counters.Retransmits(report.Counters)),
		PauseFrames: counted(counters.PauseFrames(report.Counters)),
	}
	if traffic := t.jobs[host].Traffic; len(traffic) > 0 {
		h.Address = traffic[0].Connections[0].Route.Local.String()
	}
	if before, after := t.observed.first[host].CPU, t.observed.atEnd[host].CPU; before != nil && after != nil {
		h.CPUNS, h.LongestPauseNS = new(int64(*after-*before)), new(int64(report.Sample.LongestPause))
	}
	return h
}

// trafficFigures is nil if one of the traffic's agents was lost.
func (t *trial) trafficFigures(index int) (*result.Traffic, error) {
	if slices.ContainsFunc(t.connections[index], func(f flow) bool { return t.reports[f.from.host] == nil || t.reports[f.to.host] == nil }) {
		return nil, nil
	}
	workload := &t.c.Traffic[index].Workload
	figures := &result.Traffic{Pattern: string(workload.Pattern), Timeline: t.observed.history.timeline(index)}
	var curves []control.Curve
	allActive := max(0, t.observed.ended-t.c.Warmup) // until the first flow finished, if any did
	for _, f := range t.flows[index] {
		flow, curve := t.flowFigures(f)
		figures.Flows, curves = append(figures.Flows, flow), append(curves, curve)
		if len(curve) > 0 && samples(t.observed.atEnd).finished(f) {
			allActive = min(allActive, curve[len(curve)-1].At)
		}
		figures.MessagesSent += flow.MessagesSent
		figures.MessagesDelivered += flow.MessagesDelivered
		figures.BytesDelivered += flow.BytesDelivered
		figures.LongestGapNS = max(figures.LongestGapNS, flow.LongestGapNS)
	}
	figures.Fairness = fairness(curves, allActive)
	for _, s := range t.observed.stalled {
		if s.traffic == index {
			figures.Stalls++
		}
	}
	if t.observed.idle != nil {
		figures.IdleSends = &t.observed.idle[index]
	}

	// Each host times the traffic on its own clock, from its first activity to its
	// last, and the longest counts. Flows that took turns then cannot add up to
	// more than the link that they shared.
	var elapsed, setup time.Duration
	bySize := make([][]latency.Histogram, len(workload.Sizes))
	for host, job := range t.jobs {
		active := control.NoSpan()
		for part := range job.Traffic {
			if job.Traffic[part].Index != index {
				continue
			}
			report := &t.reports[host].Traffic[part]
			active, setup = active.Union(report.Active), max(setup, t.connected[host][part].Took)
			addHostTotals(figures, report)
			for size, histogram := range report.Latency {
				bySize[size] = append(bySize[size], histogram)
			}
		}
		elapsed = max(elapsed, active.Length())
	}
	setRates(&figures.Delivery, elapsed)
	figures.Connect = t.connectFigures(index, setup)
	var err error
	figures.LatencyNS, err = mergeLatency(workload.Sizes, bySize)
	return figures, err
}

func addHostTotals(figures *result.Traffic, report *control.TrafficReport) {
	figures.Wakeups += report.Wakeups
	for i := range report.Ends {
		end := &report.Ends[i]
		totals, warmup := &end.Ledger.Totals, &end.Warmup
		figures.MessagesLost += end.Lost
		figures.Corrupt += end.Corrupt
		figures.Retries += totals.Retries - warmup.Retries
		figures.Segments += totals.Segments - warmup.Segments
		figures.CreditUpdates += totals.Updates - warmup.Updates
		figures.BlockedNS.Credit += int64(totals.BlockedOnCredit - warmup.BlockedOnCredit)
		figures.BlockedNS.SendQueue += int64(totals.BlockedOnSendQueue - warmup.BlockedOnSendQueue)
		figures.BlockedNS.Ring += int64(totals.BlockedOnRing - warmup.BlockedOnRing)
	}
}

func (t *trial) connectFigures(index int, measured time.Duration) result.Connect {
	manager := t.c.Traffic[index].Connections[0].From.Settings.QP.Connect
	if t.c.Traffic[index].Pattern == task.PatternDatagram {
		manager = msgr.ConnectController
	}
	if modelled, ok := t.lab.ModelledSetup(manager); ok {
		return result.Connect{Manager: string(manager), Modelled: true, SetupNS: int64(modelled)}
	}
	return result.Connect{Manager: string(manager), SetupNS: int64(measured)}
}

func (t *trial) flowFigures(f flow) (result.Flow, control.Curve) {
	from, to := t.endReport(f.from), t.endReport(f.to)
	counted := &to.Inbound
	if f.answered {
		counted = &from.Outbound
	}
	witness := &to.Inbound
	if t.traffic(f.from).Pattern.OneSided() {
		witness = &from.Outbound
	}
	gap := witness.LongestGap
	if samples(t.observed.atEnd).pending(f) {
		gap = max(gap, witness.OpenGap)
	}
	figures := result.Flow{
		From: t.name(f.from.host), To: t.name(f.to.host), FromQP: t.qpFigures(f.from), ToQP: t.qpFigures(f.to),
		Delivery: result.Delivery{
			MessagesSent: from.Sent, MessagesDelivered: counted.Messages, BytesDelivered: counted.Bytes,
			LatencyNS: latencyFigures(from.Latency), LongestGapNS: int64(gap),
		},
	}
	setRates(&figures.Delivery, max(from.Outbound.Active, to.Inbound.Active))
	return figures, counted.Curve
}

func (t *trial) qpFigures(e endRef) *result.QP {
	if t.traffic(e).Pattern == task.PatternDatagram {
		return nil
	}
	return qpFigures(&t.connected[e.host][e.traffic].QPs[e.connection].Path, t.connection(e).Route.Local)
}

func qpFigures(path *verbs.Path, address verbs.Address) *result.QP {
	return &result.QP{
		Address: address.String(), MTU: path.MTU, AckTimeoutNS: int64(path.AckTimeout.Duration()), Retry: int(path.Retry),
		RNRRetry: int(path.RNRRetry), RNRDelayNS: int64(path.RNRDelay.Duration()),
		TrafficClass: int(path.TrafficClass), ServiceLevel: int(path.ServiceLevel),
	}
}

func setRates(d *result.Delivery, elapsed time.Duration) {
	if elapsed > 0 {
		d.ElapsedNS = new(int64(elapsed))
		d.ThroughputBPS = new(8 * float64(d.BytesDelivered) / elapsed.Seconds())
		d.MessagesPerSecond = new(float64(d.MessagesDelivered) / elapsed.Seconds())
	}
}

func latencyFigures(l *latency.Percentiles) *result.Latency {
	if l == nil {
		return nil
	}
	return &result.Latency{P50: l.P50, P99: l.P99, P999: l.P999, Max: l.Max}
}

func mergeLatency(sizes task.Sizes, bySize [][]latency.Histogram) (*result.Latency, error) {
	all, err := latency.Merge(slices.Concat(bySize...))
	figures := latencyFigures(all)
	if figures == nil || len(sizes) == 1 {
		return figures, err
	}
	figures.BySize = map[string]*result.Latency{}
	for i, size := range sizes {
		one, err := latency.Merge(bySize[i])
		if err != nil {
			return nil, err
		}
		figures.BySize[size.Label] = latencyFigures(one)
	}
	return figures, nil
}

// fairness is Jain's index of what the flows had delivered at a time. It is nil
// if none had delivered a byte.
func fairness(curves []control.Curve, at time.Duration) *float64 {
	var sum, squares float64
	for _, curve := range curves {
		bytes := curve.BytesAt(at)
		sum, squares = sum+bytes, squares+bytes*bytes
	}
	if squares == 0 {
		return nil
	}
	return new(min(1, sum*sum/(float64(len(curves))*squares)))
}
