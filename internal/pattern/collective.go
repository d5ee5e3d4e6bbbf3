package pattern

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Collective is a pattern that a group of hosts, its ranks, carry out together. Each has a
// buffer of the workload's size, which is cut into a chunk for each rank. In a step
// every rank sends one chunk and receives one, and it takes the next step only once that
// has come. A chunk is a request, with an empty reply.
//
// Steps are counted on through all the operations. In step s a rank sends to the one that is
// s mod Reach + 1 places after it, wrapping round.
type Collective interface {
	Pattern
	// Reach is how many of the ranks after it each rank sends to.
	Reach(ranks int) int
	// Steps is the number in one operation, and a multiple of Reach.
	Steps(ranks int) int
	// chunk is the one that a rank sends in a step.
	chunk(ranks, sender int, step uint64) int
}

// CollectiveOf is nil unless the pattern is a collective.
func CollectiveOf(n Name) Collective {
	c, _ := Of(n).(Collective)
	return c
}

// Seat is a host's place in a collective. A collective with several connections
// for each pair of hosts, on one rail or on several, runs as that many groups, which share out the buffer.
type Seat struct {
	Rank, Ranks int
	Group       int
	Bytes       int // the group's share of the buffer
}

// Distance is how many places after one rank another is.
func (s *Seat) Distance(from, to int) int { return (to - from + s.Ranks) % s.Ranks }

// Share cuts bytes into parts that differ by at most one, and gives one of them.
func Share(bytes, part, parts int) (offset, length int) {
	offset = bytes * part / parts
	return offset, bytes*(part+1)/parts - offset
}

// collective has what the collectives share.
type collective struct{}

func collectiveTraits(name Name, depth int) Traits {
	return Traits{Name: name, Carrier: messenger.Connections, Proof: Replied, Size: 16 << 20, Depth: depth}
}

func (collective) Memory(*Workload) Memory { return Memory{Access: verbs.RemoteWrite} }

func (collective) Check(w *Workload, wiring Wiring) []Problem {
	switch chunks := wiring.Chunks; {
	case len(w.Sizes) > 1:
		return []Problem{invalid("size", "%s works on one buffer, so it takes one size and no mix. A matrix can try several.", w.Pattern)}
	case w.Sizes.Largest() < chunks:
		return []Problem{invalid("size", "%s cuts its buffer into %d chunks here, so size must be at least %d bytes.", w.Pattern, chunks, chunks)}
	}
	return nil
}

// Stepper is the Exchange of a collective.
type Stepper interface {
	Exchange
	// Length is that of a request of the flow that starts here.
	Length(seq uint64) int
}

// chunks is a Stepper whose chunks are noise.
type chunks struct {
	*Side
	shape Collective
}

// piece is the chunk that one request of a flow carries.
type piece struct {
	step           uint64
	offset, length int // in the buffer
}

func (x *chunks) piece(from, to int, seq uint64) (p piece) {
	seat := x.Seat
	p.step = seq*uint64(x.shape.Reach(seat.Ranks)) + uint64(seat.Distance(from, to)-1)
	p.offset, p.length = Share(seat.Bytes, x.shape.chunk(seat.Ranks, from, p.step), seat.Ranks)
	return p
}

func (x *chunks) outgoing(seq uint64) piece { return x.piece(x.Seat.Rank, x.PeerRank, seq) }
func (x *chunks) incoming(seq uint64) piece { return x.piece(x.PeerRank, x.Seat.Rank, seq) }

func (x *chunks) Length(seq uint64) int { return x.outgoing(seq).length }

func (x *chunks) Take(f *messenger.Fragment, due uint64) *messenger.Failure {
	if failure := x.checkEnvelope(f, due, x.incoming(due).length); failure != nil {
		return failure
	}
	return x.checkBytes(f, x.In.Requests.start(f.Seq), f.Offset, f.Data)
}

func openChunks(s *Side, shape Collective) (*chunks, error) {
	if s.Seat == nil {
		return nil, fmt.Errorf("the host has no place in the %s", s.Pattern)
	}
	return &chunks{s, shape}, nil
}
