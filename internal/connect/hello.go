package connect

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// hello is what each end of a connection tells the other, under every manager.
// On the wire it is these fields in order, big-endian and unpadded. Every
// version keeps the size, Magic, Version and Verdict, so that any two can at
// least tell each other that they differ.
type hello struct {
	Magic   [4]byte
	Version uint16
	Verdict verdict
	Run     uint64
	ID      uint32
	QP      uint32
	PSN     uint32
	Memory  verbs.RemoteAddr
}

const (
	helloSize    = 40
	helloVersion = 1
	max24Bits    = 1<<24 - 1
)

var (
	helloMagic  = [4]byte{'R', 'D', 'M', 'C'}
	errNotHello = errors.New("the peer does not speak rdmactl's handshake")
)

// verdict is why a hello is turned away. As an error it reads the same at
// both ends.
type verdict uint16

const (
	welcome verdict = iota
	otherVersion
	otherRun
	unexpected
	malformed
	queuePairFailed
)

func (v verdict) Error() string {
	switch v {
	case otherVersion:
		return "the two ends speak different versions of the handshake"
	case otherRun:
		return "the two ends belong to different runs"
	case unexpected:
		return "the other end does not expect this connection"
	case malformed:
		return "the handshake is malformed"
	case queuePairFailed:
		return "the accepting end could not connect its queue pair"
	default:
		return fmt.Sprintf("refused with code %d", uint16(v))
	}
}

func helloFrom(run uint64, end *Joint) hello {
	return hello{
		Magic: helloMagic, Version: helloVersion, Run: run,
		ID: end.ID, QP: end.QP.Number(), PSN: end.Path.SendPSN & max24Bits, Memory: end.Memory,
	}
}

// refusal answers a hello that failed with err. It tells a stranger nothing else.
func refusal(err error) hello {
	reason := malformed
	errors.As(err, &reason)
	return hello{Magic: helloMagic, Version: helloVersion, Verdict: reason}
}

func (h hello) encode() []byte {
	wire, _ := binary.Append(make([]byte, 0, helloSize), binary.BigEndian, h) // its size is fixed
	return wire
}

// decodeHello accepts only a hello from the given run. It ignores what follows
// the hello, because rdma_cm pads its private data.
func decodeHello(wire []byte, run uint64) (hello, error) {
	var h hello
	_, err := binary.Decode(wire, binary.BigEndian, &h)
	switch {
	case err != nil || h.Magic != helloMagic:
		return hello{}, errNotHello
	case h.Version != helloVersion:
		return hello{}, fmt.Errorf("%w: %d here and %d there", otherVersion, helloVersion, h.Version)
	case h.Verdict != welcome:
		return hello{}, fmt.Errorf("turned away: %w", h.Verdict)
	case h.Run != run:
		return hello{}, otherRun
	case h.QP > max24Bits || h.PSN > max24Bits:
		return hello{}, malformed
	}
	return h, nil
}

func readHello(r io.Reader, run uint64) (hello, error) {
	var wire [helloSize]byte
	if _, err := io.ReadFull(r, wire[:]); err != nil {
		return hello{}, fmt.Errorf("read the handshake: %w", err)
	}
	return decodeHello(wire[:], run)
}

// join connects the end to the peer that sent h.
func (e *Joint) join(h hello) error {
	if h.ID != e.ID {
		return fmt.Errorf("the peer answered for connection %d", h.ID)
	}
	e.Path.PeerQP, e.Path.RecvPSN, e.PeerMemory = h.QP, h.PSN, h.Memory
	return e.QP.Connect(e.Path)
}
