package host

import (
	"fmt"
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// startEndless starts a workload between two simulated hosts.
func startEndless(t *testing.T, w pattern.Workload, settings *msgr.Settings) (*sim.Fabric, [2]*Simulated) {
	t.Helper()
	return startWrapped(t, w, settings, "")
}

func startWrapped(t *testing.T, w pattern.Workload, settings *msgr.Settings, wrapper string) (*sim.Fabric, [2]*Simulated) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, fabric := t.Context(), sim.New(sim.Config{Latency: time.Microsecond})
	devices := [2]*sim.Device{fabric.AddDevice(100e9), fabric.AddDevice(100e9)}
	var agents [2]*Simulated
	switchboard := new(connect.Switchboard)
	var offers [2]control.Offers
	for i, device := range devices {
		agents[i] = Simulate(Simulation{Fabric: fabric, Devices: []*sim.Device{device}, Switchboard: switchboard})
		t.Cleanup(func() { check(agents[i].Close()) })
		info, err := agents[i].Open(ctx, control.Setup{Wrapper: wrapper})
		check(err)
		seat := &pattern.Seat{Rank: i, Ranks: 2, Bytes: w.Sizes.Largest()} // only a collective reads it
		offers[i], err = agents[i].Prepare(ctx, control.Job{Traffic: []traffic.Part{{Workload: w, Seat: seat, Connections: []traffic.Connection{{
			From: i == 0, PeerRank: 1 - i, Local: settings, Peer: settings,
			Path: verbs.Path{
				Route: verbs.Route{Local: info.Addresses[0], Peer: devices[1-i].Info().Addresses[0]},
				MTU:   4096, AckTimeout: 16, Retry: 6, RNRRetry: 7, RNRDelay: 1, MaxRdAtomic: 16, PeerRdAtomic: 16,
			},
		}}}}})
		check(err)
	}
	for i, a := range agents {
		_, err := a.Connect(ctx, offers[1-i])
		check(err)
		check(a.Arm(ctx))
		check(a.Start(ctx, 0))
	}
	return fabric, agents
}

// allocationsOf is an average over short runs, which leaves out the few that the runtime makes now and then.
func allocationsOf(fabric *sim.Fabric) float64 {
	return testing.AllocsPerRun(10, func() {
		for until := fabric.Now() + 200*time.Microsecond; fabric.Step(until); {
			continue
		}
	})
}

