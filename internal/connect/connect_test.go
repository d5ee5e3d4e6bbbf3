package connect

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const testRun = 0x0102030405060708

const wireHello = "RDMC" + "\x00\x01" + "\x00\x00" + "\x01\x02\x03\x04\x05\x06\x07\x08" + // magic, version, verdict, run
	"\x00\x00\x00\x07" + "\x00\x11\x12\x13" + "\x00\x21\x22\x23" + // connection, queue pair, PSN
	"\x31\x32\x33\x34\x35\x36\x37\x38" + "\x41\x42\x43\x44" // address, key

type fakeDevice struct{ verbs.Device }

func (fakeDevice) Info() verbs.Info { return verbs.Info{Name: "fake0"} }

type fakeQP struct {
	verbs.QP
	number uint32
	paths  []verbs.Path
	err    error
}

func (q *fakeQP) Number() uint32 { return q.number }

func (q *fakeQP) Connect(path verbs.Path) error {
	q.paths = append(q.paths, path)
	return q.err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// host is a manager with its ends, and the offers that have come for them.
type host struct {
	Manager
	ends   []*Joint
	offers []Offer
}

func newHost(t *testing.T, kind msgr.Manager, device verbs.Device, run uint64) *host {
	h := &host{Manager: must(New(kind, device, run))}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Error(err)
		}
	})
	return h
}

func loopbackEnd(id uint32, dial bool) *Joint {
	loopback := verbs.Address{GID: netip.MustParseAddr("::ffff:127.0.0.1"), IP: netip.MustParsePrefix("127.0.0.1/8")}
	number := 2 * id
	if dial {
		number++
	}
	return &Joint{
		ID: id, Dial: dial, QP: &fakeQP{number: number}, Memory: verbs.RemoteAddr{Addr: uint64(number) << 32, RKey: number},
		Path: verbs.Path{Route: verbs.Route{Local: loopback, Peer: loopback}, SendPSN: number + 100, MTU: 1024},
	}
}

func loopbackPair(t *testing.T, kind msgr.Manager, acceptorRun uint64) (dialler, acceptor *host) {
	dialler, acceptor = newHost(t, kind, fakeDevice{}, testRun), newHost(t, kind, fakeDevice{}, acceptorRun)
	dialler.ends, acceptor.ends = []*Joint{loopbackEnd(7, true)}, []*Joint{loopbackEnd(7, false)}
	exchangeOffers(dialler, acceptor)
	return dialler, acceptor
}

// exchangeOffers plays the controller.
func exchangeOffers(hosts ...*host) {
	type side struct {
		id   uint32
		dial bool
	}
	made := map[side]Offer{}
	for _, h := range hosts {
		for i, offer := range must(h.Offer(h.ends)) {
			made[side{h.ends[i].ID, h.ends[i].Dial}] = offer
		}
	}
	for _, h := range hosts {
		for _, end := range h.ends {
			h.offers = append(h.offers, made[side{end.ID, !end.Dial}])
		}
	}
}

// start calls Connect, and returns a function that waits for it.
func (h *host) start(ctx context.Context) func() error {
	result := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		result <- h.Connect(ctx, h.offers)
	}()
	return sync.OnceValue(func() error { return <-result })
}

func connectAll(t *testing.T, hosts ...*host) {
	t.Helper()
	var waits []func() error
	for _, h := range hosts {
		waits = append(waits, h.start(t.Context()))
	}
	var err error
	for _, wait := range waits {
		err = errors.Join(err, wait())
	}
	if err != nil {
		t.Fatal(err)
	}
}

// dialAsStranger reaches the listener that the dialler was offered.
func dialAsStranger(t *testing.T, dialler *host) net.Conn {
	port := binary.BigEndian.Uint16(bytes.TrimPrefix(dialler.offers[0], []byte("tcp:")))
	conn := must(net.Dial("tcp", netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), port).String()))
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestHelloOnTheWire(t *testing.T) {
	end := &Joint{ID: 7, QP: &fakeQP{number: 0x111213}, Path: verbs.Path{SendPSN: 0x212223}, Memory: verbs.RemoteAddr{Addr: 0x3132333435363738, RKey: 0x41424344}}
	sent := helloFrom(testRun, end)
	if got := string(sent.encode()); got != wireHello || len(got) != helloSize {
		t.Errorf("encoded % x, want % x", got, wireHello)
	}
	if got, err := readHello(iotest.OneByteReader(strings.NewReader(wireHello)), testRun); got != sent || err != nil {
		t.Errorf("read %+v, %v", got, err)
	}
}

func FuzzHello(f *testing.F) {
	f.Add([]byte(wireHello))
	f.Add([]byte(wireHello[:39]))
	f.Add(refusal(otherRun).encode())
	f.Fuzz(func(t *testing.T, wire []byte) {
		h, err := readHello(iotest.OneByteReader(bytes.NewReader(wire)), testRun)
		if err != nil {
			if _, err := decodeHello(refusal(err).encode(), 0); err == nil {
				t.Error("its refusal reads as a welcome")
			}
			return
		}
		if !bytes.HasPrefix(wire, h.encode()) || string(wire[:16]) != wireHello[:16] || h.QP|h.PSN > max24Bits {
			t.Errorf("accepted % x as %+v", wire, h)
		}
	})
}

