package messenger

import (
	"encoding/binary"
	"fmt"

	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Message is the envelope of a message. Its payload stays with the application.
// Go keeps a struct in registers only up to four fields, and a fifth slows every message.
type Message struct {
	Kind   Kind
	Warmup bool   // it is not measured
	Seq    uint64 // 48 bits
	Length int
}

// Marks are two bits that a framed request carries for its application.
type Marks uint8

// Request is the Kind to send a request with, for it to carry the marks. It arrives as a plain Request.
func (m Marks) Request() Kind { return Request | Kind(m)<<kindBits }

// Kind is the part that a message plays in an exchange.
type Kind uint8

// The kinds of message.
const (
	Request Kind = 1
	Reply   Kind = 2
	// Bulk is a payload that is written to the peer's target area, not framed.
	Bulk Kind = 3

	kindBits = 2
)

// Fragment is the part of a message that one segment carried.
type Fragment struct {
	Message
	Marks  Marks
	Offset int
	Data   []byte
}

// Last reports whether the fragment completes its message.
func (f *Fragment) Last() bool { return f.Offset+len(f.Data) == f.Length }

// A segment is a run of frames. Each is a big-endian header, then as much of
// the rest of the message as the segment has left:
//
//	kind (1) | flags (1) | sequence (6) | message length (4) | offset (4)
const (
	headerSize = 16
	flagWarmup = 1
	marksShift = 1
	allFlags   = flagWarmup | 3<<marksShift
	seqMask    = 1<<48 - 1
)

func putHeader(dst []byte, m *Message, offset int) {
	first := uint64(m.Kind%(1<<kindBits))<<56 | uint64(m.Kind>>kindBits)<<(48+marksShift) | m.Seq&seqMask
	if m.Warmup {
		first |= flagWarmup << 48
	}
	binary.BigEndian.PutUint64(dst, first)
	binary.BigEndian.PutUint64(dst[8:], uint64(m.Length)<<32|uint64(offset))
}

// parse reads the frame at the start of what is left of a segment.
func (f *Fragment) parse(segment []byte) error {
	if len(segment) < headerSize {
		return fmt.Errorf("a segment ends %d bytes into a frame header", len(segment))
	}
	kind, flags := Kind(segment[0]), segment[1]
	length, offset := binary.BigEndian.Uint32(segment[8:]), binary.BigEndian.Uint32(segment[12:])
	room := len(segment) - headerSize
	switch {
	case kind != Request && kind != Reply, flags&^allFlags != 0:
		return fmt.Errorf("a frame has kind %d and flags %#x", kind, flags)
	case length > rules.MaxMessageSize, length > 0 && offset >= length, length == 0 && offset > 0:
		return fmt.Errorf("a frame starts at byte %d of a message of %d", offset, length)
	case length > 0 && room == 0:
		return fmt.Errorf("a frame of a message of %d bytes has no payload", length)
	}
	f.Kind, f.Seq = kind, binary.BigEndian.Uint64(segment)&seqMask
	f.Warmup, f.Marks = flags&flagWarmup != 0, Marks(flags>>marksShift)
	f.Length, f.Offset = int(length), int(offset)
	f.Data = segment[headerSize:][:min(room, int(length-offset))]
	return nil
}

// reassembly checks that fragments join up into whole messages.
type reassembly struct {
	open Message
	next int // the offset that open goes on at; 0 between messages
}

func (r *reassembly) add(f *Fragment) error {
	switch {
	case r.next == 0 && f.Offset != 0:
		return fmt.Errorf("message %d starts at byte %d", f.Seq, f.Offset)
	case r.next != 0 && (f.Message != r.open || f.Offset != r.next):
		return fmt.Errorf("message %d broke off at byte %d of %d, and byte %d of message %d came next",
			r.open.Seq, r.next, r.open.Length, f.Offset, f.Seq)
	case f.Last():
		r.next = 0
	default:
		r.open, r.next = f.Message, f.Offset+len(f.Data)
	}
	return nil
}

// ringReportFlag marks immediate data that counts freed ring bytes, not credits.
const ringReportFlag = msgr.MaxGrant + 1

func immediate(value uint32) (imm verbs.Immediate) {
	binary.BigEndian.PutUint32(imm[:], value)
	return imm
}

func immediateValue(imm verbs.Immediate) uint32 { return binary.BigEndian.Uint32(imm[:]) }
