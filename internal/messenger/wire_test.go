package messenger

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// tap records each send as the device is given it.
type tap struct {
	verbs.Device
	regions []*verbs.Region
	sends   []tapped
}

type tapped struct {
	verbs.SendRequest
	pieces  int
	payload []byte
}

func (d *tap) Register(size int, access verbs.Access) (*verbs.Region, error) {
	region, err := d.Device.Register(size, access)
	d.regions = append(d.regions, region)
	return region, err
}

func (d *tap) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	qp, err := d.Device.CreateQP(config)
	return tappedQP{qp, d}, err
}

type tappedQP struct {
	verbs.QP
	tap *tap
}

func (q tappedQP) PostSend(requests []verbs.SendRequest) (int, error) {
	for _, r := range requests {
		send := tapped{SendRequest: r, pieces: len(r.Gather)}
		for _, piece := range r.Gather {
			region := q.tap.regions[slices.IndexFunc(q.tap.regions, func(r *verbs.Region) bool { return r.LKey == piece.LKey })]
			send.payload = append(send.payload, region.Bytes[piece.Addr-region.Addr:][:piece.Length]...)
		}
		q.tap.sends = append(q.tap.sends, send)
	}
	return q.QP.PostSend(requests)
}

// sendTapped sends the sizes one way, and returns what each host posted.
func sendTapped(t *testing.T, s msgr.Settings, sizes ...int) (sender, receiver []tapped, p *pair) {
	t.Helper()
	var taps []*tap
	p = newPair(t, pairConfig{settings: [2]msgr.Settings{s, s}, connections: 1, depth: 1024, sim: sim.Config{Latency: time.Microsecond}, wrap: func(d verbs.Device) verbs.Device {
		taps = append(taps, &tap{Device: d})
		return taps[len(taps)-1]
	}})
	taps[0].regions = append(taps[0].regions, p.hosts[0].source)
	p.hosts[0].apps[0].sizes = sizes
	p.run(100_000)
	p.checkDelivered()
	return taps[0].sends, taps[1].sends, p
}

func fromHex(t *testing.T, text string) []byte {
	t.Helper()
	return must(hex.DecodeString(strings.ReplaceAll(text, " ", "")))(t)
}

func TestHeaderBytes(t *testing.T) {
	wire := fromHex(t, "02 01 010203040506 0708090a 00010203 ff")
	m := Message{Kind: Reply, Warmup: true, Seq: 0x010203040506, Length: 0x0708090a}
	header := make([]byte, headerSize)
	if putHeader(header, &m, 0x010203); !bytes.Equal(header, wire[:headerSize]) {
		t.Errorf("the header is % x", header)
	}
	var f Fragment
	if err := f.parse(wire); err != nil || f.Message != m || f.Offset != 0x010203 || !bytes.Equal(f.Data, []byte{0xff}) {
		t.Errorf("parsed %+v, %v", f, err)
	}
}

func TestSegmentsOnTheWire(t *testing.T) {
	sends, _, p := sendTapped(t, creditSettings(8, 8, 4, 64), 0, 3, 40)
	source := p.hosts[0].source.Bytes
	want := [][]byte{
		slices.Concat(
			fromHex(t, "01 00 000000000000 00000000 00000000"),
			fromHex(t, "01 00 000000000001 00000003 00000000"), source[7:10],
			fromHex(t, "01 00 000000000002 00000028 00000000"), source[14:27]),
		slices.Concat(fromHex(t, "01 00 000000000002 00000028 0000000d"), source[27:54]),
	}
	if len(sends) != len(want) {
		t.Fatalf("%d sends", len(sends))
	}
	for i, send := range sends {
		if send.Op != verbs.OpSendImm || !bytes.Equal(send.payload, want[i]) {
			t.Errorf("segment %d is a %v of\n% x, want\n% x", i, send.Op, send.payload, want[i])
		}
	}
}

func TestGrantIsBigEndian(t *testing.T) {
	_, updates, _ := sendTapped(t, creditSettings(512, 0x0102, 0x0102, 64), slices.Repeat([]int{48}, 0x0102)...)
	if len(updates) != 1 || updates[0].Imm != (verbs.Immediate{0, 0, 1, 2}) || updates[0].pieces != 0 || !updates[0].Signal {
		t.Errorf("the updates are %+v", updates)
	}
}

