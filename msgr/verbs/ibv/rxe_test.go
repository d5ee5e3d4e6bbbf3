//go:build rxe

package ibv

import (
	"bytes"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// host is a device with one of everything.
type host struct {
	verbs.Device
	cq     verbs.CQ
	qp     verbs.QP
	region *verbs.Region
}

func newHost(t testing.TB, name string, transport verbs.Transport) host {
	h := host{Device: must(Open(Selector{Device: name}))}
	h.cq = must(h.CreateCQ(256))
	h.region = must(h.Register(1<<20, verbs.RemoteWrite))
	h.qp = must(h.CreateQP(verbs.QPConfig{Transport: transport, SendCQ: h.cq, RecvCQ: h.cq, SendDepth: 16, RecvDepth: 16, MaxSGE: 2, MaxInline: 64}))
	t.Cleanup(func() { check(t, errors.Join(h.qp.Close(), h.Deregister(h.region), h.cq.Close(), h.Close())) })
	return h
}

func (h host) routeTo(t testing.TB, peer host) verbs.Route {
	local, remote, err := verbs.ChooseRoute(h.Info(), peer.Info())
	check(t, err)
	return verbs.Route{Local: local, Peer: remote}
}

func connectedPair(t testing.TB) (a, b host) {
	a, b = newHost(t, "rxe0", verbs.RC), newHost(t, "rxe1", verbs.RC)
	connect(t, a, b)
	return a, b
}

func connect(t testing.TB, a, b host) {
	for _, pair := range [][2]host{{a, b}, {b, a}} {
		path := verbs.Path{
			Route: pair[0].routeTo(t, pair[1]), PeerQP: pair[1].qp.Number(), SendPSN: 5, RecvPSN: 5,
			MTU: 1024, AckTimeout: 17, Retry: 6, RNRDelay: 12, MaxRdAtomic: 4, PeerRdAtomic: 2,
		}
		path.TrafficClass = 32
		check(t, pair[0].qp.Connect(path))
		if got := must(pair[0].qp.Query()); got.Path != path || got.State != verbs.StateReady {
			t.Fatalf("the queue pair holds %+v, want %+v", got, path)
		}
	}
}

func (h host) next() verbs.Completion {
	var one [1]verbs.Completion
	for deadline := time.Now().Add(30 * time.Second); must(h.cq.Poll(one[:])) == 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			panic("no completion arrived")
		}
	}
	return one[0]
}

func TestRXESelection(t *testing.T) {
	if names := must(List()); !slices.Equal(names[:4], []string{"rxe0", "rxe1", "rxe2", "rxe3"}) {
		t.Errorf("List gave %v", names)
	}
	d := must(Open(Selector{Subnet: netip.MustParsePrefix("192.0.2.3/32")}))
	defer d.Close()
	if info := d.Info(); info.Name != "rxe2" || info.MTU != 4096 || len(info.Addresses) != 1 || info.Addresses[0].IP.String() != "192.0.2.3/24" {
		t.Errorf("the subnet chose %+v", info)
	}
	for _, index := range []int{0, 1} {
		modern, old := must(d.(*device).queryGID(1, index)), must(d.(*device).queryGIDFromSysfs(1, index))
		if modern != old {
			t.Errorf("libibverbs gives %+v and sysfs %+v", modern, old)
		}
	}
	_, err := Open(Selector{Device: "mlx5_9"})
	wantError(t, err, `"mlx5_9"`, "rxe0, rxe1")
	_, err = Open(Selector{Device: "rxe0", Port: 2})
	wantError(t, err, "no port 2")
	_, err = Open(Selector{Device: "rxe0", GIDIndex: new(9)})
	wantError(t, err, "GID index 9", "192.0.2.1 at index 1")
}

