package host

import (
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// glimpse is one end in the middle of a run.
type glimpse struct {
	sample    traffic.EndSample
	lastMoved time.Duration
	ledger    msgr.Ledger
}

// sameWithShortcuts runs a workload twice on the simulator. A link posts before its accounts
// only under a poller that has a clock, so one of the runs is given clocks.
func sameWithShortcuts(t *testing.T, w pattern.Workload, settings *msgr.Settings, wrapper string) {
	t.Helper()
	const stop = 900 * time.Microsecond // too soon for a clock to trust the processor's
	reports := func(clocks bool) (ends [2]traffic.Report, glimpses []glimpse) {
		fabric, agents := startWrapped(t, w, settings, wrapper)
		for _, agent := range agents {
			run := agent.run.traffic[0]
			if run.Start(traffic.Times{Measured: 20 * time.Microsecond, End: stop - 100*time.Microsecond}); clocks {
				run.Clock = new(fastclock.New(fabric.Now))
			}
		}
		for until := time.Duration(0); until < stop; {
			for until = min(stop, until+9100); fabric.Step(until); {
				continue
			}
			for _, agent := range agents {
				run := agent.run.traffic[0]
				samples, lastMoved := run.Sample(until)
				glimpses = append(glimpses, glimpse{samples[0], lastMoved, run.Endpoint.Ledger(0, until)})
			}
		}
		for i, agent := range agents {
			var err error
			if ends[i], err = agent.run.traffic[0].Report(stop); err != nil {
				t.Fatal(err)
			}
		}
		return ends, glimpses
	}
	got, gotGlimpses := reports(true)
	want, wantGlimpses := reports(false)
	if want[0].Ends[0].Sent < 50 {
		t.Fatalf("the traffic did not run: %+v", want)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("with shortcuts: %+v\nwithout: %+v", got, want)
	}
	for i, want := range wantGlimpses {
		if got := gotGlimpses[i]; !reflect.DeepEqual(got, want) {
			t.Fatalf("glimpse %d with shortcuts: %+v\nwithout: %+v", i, got, want)
		}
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
			sameWithShortcuts(t, c.Workload, &msgr.Settings{QP: msgr.QPSettings{SendDepth: 16, RecvDepth: 64, SignalEvery: c.signalEvery}, Polling: busyPolling}, "")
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
			{Policy: "afterthought"},
			{Policy: "reluctant"},
		} {
			for _, qp := range []msgr.QPSettings{{SendDepth: 16, RecvDepth: 16, Inline: 100}, {SendDepth: 1, RecvDepth: 16}} {
				t.Run(fmt.Sprint(name, " ", control.Policy, " ", control.Window, " ", qp.SendDepth), func(t *testing.T) {
					w.Depth = 1
					sameWithShortcuts(t, w, &msgr.Settings{
						QP: qp, FlowControl: control, Segmentation: msgr.Segmentation{Size: 2048, Transfer: msgr.TransferSend}, Polling: busyPolling,
					}, "")
				})
			}
		}
	}
}

func TestEchoesAreAccountedLikeAnyOthers(t *testing.T) {
	for name, w := range map[string]pattern.Workload{
		"until the time is up": {Sizes: pattern.Sizes{{Bytes: 64, Weight: 1}}},
		"up to a number":       {Sizes: pattern.Sizes{{Bytes: 64, Weight: 1}}, Messages: 60},
		"of no bytes":          {Sizes: pattern.Sizes{{Weight: 1}}},
	} {
		for _, qp := range []msgr.QPSettings{
			{SendDepth: 16, RecvDepth: 16, Inline: 100},
			{SendDepth: 1, RecvDepth: 2},
			{SendDepth: 16, RecvDepth: 16, Transport: verbs.UC},
		} {
			t.Run(fmt.Sprint(name, " ", qp.SendDepth, " ", qp.Transport), func(t *testing.T) {
				w.Pattern, w.Depth = pattern.RawSendLat, 1
				sameWithShortcuts(t, w, &msgr.Settings{QP: qp, Polling: busyPolling}, "")
				adaptive := msgr.Polling{Mode: msgr.PollAdaptive, CQ: msgr.CQShared, Spin: time.Microsecond, Batch: 8}
				sameWithShortcuts(t, w, &msgr.Settings{QP: qp, Polling: adaptive}, "")
			})
		}
	}
}

