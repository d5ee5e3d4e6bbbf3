package messenger

import (
	"slices"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

func frame(kind Kind, length, offset int, payload ...byte) []byte {
	header := make([]byte, headerSize)
	putHeader(header, &Message{Kind: kind, Length: length}, offset)
	return append(header, payload...)
}

var malformedSegments = [][]byte{
	{1},
	frame(0, 0, 0),
	frame(Bulk, 0, 0),
	frame(Request, rules.MaxMessageSize+1, 0, 1),
	frame(Request, 4, 4, 1),
	frame(Request, 0, 1),
	frame(Request, 4, 0),
	frame(Request, 4, 2, 1, 2),
	slices.Concat(frame(Request, 1, 0, 1), []byte{1, 2, 3}),
}

// FuzzFrame holds the decoder to the encoder: what it accepts, it could have written.
func FuzzFrame(f *testing.F) {
	f.Add(frame(Request, 3, 1, 9, 9))
	for _, segment := range malformedSegments {
		f.Add(segment)
	}
	f.Fuzz(func(t *testing.T, segment []byte) {
		var got Fragment
		if got.parse(segment) != nil {
			return
		}
		header := make([]byte, headerSize)
		putHeader(header, &got.Message, got.Offset)
		if !slices.Equal(header, segment[:headerSize]) || got.Offset+len(got.Data) > got.Length || got.Length > 0 && len(got.Data) == 0 {
			t.Errorf("% x parsed as %+v", segment, got)
		}
	})
}

// inject posts one request behind the messenger's back on the first of two
// connections, and checks that the second carries its traffic regardless.
func inject(t *testing.T, transfer msgr.Transfer, op verbs.Opcode, imm uint32, payload []byte) *Trouble {
	t.Helper()
	s := creditSettings(4, 4, 2, 256)
	if s.Segmentation.Transfer = transfer; transfer == msgr.TransferWriteImm {
		s.Segmentation.RingSize = 512
	}
	p := newPair(t, pairConfig{settings: [2]msgr.Settings{s, s}, connections: 2, depth: 4, sim: sim.Config{Latency: time.Microsecond}})
	sender, victim := p.hosts[0], p.hosts[1]
	victim.apps[0].peer = nil // it takes whatever is well framed
	sender.apps[1].sizes = slices.Repeat([]int{300}, 20)

	request := verbs.SendRequest{ID: idSend, Op: op, Imm: immediate(imm), Remote: victim.endpoint.Memory(0)}
	if len(payload) > 0 {
		region := must(sender.device.Register(len(payload), verbs.LocalOnly))(t)
		defer func() { must(0, sender.device.Deregister(region))(t) }()
		copy(region.Bytes, payload)
		request.Gather = []verbs.SGE{region.SGE(0, len(payload))}
	}
	must(sender.endpoint.QP(0).PostSend([]verbs.SendRequest{request}))(t)
	if !p.run(100_000) || victim.apps[1].received != 20 {
		t.Fatalf("the other connection delivered %d of 20 messages", victim.apps[1].received)
	}
	trouble := victim.endpoint.Trouble()
	if trouble != nil && trouble.Link != 0 {
		t.Fatalf("the trouble is not the first connection's: %+v", trouble)
	}
	return trouble
}

func TestMalformedPeerFailsOnlyItsConnection(t *testing.T) {
	corrupt := func(what any, trouble *Trouble) {
		t.Helper()
		if trouble == nil || trouble.Cause != msgr.CauseCorruption {
			t.Errorf("%v: %+v", what, trouble)
		}
	}
	for _, segment := range malformedSegments {
		corrupt(segment, inject(t, msgr.TransferSend, verbs.OpSendImm, 0, segment))
		corrupt(segment, inject(t, msgr.TransferWriteImm, verbs.OpWriteImm, 0, segment))
	}
	corrupt("no immediate", inject(t, msgr.TransferSend, verbs.OpSend, 0, frame(Request, 0, 0)))
	corrupt("a report of more than was written", inject(t, msgr.TransferWriteImm, verbs.OpSendImm, ringReportFlag|1, nil))
}

func FuzzPeer(f *testing.F) {
	for i, segment := range malformedSegments {
		f.Add(i%2 == 0, uint8(i), uint32(i)<<29, segment)
	}
	f.Fuzz(func(t *testing.T, ring bool, op uint8, imm uint32, payload []byte) {
		transfer := msgr.TransferSend
		if ring {
			transfer = msgr.TransferWriteImm
		}
		inject(t, transfer, verbs.Opcode(op%4), imm, payload)
	})
}
