package report

import (
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/spec"
)

// attributes is a line of resolved settings, under their names in a spec.
type attributes []string

func (a attributes) String() string { return strings.Join(a, " ") }

func (a *attributes) add(name string, value any) { *a = append(*a, fmt.Sprintf("%s=%v", name, value)) }

func (a *attributes) addIf(applies bool, name string, value any) {
	if applies {
		a.add(name, value)
	}
}

// addAuto is for a setting whose zero value is settled at run time.
func (a *attributes) addAuto(name string, value int) {
	if value == 0 {
		a.add(name, "auto")
	} else {
		a.add(name, value)
	}
}

// exactBytes never rounds, since a byte can decide which side of a boundary a
// size falls on.
func exactBytes(n int) string {
	text := quantity.FormatBytes(int64(n))
	if back, err := quantity.ParseBytes(text); err != nil || back != int64(n) {
		return fmt.Sprintf("%dB", n)
	}
	return text
}

func sizes(mix task.Sizes) string {
	if len(mix) == 1 {
		return exactBytes(mix[0].Bytes)
	}
	parts := make([]string, len(mix))
	for i, size := range mix {
		parts[i] = fmt.Sprintf("%s:%g", exactBytes(size.Bytes), size.Weight)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func placement(h *spec.Host) string {
	a := launchAttributes(&h.Launch)
	place := &h.Placement
	a.addIf(h.Bandwidth > 0, "bandwidth", quantity.FormatBitRate(h.Bandwidth))
	a.addIf(place.Device != "", "device", place.Device)
	a.addIf(place.Port != 0, "port", place.Port)
	a.addIf(place.Subnet.IsValid(), "subnet", place.Subnet)
	if place.GIDIndex != nil {
		a.add("gid_index", *place.GIDIndex)
	}
	a.addIf(len(place.CPUs) > 0, "cpus", place.CPUs)
	if len(a) == 0 {
		return "device and address chosen at run time"
	}
	return a.String()
}

func workloadAttributes(w *task.Workload) (a attributes) {
	a.add("pattern", w.Pattern)
	a.add("size", sizes(w.Sizes))
	a.addIf(len(w.ReplySizes) > 0, "reply_size", sizes(w.ReplySizes))
	a.addIf(w.Messages > 0, "messages", w.Messages)
	a.add("depth", w.Depth)
	a.addIf(w.Rate > 0, "rate", w.Rate)
	a.addIf(w.Rate > 0, "arrivals", w.Arrivals)
	a.addIf(w.ConsumeTime > 0, "consume_time", quantity.FormatDuration(w.ConsumeTime))
	a.add("verify", w.Verify)
	a.addIf(w.PersistPath != "", "persist_path", fmt.Sprintf("%q", w.PersistPath))
	return a
}

func qpAttributes(s *msgr.QPSettings, datagrams, simulated bool) (a attributes) {
	a.add("send_depth", s.SendDepth)
	a.add("recv_depth", s.RecvDepth)
	a.addIf(s.SRQDepth > 0, "srq_depth", s.SRQDepth)
	a.addAuto("signal_every", s.SignalEvery)
	a.add("inline", s.Inline)
	a.add("on_full", s.OnFull)
	a.addAuto("mtu", s.MTU)
	a.add("ack_timeout", fmt.Sprintf("%s(code %d)", quantity.FormatDuration(s.AckTimeout.Duration()), s.AckTimeout))
	a.add("retry", s.Retry)
	a.add("traffic_class", s.TrafficClass)
	a.add("service_level", s.ServiceLevel)
	if datagrams {
		return a
	}
	a.add("rnr_retry", s.RNRRetry)
	a.add("rnr_delay", fmt.Sprintf("%s(code %d)", quantity.FormatDuration(s.RNRDelay.Duration()), s.RNRDelay))
	a.addAuto("max_sge", s.MaxSGE)
	a.addAuto("max_rd_atomic", s.MaxRdAtomic)
	if simulated && s.Connect != msgr.ConnectController {
		a.add("connect", s.Connect+"(modelled)")
	} else {
		a.add("connect", s.Connect)
	}
	return a
}

func flowControlAttributes(f *msgr.FlowControl) (a attributes) {
	a.add("policy", f.Policy)
	a.addIf(f.Window > 0, "window", f.Window)
	a.addIf(f.Threshold > 0, "threshold", f.Threshold)
	a.addIf(f.Options != "", "options", f.Options)
	return a
}

func segmentationAttributes(s *msgr.Segmentation) (a attributes) {
	a.add("size", exactBytes(s.Size))
	a.add("transfer", s.Transfer)
	a.addIf(s.RingSize > 0, "ring_size", exactBytes(s.RingSize))
	return a
}

func pollingAttributes(p *msgr.Polling) (a attributes) {
	a.add("mode", p.Mode)
	a.addIf(p.Spin > 0, "spin", quantity.FormatDuration(p.Spin))
	a.add("cq", p.CQ)
	a.addAuto("cq_depth", p.CQDepth)
	a.add("batch", p.Batch)
	return a
}

func programAttributes(p *spec.Program, c *spec.Case) (a attributes) {
	var after []string
	for _, i := range p.After {
		after = append(after, c.Programs[i].Name)
	}
	a.add("command", fmt.Sprintf("%q", p.Command))
	a.addIf(len(p.Env) > 0, "env", fmt.Sprintf("%q", p.Env))
	a.addIf(len(p.Files) > 0, "files", fmt.Sprintf("%q", p.Files))
	a.addIf(len(after) > 0, "after", fmt.Sprintf("%q", after))
	a.addIf(p.Ready != "", "ready", fmt.Sprintf("%q", p.Ready))
	a.addIf(p.Service, "service", true)
	a.add("format", p.Format)
	return a
}

func faultAttributes(f *task.Fault) (a attributes) {
	a.addIf(f.AfterMessages == 0, "at", quantity.FormatDuration(f.At))
	a.addIf(f.AfterMessages > 0, "after_messages", f.AfterMessages)
	a.addIf(f.Duration > 0, "duration", quantity.FormatDuration(f.Duration))
	a.addIf(f.Every > 0, "every", quantity.FormatDuration(f.Every))
	a.addIf(f.By > 0, "by", quantity.FormatDuration(f.By))
	a.addIf(f.Ratio > 0, "ratio", f.Ratio)
	a.addIf(len(f.Start) > 0, "start", fmt.Sprintf("%q", f.Start))
	a.addIf(len(f.Stop) > 0, "stop", fmt.Sprintf("%q", f.Stop))
	return a
}