func TestRXESendAndWrite(t *testing.T) {
	a, b := connectedPair(t)
	copy(a.region.Bytes, "hello, world")
	must(b.qp.PostRecv([]verbs.RecvRequest{{ID: 1, Buffer: b.region.SGE(0, 64)}, {ID: 2}}))
	check(t, b.cq.Arm())
	if b.cq.TakeEvent() {
		t.Error("an event came before any completion")
	}
	must(a.qp.PostSend([]verbs.SendRequest{
		{ID: 3, Op: verbs.OpSendImm, Imm: verbs.Immediate{1, 2, 3, 4}, Inline: true, Gather: []verbs.SGE{a.region.SGE(7, 5), a.region.SGE(0, 5)}},
		{ID: 4, Op: verbs.OpWriteImm, Signal: true, Gather: []verbs.SGE{a.region.SGE(0, 12)}, Remote: b.region.Remote(10)},
	}))
	want := verbs.Completion{ID: 1, Kind: verbs.Received, HasImm: true, Imm: verbs.Immediate{1, 2, 3, 4}, Length: 10, QP: b.qp.Number()}
	if got := b.next(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := b.next(); got.ID != 2 || got.Kind != verbs.WriteArrived || string(b.region.Bytes[:22]) != "worldhellohello, world" {
		t.Errorf("got %+v and %q", got, b.region.Bytes[:22])
	}
	if got := a.next(); got.ID != 4 || got.Status != verbs.Success || got.Kind != verbs.Written {
		t.Errorf("the sender got %+v", got)
	}
	if !b.cq.TakeEvent() || b.cq.TakeEvent() {
		t.Error("arming once did not raise exactly one event")
	}
}

func TestRXEBurstsOfTwoQueuePairsTakeTurns(t *testing.T) {
	a, b := connectedPair(t)
	second := func(h host) host {
		h.qp = must(h.CreateQP(verbs.QPConfig{SendCQ: h.cq, RecvCQ: h.cq, SendDepth: 16, MaxSGE: 1}))
		t.Cleanup(func() { check(t, h.qp.Close()) })
		return h
	}
	a2 := second(a)
	connect(t, a2, second(b))
	senders := []*queuePair{a.qp.(*queuePair), a2.qp.(*queuePair)}
	for i, q := range senders {
		check(t, q.SetBurst(&verbs.SendRequest{Op: verbs.OpWrite, Gather: []verbs.SGE{a.region.SGE(i, 1)}, Remote: b.region.Remote(i)}, 4))
	}
	const first = 7<<32 | (1<<32 - 5) // its low half wraps
	for turn := range 4 {
		copy(a.region.Bytes, "xy")
		clear(b.region.Bytes[:2])
		check(t, senders[turn%2].PostBursts(first, 10))
		ids := []uint64{a.next().ID, a.next().ID, a.next().ID}
		if got := string(b.region.Bytes[:2]); !slices.Equal(ids, []uint64{first + 3, 7<<32 | 2, 7<<32 | 4}) || got != []string{"x\x00", "\x00y"}[turn%2] {
			t.Errorf("turn %d completed %#x and wrote %q", turn, ids, got)
		}
	}
}

func TestRXEDatagram(t *testing.T) {
	a, b := newHost(t, "rxe0", verbs.UD), newHost(t, "rxe1", verbs.UD)
	ah := must(a.CreateAH(a.routeTo(t, b)))
	defer ah.Close()
	copy(a.region.Bytes, "ping")
	must(b.qp.PostRecv([]verbs.RecvRequest{{Buffer: b.region.SGE(0, 64)}}))
	n, err := a.qp.PostSend([]verbs.SendRequest{
		{Op: verbs.OpSend, Gather: []verbs.SGE{a.region.SGE(0, 4)}, AH: ah, PeerQP: b.qp.Number()},
		{Op: verbs.OpSend},
	})
	wantError(t, err, "address handle")
	if got := b.next(); n != 1 || string(b.region.Bytes[verbs.GRHSize:got.Length]) != "ping" {
		t.Errorf("%d were posted, and %+v arrived", n, got)
	}
}

func TestRXEFailuresAreCountedAndReported(t *testing.T) {
	a, b := connectedPair(t)
	rnrEvents := func() uint64 {
		n, _ := counters.RNREvents(must(a.Counters()))
		return n
	}
	before := rnrEvents()
	_, err := a.qp.PostSend([]verbs.SendRequest{{Op: verbs.OpSend, Inline: true, Gather: []verbs.SGE{a.region.SGE(0, 4096)}}})
	wantError(t, err, "4096 bytes inline")
	must(a.qp.PostSend([]verbs.SendRequest{{Op: verbs.OpSend}}))
	if got := a.next(); got.Status != verbs.RNRRetryExceeded || rnrEvents() != before+1 {
		t.Errorf("got %v and %d RNR events", got.Status, rnrEvents()-before)
	}
	room := must(b.qp.Query()).RecvDepth
	if n, err := b.qp.PostRecv(make([]verbs.RecvRequest, 100)); n != room || !errors.Is(err, verbs.ErrQueueFull) {
		t.Errorf("a queue of %d took %d receives: %v", room, n, err)
	}
}

func TestRXEDataPathDoesNotAllocate(t *testing.T) {
	a, _ := connectedPair(t)
	sends := []verbs.SendRequest{{Op: verbs.OpWrite}}
	receives := make([]verbs.RecvRequest, 1)
	completions := make([]verbs.Completion, 4)
	if n := testing.AllocsPerRun(12, func() {
		must(a.qp.PostSend(sends))
		must(a.qp.PostRecv(receives))
		must(a.cq.Poll(completions))
		check(t, a.cq.Arm())
		a.cq.TakeEvent()
		a.NextEvent()
	}); n != 0 {
		t.Errorf("%v allocations a round", n)
	}
}

func TestRXESharedQueueAndAsyncEvents(t *testing.T) {
	h := newHost(t, "rxe0", verbs.RC)
	srq := must(h.CreateSRQ(4))
	qp := must(h.CreateQP(verbs.QPConfig{SendCQ: h.cq, RecvCQ: h.cq, SRQ: srq, SendDepth: 1}))
	defer func() { check(t, errors.Join(qp.Close(), srq.Close())) }()
	check(t, qp.Connect(verbs.Path{Route: h.routeTo(t, h), PeerQP: qp.Number(), MTU: 1024, AckTimeout: 17}))
	must(srq.PostRecv([]verbs.RecvRequest{{ID: 9, Buffer: h.region.SGE(0, 8)}}))
	must(qp.PostSend([]verbs.SendRequest{{Op: verbs.OpSend, Gather: []verbs.SGE{h.region.SGE(8, 8)}}}))
	if got := h.next(); got.ID != 9 || got.Length != 8 || got.QP != qp.Number() {
		t.Errorf("got %+v", got)
	}

	small := must(h.CreateCQ(1))
	flooded := must(h.CreateQP(verbs.QPConfig{SendCQ: small, RecvCQ: small, RecvDepth: 16}))
	defer func() { check(t, errors.Join(flooded.Close(), small.Close())) }()
	must(flooded.PostRecv(make([]verbs.RecvRequest, 16)))
	check(t, flooded.Break())
	event, ok := h.NextEvent()
	for deadline := time.Now().Add(30 * time.Second); !ok && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		event, ok = h.NextEvent()
	}
	if !ok || event.Kind != verbs.EventCQError {
		t.Errorf("an overrun gave %+v, %v", event, ok)
	}
}

