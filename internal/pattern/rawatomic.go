package pattern

import (
	"encoding/binary"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// RawAtomic posts one fetch-and-add for each message, on a counter at the far end.
const RawAtomic Name = "raw_atomic"

// AtomicSize is the size of each of its messages.
const AtomicSize = 8

type rawAtomic struct{}

func (rawAtomic) Traits() Traits {
	return Traits{Name: RawAtomic, Carrier: messenger.BareVerbs, Proof: Completed, FetchesOnly: true, Size: AtomicSize}
}

func (rawAtomic) Check(w *Workload, _ Wiring) []Problem {
	if len(w.Sizes) > 1 || w.Sizes[0].Bytes != AtomicSize {
		return []Problem{invalid("size", "An atomic is always %d bytes.", AtomicSize)}
	}
	return nil
}

func (rawAtomic) Memory(w *Workload) Memory {
	return Memory{Target: AtomicSize, Access: verbs.RemoteAtomic, Landing: slotsSize(w)}
}

func (rawAtomic) Open(s *Side) (Exchange, error) { return &additions{newPoster(s)}, nil }

type additions struct{ poster }

func (x *additions) Submit(m messenger.Message, count int) {
	_, slot := x.place(m.Seq)
	x.verbs.Post(m, count).Set(verbs.OpFetchAdd, x.fetchInto(slot, m.Length), 0)
}

func (x *additions) Check(m *messenger.Message) *messenger.Failure {
	f := x.fetched(m)
	if held := binary.NativeEndian.Uint64(f.Data); held != m.Seq {
		return Corruptf(&f, "fetched %d from a counter of the messages before it", held)
	}
	return nil
}
