//go:build rxe

package connect

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/trace"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/ibv"
)

type rxeHost struct {
	*host
	device verbs.Device
	cq     verbs.CQ
	region *verbs.Region
	log    *trace.Log
}

func newRXEHost(t *testing.T, kind msgr.Manager, selector ibv.Selector, run uint64) *rxeHost {
	// A manager must not mind that the device is wrapped.
	device, log := trace.Wrap(must(ibv.Open(selector)), func() time.Duration { return 0 })
	h := &rxeHost{device: device, log: log, cq: must(device.CreateCQ(64)), region: must(device.Register(1<<16, verbs.RemoteWrite))}
	t.Cleanup(func() {
		var err error
		for _, end := range h.ends {
			err = errors.Join(err, end.QP.Close())
		}
		if err := errors.Join(err, device.Deregister(h.region), h.cq.Close(), device.Close()); err != nil {
			t.Error(err)
		}
	})
	h.host = newHost(t, kind, device, run)
	return h
}

func rxe(n int) ibv.Selector { return ibv.Selector{Device: fmt.Sprint("rxe", n)} }

func linkLocal(n int) ibv.Selector { return ibv.Selector{Device: rxe(n).Device, GIDIndex: new(0)} }

// plannedPath differs from librdmacm's defaults, and between the two ends.
func plannedPath(dial bool) verbs.Path {
	if dial {
		return verbs.Path{MTU: 2048, AckTimeout: 18, Retry: 5, RNRRetry: 3, RNRDelay: 12, MaxRdAtomic: 4, PeerRdAtomic: 2, SendPSN: 11}
	}
	return verbs.Path{MTU: 2048, AckTimeout: 19, Retry: 6, RNRRetry: 0, RNRDelay: 14, MaxRdAtomic: 2, PeerRdAtomic: 4, SendPSN: 22}
}

func (h *rxeHost) addEnd(t *testing.T, peer *rxeHost, id uint32, dial bool) *Joint {
	end := &Joint{ID: id, Dial: dial, Path: plannedPath(dial), Memory: h.region.Remote(4096)}
	var err error
	if end.Path.Local, end.Path.Peer, err = verbs.ChooseRoute(h.device.Info(), peer.device.Info()); err != nil {
		t.Fatal(err)
	}
	end.QP = must(h.device.CreateQP(verbs.QPConfig{SendCQ: h.cq, RecvCQ: h.cq, SendDepth: 1, RecvDepth: 1}))
	h.ends = append(h.ends, end)
	return end
}

func checkPath(t *testing.T, end *Joint) {
	got, want := must(end.QP.Query()).Path, plannedPath(end.Dial)
	want.Route, want.PeerQP, want.SendPSN, want.RecvPSN = end.Path.Route, end.Path.PeerQP, end.Path.SendPSN, end.Path.RecvPSN
	if got != want {
		t.Fatalf("the queue pair holds %+v, want %+v", got, want)
	}
}

// checkWrite writes three packets into the peer's memory.
func (h *rxeHost) checkWrite(t *testing.T, end *Joint, peer *rxeHost) {
	text := fmt.Sprintf("from %s/%d", h.device.Info().Name, end.QP.Number())
	copy(h.region.Bytes, text)
	must(end.QP.PostSend([]verbs.SendRequest{{Op: verbs.OpWrite, Signal: true, Gather: []verbs.SGE{h.region.SGE(0, 4097)}, Remote: end.PeerMemory}}))
	var done [1]verbs.Completion
	for deadline := time.Now().Add(time.Minute); must(h.cq.Poll(done[:])) == 0; time.Sleep(100 * time.Microsecond) {
		if time.Now().After(deadline) {
			t.Fatal("the write did not complete")
		}
	}
	if arrived := string(peer.region.Bytes[4096:][:len(text)]); done[0].Status != verbs.Success || arrived != text {
		t.Fatalf("the write ended with %v, and %q arrived", done[0].Status, arrived)
	}
}

// checkMesh has each host dial each other perPair times.
func checkMesh(t *testing.T, kind msgr.Manager, perPair int, selectors ...ibv.Selector) {
	var hosts []*rxeHost
	var managers []*host
	for _, selector := range selectors {
		h := newRXEHost(t, kind, selector, testRun)
		hosts, managers = append(hosts, h), append(managers, h.host)
	}
	peers := map[*Joint]*rxeHost{}
	for n := range len(hosts) * len(hosts) * perPair {
		if from, to := hosts[n%len(hosts)], hosts[n/len(hosts)%len(hosts)]; from != to {
			peers[from.addEnd(t, to, uint32(n), true)] = to
			peers[to.addEnd(t, from, uint32(n), false)] = from
		}
	}
	exchangeOffers(managers...)
	connectAll(t, managers...)
	for end := range peers {
		checkPath(t, end)
	}
	for _, h := range hosts {
		before := must(h.device.Counters())["rcvd_pkts"]
		for _, end := range h.ends {
			h.checkWrite(t, end, peers[end])
		}
		if acks := must(h.device.Counters())["rcvd_pkts"] - before; acks < uint64(len(h.ends)) {
			t.Errorf("%s received %d packets for %d writes", h.device.Info().Name, acks, len(h.ends))
		}
		if traced := strings.Count(string(h.log.Drain(nil, "h")), "status=SUCCESS op=RDMA_WRITE\n"); traced != len(h.ends) {
			t.Errorf("the trace shows %d of %d writes", traced, len(h.ends))
		}
	}
}

func TestRXEEveryManagerKeepsThePlannedPath(t *testing.T) {
	for _, kind := range []msgr.Manager{msgr.ConnectController, msgr.ConnectTCP, msgr.ConnectRDMACM} {
		t.Run(string(kind)+"/four hosts", func(t *testing.T) { checkMesh(t, kind, 2, rxe(0), rxe(1), rxe(2), rxe(3)) })
		t.Run(string(kind)+"/one device", func(t *testing.T) { checkMesh(t, kind, 1, rxe(0), rxe(0)) })
		t.Run(string(kind)+"/link-local", func(t *testing.T) { checkMesh(t, kind, 1, linkLocal(0), linkLocal(1)) })
	}
}

func TestRXEThousandConnections(t *testing.T) {
	for _, kind := range []msgr.Manager{msgr.ConnectTCP, msgr.ConnectRDMACM} {
		t.Run(string(kind), func(t *testing.T) { checkMesh(t, kind, 500, rxe(0), rxe(1)) })
	}
}

func cmPair(t *testing.T, acceptorRun uint64) (dialler, acceptor *host) {
	from, to := newRXEHost(t, msgr.ConnectRDMACM, rxe(0), testRun), newRXEHost(t, msgr.ConnectRDMACM, rxe(1), acceptorRun)
	from.addEnd(t, to, 7, true)
	to.addEnd(t, from, 7, false)
	exchangeOffers(from.host, to.host)
	return from.host, to.host
}

func TestRXECMTurnsAwayAnotherRun(t *testing.T) {
	dialler, acceptor := cmPair(t, testRun+1)
	checkOtherRunIsTurnedAway(t, dialler, acceptor)
}

func TestRXECMNamesAMissingListener(t *testing.T) {
	dialler, acceptor := cmPair(t, testRun)
	if err := acceptor.Close(); err != nil {
		t.Fatal(err)
	}
	wantError(t, dialler.start(t.Context())(), "nothing listens")
}
