package host

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
)

// sameWithShortcuts runs a workload twice on the simulator. A link posts before its accounts
// only under a poller that has a clock, so one of the runs is given clocks.
func sameWithShortcuts(t *testing.T, w pattern.Workload, settings *msgr.Settings) {
	t.Helper()
	const stop = 900 * time.Microsecond // too soon for a clock to trust the processor's
	reports := func(clocks bool) (ends [2]traffic.Report) {
		fabric, agents := startEndless(t, w, settings)
		for _, agent := range agents {
			run := agent.run.traffic[0]
			if run.Start(traffic.Times{Measured: 20 * time.Microsecond, End: stop - 100*time.Microsecond}); clocks {
				run.Clock = new(fastclock.New(fabric.Now))
			}
		}
		for fabric.Step(stop) {
			continue
		}
		for i, agent := range agents {
			var err error
			if ends[i], err = agent.run.traffic[0].Report(stop); err != nil {
				t.Fatal(err)
			}
		}
		return ends
	}
	got, want := reports(true), reports(false)
	if want[0].Ends[0].Sent < 50 {
		t.Fatalf("the traffic did not run: %+v", want)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("with shortcuts: %+v\nwithout: %+v", got, want)
	}
}

var busyPolling = msgr.Polling{Mode: msgr.PollBusy, CQ: msgr.CQShared, Batch: 8}

func TestRepeatedRequestsAreAccountedLikeAnyOthers(t *testing.T) {
	for _, c := range []struct {
		pattern.Workload
		signalEvery int
	}{
		{pattern.Workload{Pattern: pattern.RawWrite, Depth: 16}, 0},
		{pattern.Workload{Pattern: pattern.RawWrite, Depth: 13, Messages: 1001}, 5},
		{pattern.Workload{Pattern: pattern.RawWrite, Depth: 40}, 0}, // deeper than the send queue
		{pattern.Workload{Pattern: pattern.RawRead, Depth: 1, Messages: 50}, 0},
		{pattern.Workload{Pattern: pattern.RawAtomic, Depth: 7, Bidirectional: true}, 3},
		{pattern.Workload{Pattern: pattern.RawSend, Depth: 8, Bidirectional: true, Messages: 300}, 0},
	} {
		t.Run(fmt.Sprint(c.Pattern, " ", c.Depth), func(t *testing.T) {
			c.Sizes = pattern.Sizes{{Bytes: 8, Weight: 1}}
			sameWithShortcuts(t, c.Workload, &msgr.Settings{QP: msgr.QPSettings{SendDepth: 16, RecvDepth: 64, SignalEvery: c.signalEvery}, Polling: busyPolling})
		})
	}
}

func TestEarlyAnswersAreAccountedLikeAnyOthers(t *testing.T) {
	small, mixed := pattern.Sizes{{Bytes: 64, Weight: 1}}, pattern.Sizes{{Bytes: 0, Weight: 1}, {Bytes: 200, Weight: 2}, {Bytes: 3000, Weight: 1}}
	for name, w := range map[string]pattern.Workload{
		"until the time is up": {Pattern: pattern.PingPong, Sizes: small, Verify: true},
		"up to a number":       {Pattern: pattern.PingPong, Sizes: small, Messages: 60},
		"of several sizes":     {Pattern: pattern.RPC, Sizes: mixed, ReplySizes: mixed, Verify: true},
	} {
		for _, control := range []msgr.FlowControl{
			{Policy: msgr.PolicyCredit, Window: 14, Threshold: 7},
			{Policy: msgr.PolicyCredit, Window: 1, Threshold: 1},
			{Policy: msgr.PolicyEager, Window: 4},
			{Policy: msgr.PolicyNone},
			{Policy: "paced"},
		} {
			for _, qp := range []msgr.QPSettings{{SendDepth: 16, RecvDepth: 16, Inline: 100}, {SendDepth: 1, RecvDepth: 16}} {
				t.Run(fmt.Sprint(name, " ", control.Policy, " ", control.Window, " ", qp.SendDepth), func(t *testing.T) {
					w.Depth = 1
					sameWithShortcuts(t, w, &msgr.Settings{
						QP: qp, FlowControl: control, Segmentation: msgr.Segmentation{Size: 2048, Transfer: msgr.TransferSend}, Polling: busyPolling,
					})
				})
			}
		}
	}
}

// paced holds each segment back until a round trip is long over.
type paced struct {
	msgr.Controller
	next time.Duration
}

func init() {
	none, _ := msgr.LookupPolicy(msgr.PolicyNone)
	msgr.RegisterPolicy(msgr.Policy{Name: "paced", New: func(t msgr.Terms) msgr.Controller { return &paced{Controller: none.New(t)} }})
}

func (p *paced) MaySend(_ msgr.Segment, now time.Duration) bool { return now >= p.next }

func (p *paced) Send(now time.Duration) uint32 {
	p.next = now + 7*time.Microsecond
	return 0
}

func (p *paced) WakeAt(now time.Duration) time.Duration {
	if now < p.next {
		return p.next
	}
	return msgr.Never
}
