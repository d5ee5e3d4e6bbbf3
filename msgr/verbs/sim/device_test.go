package sim_test

import (
	"reflect"
	"runtime"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

func TestMemoryIsReadAfterThePost(t *testing.T) {
	f := sim.New(sim.Config{})
	a, b := newPair(f)
	b.receive()
	a.send(1)
	a.memory.Bytes[0] = 7
	if b.await(t, f); b.memory.Bytes[0] != 7 {
		t.Error("a buffer that was reused too early went unnoticed")
	}
}

func TestADatagramsMemoryIsFreeOnCompletion(t *testing.T) {
	f := sim.New(sim.Config{Latency: time.Millisecond})
	a, b := newEnd(f, verbs.UD), newEnd(f, verbs.UD)
	b.receive()
	a.memory.Bytes[0] = 7
	must(a.qp.PostSend([]verbs.SendRequest{{
		Op: verbs.OpSend, Signal: true, Gather: []verbs.SGE{a.memory.SGE(0, 1)},
		AH: must(a.CreateAH(route(a.Device, b.Device))), PeerQP: b.qp.Number(),
	}}))
	a.await(t, f)
	check(a.Deregister(a.memory))
	if b.await(t, f); b.memory.Bytes[verbs.GRHSize] != 7 {
		t.Error("the payload was lost")
	}
}

func TestBadMemoryFailsInItsTurn(t *testing.T) {
	f := sim.New(sim.Config{Latency: time.Microsecond})
	a, b := newPair(f)
	b.receive()
	b.receive()
	doomed := must(a.Register(8, verbs.LocalOnly))
	a.send(8)
	must(a.qp.PostSend([]verbs.SendRequest{{Op: verbs.OpSend, Gather: []verbs.SGE{doomed.SGE(0, 8)}}}))
	a.send(8)
	runFor(f, 500) // all three are in flight
	check(a.Deregister(doomed))
	for i, want := range []verbs.Status{verbs.Success, verbs.LocalProtectionError, verbs.Flushed} {
		if got := a.await(t, f).Status; got != want {
			t.Errorf("send %d gave %v, want %v", i, got, want)
		}
	}
}

func TestWatchSeesEachCompletionAndEvent(t *testing.T) {
	f := sim.New(sim.Config{Jitter: time.Microsecond})
	a, b := newPair(f)
	var completions, events int
	b.Watch(func() { completions++ }, func() { events++ })
	check(b.cq.Arm())
	for range 3 {
		b.receive()
		a.send(8)
	}
	for f.Step(time.Second) {
		if must(b.cq.Poll(make([]verbs.Completion, 3))) > completions {
			t.Fatal("a completion was visible before it was announced")
		}
	}
	if completions != 3 || events != 1 {
		t.Errorf("saw %d completions and %d events, want 3 and 1", completions, events)
	}
}

func TestNumbersAreTheSameInEveryRunAndDifferByDevice(t *testing.T) {
	numbers := func(e *end) []uint64 {
		return []uint64{e.memory.Addr, uint64(e.memory.LKey), uint64(e.memory.RKey), uint64(e.qp.Number())}
	}
	a, b := newPair(sim.New(sim.Config{Seed: 1}))
	again, _ := newPair(sim.New(sim.Config{Seed: 2}))
	if !reflect.DeepEqual(numbers(a), numbers(again)) {
		t.Errorf("got %v, then %v", numbers(a), numbers(again))
	}
	if a.memory.RKey == b.memory.RKey || a.qp.Number() == b.qp.Number() {
		t.Errorf("two devices share numbers: %v and %v", numbers(a), numbers(b))
	}
}

func TestEveryDeviceHasItsOwnAddress(t *testing.T) {
	f := sim.New(sim.Config{})
	var infos []verbs.Info
	for range 300 {
		infos = append(infos, f.AddDevice(gbit).Info())
	}
	for i, want := range map[int]string{0: "sim0 192.0.2.1/24", 253: "sim253 192.0.2.254/24", 299: "sim299 2001:db8::12c/64"} {
		if got := infos[i].Name + " " + infos[i].Addresses[0].IP.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if local, _, err := verbs.ChooseRoute(infos[0], infos[299]); err != nil || local.IP.String() != "2001:db8::1/64" {
		t.Errorf("the first reaches the last from %v: %v", local, err)
	}
}

func TestQueuePairsAreCheap(t *testing.T) {
	const count, limit = 32512, 4096
	d := sim.New(sim.Config{}).AddDevice(gbit)
	cq := must(d.CreateCQ(1))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range count {
		must(d.CreateQP(verbs.QPConfig{SendCQ: cq, RecvCQ: cq, SendDepth: 16, RecvDepth: 16, MaxSGE: 16, MaxInline: 256}))
	}
	runtime.ReadMemStats(&after)
	each := (after.TotalAlloc - before.TotalAlloc) / count
	if t.Logf("%d bytes a queue pair", each); each > limit {
		t.Errorf("want at most %d", limit)
	}
}
