package pattern

import (
	"bytes"
	"crypto/subtle"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// AllReduce gives every rank the exclusive or of all the ranks' buffers, by a ring. For
// n-1 steps a rank adds its own input to the chunk that comes, and passes that on
// (reduce-scatter). For n-1 more it passes on the finished chunks (all-gather).
//
// The inputs are made so that a sum is cheap to check. Call the sum of the first k ranks'
// inputs prefix k: it is a stretch of the noise, and rank k's input is prefix k plus prefix k+1.
// So each rank checks every chunk that comes, and damage is found on the flow that did it.
const AllReduce Name = "all_reduce"

type allReduce struct{ collective }

// Traits has a depth of 2, so that the reply to one step is on its way during the next.
func (allReduce) Traits() Traits { return collectiveTraits(AllReduce, 2) }

func (allReduce) Reach(int) int       { return 1 }
func (allReduce) Steps(ranks int) int { return 2 * (ranks - 1) }

// chunk goes on rotating from one operation to the next. A chunk then comes back only after
// the next rank has taken it, so the buffer can be reduced in place.
func (allReduce) chunk(ranks, sender int, step uint64) int {
	return (sender + ranks - int(step%uint64(ranks))) % ranks
}

func (a allReduce) Memory(w *Workload) Memory {
	m := a.collective.Memory(w)
	if w.Verify {
		m.Landing = w.Sizes.Largest()
	}
	return m
}

// Open leaves the sums out if nothing is to check them.
func (a allReduce) Open(s *Side) (Exchange, error) {
	x, err := openChunks(s, a)
	if err != nil || !s.Verify {
		return x, err
	}
	return &reducer{chunks: x, steps: uint64(a.Steps(s.Seat.Ranks))}, nil
}

// reducer works on the rank's buffer, which is the landing area of its one outgoing flow.
type reducer struct {
	*chunks
	steps uint64 // in an operation
}

func (x *reducer) buffer(at, length int) []byte { return x.Noise.region.Bytes[at:][:length] }

// prefixStart is where in the noise prefix k has the byte at an offset of the buffer.
func (x *reducer) prefixStart(k int, step uint64, at int) int {
	return int(Mix(Mix(uint64(x.Seat.Group), step/x.steps), uint64(k))%NoisePeriod) + at
}

func (x *reducer) addPrefix(sum []byte, k int, step uint64, at int) {
	for start := x.prefixStart(k, step, at); k > 0 && len(sum) > 0; {
		n := subtle.XORBytes(sum, sum, x.Noise.bytes[start%NoisePeriod:])
		sum, start = sum[n:], start+n
	}
}

// addInputs adds those of the ranks from first up to end, wrapping round.
func (x *reducer) addInputs(sum []byte, first, end int, step uint64, at int) {
	x.addPrefix(sum, first, step, at)
	x.addPrefix(sum, end, step, at)
	if end < first {
		x.addPrefix(sum, x.Seat.Ranks, step, at)
	}
}

// Submit starts an operation with the rank's own input. Any other step sends what Take has left.
func (x *reducer) Submit(m messenger.Message, count int) {
	if p, rank := x.outgoing(m.Seq), x.Seat.Rank; p.step%x.steps == 0 {
		own := x.buffer(p.offset, p.length)
		clear(own)
		x.addInputs(own, rank, rank+1, p.step, p.offset)
	}
	x.chunks.Submit(m, count)
}

func (x *reducer) Payload(m *messenger.Message, offset, length int) ([]byte, verbs.SGE) {
	at := x.outgoing(m.Seq).offset + offset
	return x.buffer(at, length), x.Noise.region.SGE(at, length)
}

func (x *reducer) Take(f *messenger.Fragment, due uint64) *messenger.Failure {
	p, rank, ranks := x.incoming(due), x.Seat.Rank, x.Seat.Ranks
	if failure := x.checkEnvelope(f, due, p.length); failure != nil {
		return failure
	}
	at, step := p.offset+f.Offset, int(p.step%x.steps)
	first, end, reducing := 0, ranks, step < ranks-1
	if reducing {
		first, end = (rank+ranks-step-1)%ranks, rank
	}
	sum := x.buffer(at, len(f.Data))
	clear(sum)
	x.addInputs(sum, first, end, p.step, at)
	if !bytes.Equal(sum, f.Data) {
		wrong := 0
		for sum[wrong] == f.Data[wrong] {
			wrong++
		}
		return Corruptf(f, "has %#02x at byte %d, and the inputs of the %d hosts that it has passed reduce to %#02x",
			f.Data[wrong], f.Offset+wrong, min(step+1, ranks), sum[wrong])
	}
	if reducing { // sum holds just what came
		x.addInputs(sum, rank, rank+1, p.step, at)
	}
	return nil
}
