package pattern

import (
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// RawRead posts one RDMA READ for each message, from a copy of the noise at the far end.
const RawRead Name = "raw_read"

type rawRead struct{ bare }

func (rawRead) Traits() Traits {
	return Traits{Name: RawRead, Carrier: messenger.BareVerbs, Proof: Completed, FetchesOnly: true}
}

func (rawRead) Memory(w *Workload) Memory {
	return Memory{Target: NoisePeriod + w.Sizes.Largest(), Access: verbs.RemoteRead, Landing: slotsSize(w)}
}

func (rawRead) Open(s *Side) (Exchange, error) {
	x := &reads{newPoster(s)}
	copy(x.verbs.Target(), s.Noise.bytes)
	return x, nil
}

type reads struct{ poster }

func (x *reads) Submit(m messenger.Message, count int) {
	start, slot := x.place(m.Seq)
	x.verbs.Post(m, count).Set(verbs.OpRead, x.fetchInto(slot, m.Length), start)
}

func (x *reads) Check(m *messenger.Message) *messenger.Failure { return x.checkFetchedNoise(m) }
