package connect

import (
	"errors"
	"net/netip"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func loopbackDesk(run uint64, dial bool, wake func()) *Desk {
	address := verbs.Address{IP: netip.MustParsePrefix("127.0.0.1/8")}
	return NewDesk(run, []*Joint{{ID: 7, Dial: dial, Path: verbs.Path{Route: verbs.Route{Local: address, Peer: address}}}}, wake)
}

func TestADeskTakesOnlyItsOwnNotes(t *testing.T) {
	dialler, acceptor := loopbackDesk(testRun, true, nil), loopbackDesk(testRun, false, nil)
	call := Letter{Note: Note{Kind: Call, Epoch: 2, QP: 3, PSN: 4, Received: 1 << 40}}
	if got, err := acceptor.unseal(append(dialler.seal(call), 0, 0)); got != call || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	const privateData = 56 // of an rdma_cm request
	if envelopeSize > privateData {
		t.Errorf("a note takes %d bytes", envelopeSize)
	}
	for name, wire := range map[string][]byte{
		"another run's":     loopbackDesk(testRun+1, true, nil).seal(call),
		"cut short":         dialler.seal(call)[:envelopeSize-1],
		"for the other end": dialler.seal(Letter{Note: Note{Kind: Answer}}),
		"of no kind":        dialler.seal(Letter{Note: Note{Kind: Ready + 1}}),
		"of a 25-bit QP":    dialler.seal(Letter{Note: Note{Kind: Call, QP: 1 << 24}}),
	} {
		if _, err := acceptor.unseal(wire); err == nil {
			t.Errorf("it took a note that is %s", name)
		}
	}
}

func TestTheTCPCourierCarriesANoteOrSaysWhyNot(t *testing.T) {
	arrived := make(chan struct{}, 1)
	from, to := loopbackDesk(testRun, true, nil), loopbackDesk(testRun, false, func() { arrived <- struct{}{} })
	sender, receiver := must(NewCourier(msgr.ConnectTCP, from)), must(NewCourier(msgr.ConnectTCP, to))
	defer sender.Close()
	sender.Start([]uint16{receiver.Port(0)})
	receiver.Start([]uint16{sender.Port(0)})

	call := Note{Kind: Call, Epoch: 1}
	sender.Send(0, call)
	select {
	case <-arrived:
	case <-time.After(time.Minute):
	}
	if got := to.Collect(); !slices.Equal(got, []Letter{{0, call}}) {
		t.Fatalf("%+v arrived", got)
	}

	if err := receiver.Close(); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); !errors.Is(from.Setback(0), syscall.ECONNREFUSED); time.Sleep(time.Millisecond) {
		if sender.Send(0, Note{Kind: Call, Epoch: 2}); time.Now().After(deadline) {
			t.Fatalf("with nobody listening, the setback is %v", from.Setback(0))
		}
	}
}
