package figures

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// trafficFigures is nil if one of the traffic's agents was lost.
func trafficFigures(r *evidence.Run, index int, model SetupModel) (*result.Traffic, error) {
	if slices.ContainsFunc(r.Connections[index], func(f layout.Flow) bool { return r.Reports[f.From.Host] == nil || r.Reports[f.To.Host] == nil }) {
		return nil, nil
	}
	workload := &r.Case.Traffic[index].Workload
	figures := &result.Traffic{Pattern: string(workload.Pattern), Timeline: r.History.Timeline(index)}
	var curves []timeline.Curve
	var elapsed time.Duration
	measuredFrom := r.MeasuredFrom(r.Flows[index]...)
	if pattern.StartsLate(workload) && measuredFrom <= r.Ended {
		figures.StartedNS = new(int64(measuredFrom))
	}
	allActive := max(0, r.Ended-measuredFrom) // until the first flow finished, if any did
	for _, f := range r.Flows[index] {
		flow, curve := flowFigures(r, f)
		figures.Flows, curves = append(figures.Flows, flow), append(curves, curve)
		if len(curve) > 0 && r.AtEnd.Finished(f) {
			allActive = min(allActive, curve[len(curve)-1].At)
		}
		if flow.ElapsedNS != nil {
			elapsed = max(elapsed, time.Duration(*flow.ElapsedNS))
		}
		if f.Lossy && r.AtEnd.Finished(f) {
			figures.MessagesLost += flow.MessagesSent - flow.MessagesDelivered
		}
		figures.MessagesSent += flow.MessagesSent
		figures.MessagesDelivered += flow.MessagesDelivered
		figures.BytesDelivered += flow.BytesDelivered
		figures.LongestGapNS = max(figures.LongestGapNS, flow.LongestGapNS)
	}
	addReconnections(figures, r, index)
	figures.Fairness = fairness(curves, allActive)
	for _, s := range r.Stalled {
		if s.Traffic == index {
			figures.Stalls++
		}
	}
	if r.Idle != nil {
		figures.IdleSends = &r.Idle[index]
	}

	// Each host times the traffic on its own clock, from its first activity to its
	// last, and the longest counts. Flows that took turns then cannot add up to
	// more than the link that they shared.
	var setup time.Duration
	bySize := make([][]latency.Histogram, len(workload.Sizes))
	for host, job := range r.Jobs {
		active := timeline.NoSpan()
		for part := range job.Traffic {
			if job.Traffic[part].Index != index {
				continue
			}
			report := &r.Reports[host].Traffic[part]
			active, setup = active.Union(report.Active), max(setup, r.Connected[host][part].Took)
			addHostTotals(figures, report)
			for size, histogram := range report.Latency {
				bySize[size] = append(bySize[size], histogram)
			}
		}
		elapsed = max(elapsed, active.Length())
	}
	setRates(&figures.Delivery, newWindow(r, r.Flows[index]...).widen(elapsed))
	figures.Connect = connectFigures(&r.Case.Traffic[index], setup, model)
	var err error
	figures.LatencyNS, err = mergeLatency(workload.Sizes, bySize)
	return figures, errors.Join(err, addCollective(figures, r, index))
}

func addHostTotals(figures *result.Traffic, report *traffic.Report) {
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

func connectFigures(t *plan.Traffic, measured time.Duration, model SetupModel) result.Connect {
	manager := t.Connections[0].From.Settings.QP.Connect
	if pattern.Unconnected(t.Pattern) {
		manager = msgr.ConnectController
	}
	if modelled, ok := model(manager); ok {
		return result.Connect{Manager: string(manager), Modelled: true, SetupNS: int64(modelled)}
	}
	return result.Connect{Manager: string(manager), SetupNS: int64(measured)}
}

func flowFigures(r *evidence.Run, f layout.Flow) (result.Flow, timeline.Curve) {
	from, to := r.EndReport(f.From), r.EndReport(f.To)
	counted := &to.Inbound
	if f.Answered {
		counted = &from.Outbound
	}
	witness := &to.Inbound
	if r.Part(f.From).Pattern.OneSided() {
		witness = &from.Outbound
	}
	gap := witness.LongestGap
	if r.AtEnd.Pending(f) {
		gap = max(gap, witness.OpenGap)
	} else if from.Lost > 0 || f.Lossy && to.Inbound.Messages < from.Sent {
		// No arrival closes the silence after the last one. It lasted while the sender kept trying,
		// and the open gap would add the wait for other flows and for late messages. An open loop's
		// End is that of its last gap, which may lie beyond the run's.
		gap = max(gap, min(from.Outbound.End, r.Ended)-max(witness.End, r.MeasuredFrom(f)))
	}
	figures := result.Flow{
		From: r.Name(f.From.Host), To: r.Name(f.To.Host), FromRail: railOf(r, f.From), ToRail: railOf(r, f.To),
		FromQP: qpFigures(r, f.From), ToQP: qpFigures(r, f.To), Path: pathNames(r, f), Reconnections: reconnectionsOf(r, f).Count,
		Delivery: result.Delivery{
			MessagesSent: from.Sent, MessagesDelivered: counted.Messages, BytesDelivered: counted.Bytes,
			LatencyNS: latencyFigures(from.Latency), LongestGapNS: int64(gap),
		},
	}
	setRates(&figures.Delivery, newWindow(r, f).widen(max(from.Outbound.Active, to.Inbound.Active)))
	return figures, counted.Curve
}

func qpFigures(r *evidence.Run, e layout.EndRef) *result.QP {
	if pattern.Unconnected(r.Part(e).Pattern) {
		return nil
	}
	path, unreported := r.HeldPath(e)
	address := r.Connection(e).Path.Local
	qp := &result.QP{
		Address: address.String(), MTU: path.MTU, AckTimeoutNS: int64(path.AckTimeout.Duration()), Retry: int(path.Retry),
		RNRRetry: int(path.RNRRetry), RNRDelayNS: int64(unreported.RNRDelay(&path)),
		TrafficClass: int(path.TrafficClass), ServiceLevel: int(path.ServiceLevel), FlowLabel: int(path.FlowLabel),
		Unreported: strings.Join(unreported.Names(), " "),
	}
	if r.Connection(e).Local.QP.Inline > 0 {
		qp.Inline = new(r.Connected[e.Host][e.Part].QPs[e.Connection].MaxInline)
	}
	return qp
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

func mergeLatency(sizes pattern.Sizes, bySize [][]latency.Histogram) (*result.Latency, error) {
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
func fairness(curves []timeline.Curve, at time.Duration) *float64 {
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
