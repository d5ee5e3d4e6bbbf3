package draft

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// durationText is exact, and empty for none.
func durationText(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return d.String()
}

func caseSettings(plan *spec.Plan, c *spec.Case) *result.Settings {
	if !c.Enabled {
		return nil
	}
	s := &result.Settings{
		Duration: durationText(c.Duration), Warmup: durationText(c.Warmup), StallAfter: durationText(c.StallAfter),
		Timeout: durationText(c.Timeout), Repeat: c.Repeat, Traffic: map[string]*result.TrafficSettings{},
	}
	for _, cause := range c.ExpectFailure {
		s.ExpectFailure = append(s.ExpectFailure, string(cause))
	}
	for i := range c.Traffic {
		s.Traffic[c.Traffic[i].Name] = trafficSettings(plan, &c.Traffic[i])
	}
	for _, f := range c.Faults {
		fault := result.FaultSettings{
			Kind: string(f.Kind), Host: plan.Hosts[f.Host].Name, AfterMessages: f.AfterMessages, Duration: durationText(f.Duration),
			Every: durationText(f.Every), By: durationText(f.By), Ratio: f.Ratio, Start: f.Start, Stop: f.Stop,
		}
		if f.AfterMessages == 0 {
			fault.At = f.At.String()
		}
		s.Faults = append(s.Faults, fault)
	}
	if plan.Lab.Kind == spec.LabSim {
		s.Latency, s.Bandwidth = plan.Lab.Latency.String(), map[string]float64{}
		for i := range plan.Hosts {
			s.Bandwidth[plan.Hosts[i].Name] = plan.Hosts[i].Bandwidth
		}
	}
	return s
}

func trafficSettings(plan *spec.Plan, t *spec.Traffic) *result.TrafficSettings {
	s := &result.TrafficSettings{
		Pattern: string(t.Pattern), Size: weights(t.Sizes), ReplySize: weights(t.ReplySizes), PersistPath: t.PersistPath,
		Messages: t.Messages, Depth: t.Depth, Bidirectional: t.Bidirectional, Rate: t.Rate, Arrivals: string(t.Arrivals),
		ConsumeTime: durationText(t.ConsumeTime), Verify: t.Verify,
	}
	var from, to []spec.End
	for _, c := range t.Connections {
		from, to = append(from, c.From), append(to, c.To)
		if c.From.Host == from[0].Host && c.To.Host == to[0].Host {
			s.Connections++
		}
	}
	s.From, s.To = groupEnds(plan, from), groupEnds(plan, to)
	return s
}

func weights(sizes task.Sizes) map[int]float64 {
	bySize := map[int]float64{}
	for _, size := range sizes {
		bySize[size.Bytes] += size.Weight
	}
	return bySize
}

// groupEnds gives each distinct set of settings once, with the hosts that have it.
func groupEnds(plan *spec.Plan, ends []spec.End) (groups []result.EndSettings) {
	index := map[msgr.Settings]int{}
	for _, end := range ends {
		at, known := index[*end.Settings]
		if !known {
			at, groups = len(groups), append(groups, endSettings(end.Settings))
			index[*end.Settings] = at
		}
		if host := plan.Hosts[end.Host].Name; !slices.Contains(groups[at].Hosts, host) {
			groups[at].Hosts = append(groups[at].Hosts, host)
		}
	}
	return groups
}

func endSettings(s *msgr.Settings) result.EndSettings {
	qp, flow, cut, poll := &s.QP, &s.FlowControl, &s.Segmentation, &s.Polling
	return result.EndSettings{
		QP: result.QPSettings{
			SendDepth: qp.SendDepth, RecvDepth: qp.RecvDepth, SRQDepth: qp.SRQDepth, MaxSGE: qp.MaxSGE, MaxRdAtomic: qp.MaxRdAtomic,
			Inline: qp.Inline, SignalEvery: qp.SignalEvery, MTU: qp.MTU, AckTimeout: qp.AckTimeout.Duration().String(), Retry: qp.Retry,
			RNRRetry: qp.RNRRetry, RNRDelay: qp.RNRDelay.Duration().String(), TrafficClass: qp.TrafficClass, ServiceLevel: qp.ServiceLevel,
			OnFull: string(qp.OnFull), Connect: string(qp.Connect),
		},
		FlowControl: result.FlowControlSettings{
			Policy: string(flow.Policy), Window: flow.Window, Threshold: flow.Threshold, Options: json.RawMessage(flow.Options),
		},
		Segmentation: result.SegmentationSettings{Size: cut.Size, Transfer: string(cut.Transfer), RingSize: cut.RingSize},
		Polling: result.PollingSettings{
			Mode: string(poll.Mode), Spin: durationText(poll.Spin), CQ: string(poll.CQ), CQDepth: poll.CQDepth, Batch: poll.Batch,
		},
	}
}