func TestRingWrapsAndReportsOnTheWire(t *testing.T) {
	s := creditSettings(8, 100, 100, 0x200)
	s.Segmentation.Transfer, s.Segmentation.RingSize = msgr.TransferWriteImm, 0x400
	writes, reports, p := sendTapped(t, s, 3*(0x200-headerSize))
	var offsets []uint64
	for _, w := range writes {
		if offsets = append(offsets, w.Remote.Addr-p.hosts[1].endpoint.Memory(0).Addr); w.Op != verbs.OpWriteImm || len(w.payload) != 0x200 {
			t.Errorf("a segment is a %v of %d bytes", w.Op, len(w.payload))
		}
	}
	if !slices.Equal(offsets, []uint64{0, 0x200, 0}) {
		t.Errorf("segments went to %#x: an exact fit must be used, and the next must wrap", offsets)
	}
	if reports[0].Imm != (verbs.Immediate{0x80, 0, 2, 0}) {
		t.Errorf("the first report is % x", reports[0].Imm)
	}
	if p.ledger(0, 0).Totals.BlockedOnRing == 0 {
		t.Error("the wait for the ring was not counted")
	}
}

func TestGatherListsStayWithinMaxSGE(t *testing.T) {
	for _, c := range []struct{ maxSGE, segments, pieces int }{{1, 1, 1}, {2, 6, 2}, {4, 3, 4}, {12, 1, 12}} {
		s := creditSettings(8, 8, 4, 128<<10)
		s.QP.MaxSGE = c.maxSGE
		sends, _, _ := sendTapped(t, s, slices.Repeat([]int{20000}, 6)...)
		if len(sends) != c.segments || sends[0].pieces != c.pieces {
			t.Errorf("max_sge %d: %d segments, the first of %d pieces", c.maxSGE, len(sends), sends[0].pieces)
		}
	}
}

func TestOnlySmallSendsGoInline(t *testing.T) {
	s := creditSettings(8, 8, 4, 128)
	s.QP.Inline = 64
	sends, _, _ := sendTapped(t, s, 112+48)
	if len(sends) != 2 || sends[0].Inline || !sends[1].Inline {
		t.Errorf("sends: %+v", sends)
	}
}

func TestSignalsComeAtTheIntervalAndLast(t *testing.T) {
	s := creditSettings(16, 16, 16, 64)
	s.QP.SignalEvery = 4
	sends, _, _ := sendTapped(t, s, slices.Repeat([]int{48}, 10)...)
	var signalled []int
	for i, send := range sends {
		if send.Signal {
			signalled = append(signalled, i+1)
		}
	}
	if !slices.Equal(signalled, []int{4, 8, 10}) {
		t.Errorf("signalled requests %v", signalled)
	}
}

func TestEagerNeverFallsSilent(t *testing.T) {
	s := creditSettings(8, 14, 7, 4096)
	s.FlowControl, s.QP.RNRRetry = msgr.FlowControl{Policy: msgr.PolicyEager}, 7
	sends, replies, p := sendTapped(t, s, 100)
	if sends[0].Imm != (verbs.Immediate{0, 0, 0, 16}) || len(replies) < 1000 || p.run(1000) {
		t.Errorf("the first send grants % x, and %d empty sends came back", sends[0].Imm, len(replies))
	}
}

func TestOneGiBArrivesInBoundedMemory(t *testing.T) {
	for _, transfer := range []msgr.Transfer{msgr.TransferSend, msgr.TransferWriteImm} {
		s := creditSettings(8, 14, 7, 128<<10)
		if s.Segmentation.Transfer = transfer; transfer == msgr.TransferWriteImm {
			s.Segmentation.RingSize = 1 << 20
		}
		var registered int
		p := newPair(t, pairConfig{settings: [2]msgr.Settings{s, s}, connections: 1, depth: 1, wrap: func(d verbs.Device) verbs.Device { return scale{d, &registered} }})
		p.hosts[0].apps[0].sizes = []int{rules.MaxMessageSize}
		p.run(restEvents)
		p.checkDelivered()
		if registered > 5<<20 {
			t.Errorf("%s: the two ends registered %d bytes", transfer, registered)
		}
	}
}

// scale adds up what is registered.
type scale struct {
	verbs.Device
	total *int
}

func (s scale) Register(size int, access verbs.Access) (*verbs.Region, error) {
	*s.total += size
	return s.Device.Register(size, access)
}