func TestSteadyDataPathAllocatesNothing(t *testing.T) {
	messenger := func(transfer msgr.Transfer, mode msgr.PollMode) msgr.Settings {
		return msgr.Settings{
			QP:           msgr.QPSettings{SendDepth: 16, RecvDepth: 16, AckTimeout: 16, Retry: 6, RNRRetry: 7, RNRDelay: 1},
			FlowControl:  msgr.FlowControl{Policy: msgr.PolicyCredit, Window: 14, Threshold: 7},
			Segmentation: msgr.Segmentation{Size: 2048, Transfer: transfer, RingSize: 8192},
			Polling:      msgr.Polling{Mode: mode, CQ: msgr.CQSplit, Spin: time.Microsecond, Batch: 8},
		}
	}
	bare := messenger("", msgr.PollBusy)
	bare.FlowControl, bare.Segmentation = msgr.FlowControl{}, msgr.Segmentation{}
	reconnecting := messenger(msgr.TransferSend, msgr.PollEvent)
	reconnecting.QP.Reconnect, reconnecting.QP.SRQDepth = true, 16
	unreliable := bare
	unreliable.QP.Transport = verbs.UC
	mixed, atomic := pattern.Sizes{{Bytes: 10, Weight: 1}, {Bytes: 3000, Weight: 1}}, pattern.Sizes{{Bytes: pattern.AtomicSize, Weight: 1}}
	for _, c := range []struct {
		pattern.Workload
		settings msgr.Settings
	}{
		{pattern.Workload{Pattern: pattern.Stream, Sizes: mixed, Verify: true}, messenger(msgr.TransferSend, msgr.PollAdaptive)},
		{pattern.Workload{Pattern: pattern.Stream, Sizes: mixed, Rate: 1e6, Arrivals: pattern.ArrivalsPoisson}, messenger(msgr.TransferWriteImm, msgr.PollEvent)},
		{pattern.Workload{Pattern: pattern.RPC, Sizes: mixed, ReplySizes: mixed, ConsumeTime: 100, Verify: true}, messenger(msgr.TransferSend, msgr.PollBusy)},
		{pattern.Workload{Pattern: pattern.PingPong, Sizes: mixed, Verify: true}, messenger(msgr.TransferWriteImm, msgr.PollEvent)},
		{pattern.Workload{Pattern: pattern.WriteFlush, Sizes: mixed, Verify: true}, messenger(msgr.TransferSend, msgr.PollEvent)},
		{pattern.Workload{Pattern: pattern.Stream, Sizes: mixed, Rate: 1e6, Arrivals: pattern.ArrivalsBursts, BurstMessages: 8}, messenger(msgr.TransferSend, msgr.PollBusy)},
		{pattern.Workload{Pattern: pattern.AllReduce, Sizes: mixed[1:], Verify: true}, messenger(msgr.TransferSend, msgr.PollEvent)},
		{pattern.Workload{Pattern: pattern.AllToAll, Sizes: mixed[1:], Verify: true}, messenger(msgr.TransferWriteImm, msgr.PollBusy)},
		{pattern.Workload{Pattern: pattern.WriteFlush, Sizes: mixed, Verify: true}, reconnecting},
		{pattern.Workload{Pattern: pattern.Datagram, Sizes: mixed, Verify: true}, bare},
		{pattern.Workload{Pattern: pattern.RawWrite, Sizes: atomic}, bare},
		{pattern.Workload{Pattern: pattern.RawRead, Sizes: mixed, Verify: true}, bare},
		{pattern.Workload{Pattern: pattern.RawSend, Sizes: atomic}, bare},
		{pattern.Workload{Pattern: pattern.RawSend, Sizes: mixed, Verify: true}, unreliable},
		{pattern.Workload{Pattern: pattern.RawCompareSwap, Sizes: atomic, Verify: true}, bare},
		{pattern.Workload{Pattern: pattern.RawSendLat, Sizes: mixed, Verify: true, Depth: 1}, bare},
		{pattern.Workload{Pattern: pattern.RawWriteLat, Sizes: atomic, Depth: 1}, bare},
		{pattern.Workload{Pattern: pattern.RawAtomic, Sizes: atomic, Verify: true}, bare},
	} {
		t.Run(fmt.Sprint(c.Pattern, " ", c.settings.Segmentation.Transfer), func(t *testing.T) {
			if c.Depth == 0 {
				c.Depth, c.Bidirectional = 4, true
			}
			fabric, agents := startEndless(t, c.Workload, &c.settings)
			if allocations := allocationsOf(fabric); allocations > 0 {
				t.Errorf("%v allocations", allocations)
			}
			if s, err := agents[0].Sample(t.Context()); err != nil || len(s.Trouble) > 0 || s.Traffic[0][0].Finished < 500 {
				t.Errorf("the traffic did not run: %+v, %v", s, err)
			}
		})
	}
}

// A large simulation releases each host as soon as it has reported, to make room for the next report.
func TestAReleasedHostKeepsNoTraffic(t *testing.T) {
	settings := &msgr.Settings{QP: msgr.QPSettings{SendDepth: 16, RecvDepth: 16}, Polling: msgr.Polling{Mode: msgr.PollEvent, CQ: msgr.CQSplit, Batch: 8}}
	fabric, agents := startEndless(t, pattern.Workload{Pattern: pattern.RawWrite, Sizes: pattern.Sizes{{Bytes: 8, Weight: 1}}, Depth: 4}, settings)
	for fabric.Step(100 * time.Microsecond) {
		continue
	}
	sender := agents[0]
	run := weak.Make(sender.run.traffic[0])
	if err := sender.Release(t.Context()); err != nil {
		t.Fatal(err)
	}
	if runtime.GC(); run.Value() != nil {
		t.Error("the traffic is still in memory")
	}
}