func TestEveryHostDialsAndAcceptsAtOnce(t *testing.T) {
	for _, kind := range []msgr.Manager{msgr.ConnectController, msgr.ConnectTCP} {
		for hostCount, perPair := range map[int]int{2: 500, 6: 3} {
			hosts := make([]*host, hostCount)
			for i := range hosts {
				hosts[i] = newHost(t, kind, fakeDevice{}, testRun)
			}
			var pairs [][2]*Joint
			for n := range hostCount * hostCount * perPair {
				if from, to := hosts[n%hostCount], hosts[n/hostCount%hostCount]; from != to {
					a, b := loopbackEnd(uint32(n), true), loopbackEnd(uint32(n), false)
					from.ends, to.ends, pairs = append(from.ends, a), append(to.ends, b), append(pairs, [2]*Joint{a, b}, [2]*Joint{b, a})
				}
			}
			exchangeOffers(hosts...)
			connectAll(t, hosts...)
			for _, pair := range pairs {
				end, peer := pair[0], pair[1]
				want := loopbackEnd(end.ID, end.Dial).Path
				want.PeerQP, want.RecvPSN = peer.QP.Number(), peer.Path.SendPSN
				if got := end.QP.(*fakeQP).paths; len(got) != 1 || got[0] != want || end.PeerMemory != peer.Memory {
					t.Fatalf("%s: connected along %+v with %+v, want %+v", kind, got, end.PeerMemory, want)
				}
			}
		}
	}
}

func TestTCPStrangersFailOnlyThemselves(t *testing.T) {
	dialler, acceptor := loopbackPair(t, msgr.ConnectTCP, testRun)
	wait := acceptor.start(t.Context())
	dialAsStranger(t, dialler) // stays silent throughout
	altered := func(at int) string { return wireHello[:at] + "\x09" + wireHello[at+1:] }
	for wire, want := range map[string]verdict{
		altered(0): malformed, altered(5): otherVersion, altered(15): otherRun, altered(19): unexpected, altered(20): malformed,
	} {
		conn := dialAsStranger(t, dialler)
		must(io.WriteString(conn, wire))
		if got := string(must(io.ReadAll(conn))); got != "RDMC\x00\x01\x00"+string(rune(want))+strings.Repeat("\x00", 32) {
			t.Errorf("% x was answered with % x, want verdict %d", wire, got, want)
		}
	}
	if err := errors.Join(dialler.start(t.Context())(), wait()); err != nil {
		t.Error(err)
	}
}

func TestTCPTakesOneByteAtATime(t *testing.T) {
	dialler, acceptor := loopbackPair(t, msgr.ConnectTCP, testRun)
	wait := acceptor.start(t.Context())
	conn := dialAsStranger(t, dialler)
	for _, b := range []byte(wireHello) {
		must(conn.Write([]byte{b}))
		time.Sleep(time.Millisecond)
	}
	if reply, err := readHello(conn, testRun); errors.Join(err, wait()) != nil || reply.QP != 14 || acceptor.ends[0].Path.PeerQP != 0x111213 {
		t.Errorf("got %+v, %v, %v", reply, err, wait())
	}
}

func TestTCPHandshakeHasADeadline(t *testing.T) {
	dialler, _ := loopbackPair(t, msgr.ConnectTCP, testRun)
	dialler.Manager.(*tcpManager).patience = 20 * time.Millisecond
	if err := dialler.start(t.Context())(); !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("dialling a silent peer gave %v", err)
	}

	dialler, acceptor := loopbackPair(t, msgr.ConnectTCP, testRun)
	acceptor.Manager.(*tcpManager).patience = 20 * time.Millisecond
	ctx, cancel := context.WithCancel(t.Context())
	wait := acceptor.start(ctx)
	must(io.ReadAll(dialAsStranger(t, dialler)))
	cancel()
	wantError(t, wait(), "i/o timeout")
}

// checkOtherRunIsTurnedAway takes a pair whose acceptor belongs to another run.
func checkOtherRunIsTurnedAway(t *testing.T, dialler, acceptor *host) {
	ctx, cancel := context.WithCancel(t.Context())
	wait := acceptor.start(ctx)
	wantError(t, dialler.start(t.Context())(), "different runs")
	cancel()
	wantError(t, wait(), "connection 7")
}

func TestOtherRunIsTurnedAway(t *testing.T) {
	for _, kind := range []msgr.Manager{msgr.ConnectController, msgr.ConnectTCP} {
		dialler, acceptor := loopbackPair(t, kind, testRun+1)
		checkOtherRunIsTurnedAway(t, dialler, acceptor)
	}
}

func TestTCPReportsAFailedQueuePairAtBothEnds(t *testing.T) {
	dialler, acceptor := loopbackPair(t, msgr.ConnectTCP, testRun)
	acceptor.ends[0].QP.(*fakeQP).err = errors.New("no such GID")
	wait := acceptor.start(t.Context())
	wantError(t, dialler.start(t.Context())(), "could not connect its queue pair")
	wantError(t, wait(), "no such GID")
}

func TestMisuseIsNamed(t *testing.T) {
	_, err := New("udp", fakeDevice{}, testRun)
	wantError(t, err, `"udp"`)

	end := loopbackEnd(1, false)
	end.Path.Local = verbs.Address{LID: 4}
	_, err = newHost(t, msgr.ConnectTCP, fakeDevice{}, testRun).Offer([]*Joint{end})
	wantError(t, err, "fake0 has no IP address at LID 4")

	tcp, _ := loopbackPair(t, msgr.ConnectTCP, testRun)
	controller, _ := loopbackPair(t, msgr.ConnectController, testRun)
	wantError(t, tcp.Connect(t.Context(), controller.offers), "another connection manager")
	wantError(t, tcp.Connect(t.Context(), nil), "0 offers came for 1")
	wantError(t, tcp.Connect(t.Context(), []Offer{Offer("tcp:")}), "exactly one")
}
