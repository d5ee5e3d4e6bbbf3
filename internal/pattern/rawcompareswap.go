package pattern

import (
	"encoding/binary"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// RawCompareSwap posts one compare-and-swap for each message, on a number at the far end.
// Unchecked ones all swap 0 for 0.
const RawCompareSwap Name = "raw_compare_swap"

type rawCompareSwap struct{ rawAtomic }

func (p rawCompareSwap) Traits() Traits {
	traits := p.rawAtomic.Traits()
	traits.Name = RawCompareSwap
	return traits
}

func (rawCompareSwap) Open(s *Side) (Exchange, error) { return &swaps{newPoster(s)}, nil }

type swaps struct{ poster }

// missEvery is how often a checked comparison is meant to fail, and to leave the number alone.
const missEvery = 3

// heldBefore is what a checked message must find. Its steps change all eight bytes.
func heldBefore(seq uint64) uint64 { return (seq - seq/missEvery) * golden }

func (x *swaps) Submit(m messenger.Message, count int) {
	_, slot := x.place(m.Seq)
	v := x.verbs.Post(m, count)
	v.Set(verbs.OpCompareSwap, x.fetchInto(slot, m.Length), 0)
	if x.Verify {
		v.Compare = heldBefore(m.Seq)
		v.Swap = v.Compare + golden
		if m.Seq%missEvery == missEvery-1 {
			v.Compare ^= 1 << (m.Seq % 64)
		}
	}
}

func (x *swaps) Check(m *messenger.Message) *messenger.Failure {
	f := x.fetched(m)
	if held, due := binary.NativeEndian.Uint64(f.Data), heldBefore(m.Seq); held != due {
		return Corruptf(&f, "fetched %#x, and the swaps before it should have left %#x", held, due)
	}
	return nil
}
