package pattern

import (
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// RawWrite posts one RDMA WRITE for each message. A verified write is read back,
// since nobody at the far end knows that it has come.
const RawWrite Name = "raw_write"

type rawWrite struct{ bare }

func (rawWrite) Traits() Traits {
	return Traits{Name: RawWrite, Carrier: messenger.BareVerbs, Proof: Completed}
}

func (rawWrite) Memory(w *Workload) Memory {
	m := Memory{Target: slotsSize(w), Access: verbs.RemoteWrite | verbs.RemoteRead}
	if w.Verify {
		m.Landing = m.Target
	}
	return m
}

func (rawWrite) Open(s *Side) (Exchange, error) { return &writes{newPoster(s)}, nil }

type writes struct{ poster }

func (x *writes) Submit(m messenger.Message, count int) {
	start, slot := x.place(m.Seq)
	_, local := x.Noise.piece(start, m.Length)
	op := verbs.OpWrite
	if x.Verify {
		write := m
		write.Kind = messenger.Bulk // only the read's completion finishes the message
		x.verbs.Post(write, 1).Set(op, local, slot)
		op, local = verbs.OpRead, x.fetchInto(slot, m.Length)
	}
	x.verbs.Post(m, count).Set(op, local, slot)
}

func (x *writes) Check(m *messenger.Message) *messenger.Failure { return x.checkFetchedNoise(m) }
