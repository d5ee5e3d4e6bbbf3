package pattern

import (
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// RawSend posts one SEND for each message, into a receive that the far end has posted.
const RawSend Name = "raw_send"

type rawSend struct{ bare }

func (rawSend) Traits() Traits {
	return Traits{Name: RawSend, Carrier: messenger.BareVerbs, Proof: Consumed}
}

func (rawSend) Memory(*Workload) Memory { return Memory{Access: verbs.LocalOnly} }

func (rawSend) Open(s *Side) (Exchange, error) {
	x := &sends{newPoster(s)}
	s.unordered = x.verbs.Unreliable() // there may be gaps
	return x, nil
}

type sends struct{ poster }

func (x *sends) Submit(m messenger.Message, count int) {
	start, slot := x.place(m.Seq)
	_, payload := x.Noise.piece(start, m.Length)
	x.verbs.Post(m, count).Set(verbs.OpSend, payload, slot)
}