func TestRXENetdevStatistics(t *testing.T) {
	if statistics := netdevStatistics("h0"); statistics["peer_ifindex"] == 0 {
		t.Errorf("a veth has %v", statistics)
	}
}

// The limit does not bind root, so the test runs itself again without the
// capability that exempts it.
func TestRXEMemlock(t *testing.T) {
	if os.Getenv("RDMACTL_TEST_MEMLOCK") == "" {
		t.Setenv("RDMACTL_TEST_MEMLOCK", "1")
		child := exec.CommandContext(t.Context(), "setpriv", "--bounding-set=-ipc_lock", must(os.Executable()), "-test.run=^TestRXEMemlock$", "-test.timeout=1m")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	check(t, unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: 64 << 10, Max: 8 << 20}))
	h := newHost(t, "rxe0", verbs.RC) // locks more than the soft limit
	_, err := h.Register(16<<20, verbs.LocalOnly)
	wantError(t, err, "16.0 MiB", "limit is 8.0 MiB", "ulimit -l")
}

// The guest has one node, so this shows the kernel's policy and not a page's place.
func TestRXERegionsPreferTheDevicesNode(t *testing.T) {
	h := newHost(t, "rxe0", verbs.RC)
	preferred := func() bool { return bytes.Contains(must(os.ReadFile("/proc/self/numa_maps")), []byte(" prefer:0")) }
	if preferred() {
		t.Fatal("the memory of a device with no node prefers one")
	}
	h.Device.(*device).node = 0
	region := must(h.Register(1<<20, verbs.LocalOnly))
	if !preferred() {
		t.Error("no mapping prefers the device's node")
	}
	check(t, h.Deregister(region))
}