// A NIC may acknowledge a send no sooner than it answers it.
func TestEarlyAnswersBesideLateCompletions(t *testing.T) {
	w := pattern.Workload{Depth: 1, Sizes: pattern.Sizes{{Bytes: 64, Weight: 1}}}
	settings := msgr.Settings{QP: msgr.QPSettings{SendDepth: 16, RecvDepth: 16}, Polling: busyPolling}
	w.Pattern = pattern.RawSendLat
	sameWithShortcuts(t, w, &settings, "late")

	w.Pattern, settings.FlowControl.Policy = pattern.PingPong, "reluctant"
	settings.Segmentation = msgr.Segmentation{Size: 2048, Transfer: msgr.TransferSend}
	sameWithShortcuts(t, w, &settings, "late")
}

func init() {
	RegisterWrapper("late", func(_ string, d verbs.Device) verbs.Device { return lateDevice{d} })
}

// lateDevice holds the completions of sends back until a message arrives.
type lateDevice struct{ verbs.Device }

func (d lateDevice) CreateCQ(depth int) (verbs.CQ, error) {
	cq, err := d.Device.CreateCQ(depth)
	return &lateCQ{CQ: cq}, err
}

func (d lateDevice) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	config.SendCQ, config.RecvCQ = config.SendCQ.(*lateCQ).CQ, config.RecvCQ.(*lateCQ).CQ
	return d.Device.CreateQP(config)
}

type lateCQ struct {
	verbs.CQ
	held []verbs.Completion
}

func (c *lateCQ) Poll(dst []verbs.Completion) (int, error) {
	n, err := c.CQ.Poll(dst[:len(dst)-len(c.held)])
	c.held = append(c.held, dst[:n]...)
	if !slices.ContainsFunc(c.held, func(wc verbs.Completion) bool { return wc.Kind == verbs.Received }) {
		return 0, err
	}
	n, c.held = copy(dst, c.held), nil
	return n, err
}

func TestEarlyAnswersAllocateNothing(t *testing.T) {
	qp := msgr.QPSettings{SendDepth: 16, RecvDepth: 16}
	for name, settings := range map[pattern.Name]*msgr.Settings{
		pattern.RawSendLat: {QP: qp, Polling: busyPolling},
		pattern.PingPong: {
			QP: qp, Polling: busyPolling, FlowControl: msgr.FlowControl{Policy: msgr.PolicyCredit, Window: 14, Threshold: 7},
			Segmentation: msgr.Segmentation{Size: 2048, Transfer: msgr.TransferSend},
		},
	} {
		fabric, agents := startEndless(t, pattern.Workload{Pattern: name, Depth: 1, Sizes: pattern.Sizes{{Bytes: 64, Weight: 1}}}, settings)
		for _, agent := range agents {
			agent.run.traffic[0].Clock = new(fastclock.New(fabric.Now))
		}
		if allocations := allocationsOf(fabric); allocations > 0 {
			t.Errorf("%s: %v allocations", name, allocations)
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
	msgr.RegisterPolicy(msgr.Policy{Name: "afterthought", New: func(t msgr.Terms) msgr.Controller { return &afterthought{none.New(t), msgr.Never} }})
	msgr.RegisterPolicy(msgr.Policy{Name: "reluctant", New: func(t msgr.Terms) msgr.Controller { return &reluctant{Controller: none.New(t)} }})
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

// afterthought sends an update a moment after each segment, when only its timer can wake the link.
type afterthought struct {
	msgr.Controller
	due time.Duration
}

func (a *afterthought) Send(now time.Duration) uint32 {
	a.due = now + 100 + now%251 // if it were fixed, the peer's update would arrive just then
	return 0
}

func (a *afterthought) Update(_ bool, now time.Duration) (grant uint32, send bool) {
	if send = now >= a.due; send {
		a.due = msgr.Never
	}
	return 0, send
}

func (a *afterthought) WakeAt(now time.Duration) time.Duration {
	if now < a.due {
		return a.due
	}
	return msgr.Never
}

// reluctant sends an update when it has been asked many times, so it shows every call.
type reluctant struct {
	msgr.Controller
	asked int
}

func (r *reluctant) Update(bool, time.Duration) (grant uint32, send bool) {
	r.asked++
	return 0, r.asked%7 == 0
}
