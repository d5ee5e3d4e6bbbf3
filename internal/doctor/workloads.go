package doctor

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
)

const (
	smallProbe = 64
	// largeProbe is many packets of any MTU, so that a link's rate shows in its time.
	largeProbe = 64 << 10
)

// regime is how a kind of device is probed and judged.
type regime struct {
	echoes int64
	// A transfer ends after its messages or its duration, where each is above 0.
	size, depth      int
	messages         int64
	warmup, duration time.Duration
	// inTurn says that transfers would disturb each other wherever they run.
	inTurn bool
	// The default shares, and the factor that makes a small message's round trip slow. 0 is for no check.
	medianShare, linkShare float64
	latencyFactor          int64
}

var (
	onHardware = regime{echoes: 9, size: 64 << 10, depth: 128, warmup: 10 * time.Millisecond, duration: 100 * time.Millisecond, medianShare: 0.9, linkShare: 0.8, latencyFactor: 2}
	// Soft-RoCE is as fast as the processor that it gets, whatever the link.
	onSoftRoCE = regime{echoes: 9, size: 16 << 10, depth: 8, messages: 2000, duration: 200 * time.Millisecond, inTurn: true, medianShare: 0.4}
	// The simulator has no noise to average out.
	onSimulator = regime{echoes: 3, size: 16 << 10, depth: 8, messages: 8, medianShare: 0.9, linkShare: 0.8, latencyFactor: 2}
)

// probeSettings lock little, and sleep while they wait, so that a probe runs on any host.
func probeSettings() *msgr.Settings {
	const ackTimeout, rnrDelay = 16, 12 // the codes of 268ms and 640us
	return &msgr.Settings{
		QP: msgr.QPSettings{
			SendDepth: 8, RecvDepth: 10, AckTimeout: ackTimeout, Retry: 6, RNRDelay: rnrDelay,
			OnFull: msgr.OnFullWait, Connect: msgr.ConnectController, RelaxedOrdering: true,
		},
		FlowControl:  msgr.FlowControl{Policy: msgr.PolicyCredit, Window: 8, Threshold: 4},
		Segmentation: msgr.Segmentation{Size: 16 << 10, Transfer: msgr.TransferSend},
		Polling:      msgr.Polling{Mode: msgr.PollEvent, CQ: msgr.CQShared, Batch: 32},
	}
}

const probeTraffic = "probe"

// probeCase has one connection, from the first host of its plan to the second.
func probeCase(w pattern.Workload, settings *msgr.Settings) *plan.Case {
	w.Name = probeTraffic
	return &plan.Case{StallAfter: 10 * time.Second, Timeout: time.Minute, Traffic: []plan.Traffic{{
		Workload: w, Connections: []plan.Connection{{From: plan.End{Host: 0, Settings: settings}, To: plan.End{Host: 1, Settings: settings}}},
	}}}
}

func (r *regime) echoCase(size int) *plan.Case {
	return probeCase(pattern.Workload{
		Pattern: pattern.PingPong, Sizes: pattern.Sizes{{Bytes: size, Weight: 1}}, Messages: r.echoes, Depth: 1, Verify: true,
	}, probeSettings())
}

func (r *regime) transferCase() *plan.Case {
	const ackTimeout = 18 // the code of 1.07s, so that a long queue on a slow cable is not taken for loss
	settings := probeSettings()
	settings.QP.SendDepth, settings.QP.AckTimeout = r.depth, ackTimeout
	if r.duration == 0 {
		settings.QP.SignalEvery = 1 // each completion is timed
	}
	c := probeCase(pattern.Workload{Pattern: pattern.RawWrite, Sizes: pattern.Sizes{{Bytes: r.size, Weight: 1}}, Messages: r.messages, Depth: r.depth}, settings)
	c.Warmup, c.Duration = r.warmup, r.duration
	return c
}

func probeLockedBytes() int64 {
	return max(layout.LockedByOneConnection(&onHardware.echoCase(largeProbe).Traffic[0]), layout.LockedByOneConnection(&onHardware.transferCase().Traffic[0]))
}
