package pattern

import "github.com/rdmactl/rdmactl/internal/messenger"

// RPC keeps up to depth requests outstanding. The receiver answers each, in order,
// with a reply of reply_size. A request is delivered when its reply has arrived
// whole, and its latency is the round trip.
//
// Side.Submit sends a request, Side.Answer its reply, and Side.TakeReply checks that.
const RPC Name = "rpc"

type rpc struct{ framed }

func (rpc) Traits() Traits {
	return Traits{Name: RPC, Carrier: messenger.Connections, Proof: Replied, Takes: []string{"reply_size"}}
}

func (rpc) Open(s *Side) (Exchange, error) {
	s.answerWith(func(requests Script) Script { return newScript(s.Workload, Mix(requests.seed, 0), s.ReplySizes) })
	return s, nil
}
