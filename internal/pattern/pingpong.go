package pattern

import "github.com/rdmactl/rdmactl/internal/messenger"

// PingPong has one message outstanding, which the receiver echoes.
const PingPong Name = "pingpong"

type pingPong struct{ framed }

func (pingPong) Traits() Traits {
	return Traits{Name: PingPong, Carrier: messenger.Connections, Proof: Replied, Depth: 1}
}

func (pingPong) Check(w *Workload, _ Wiring) []Problem {
	if w.Depth != 1 {
		return []Problem{invalid("depth", "%s has one message outstanding. For more, use pattern = %q.", PingPong, RPC)}
	}
	return nil
}

func (pingPong) Open(s *Side) (Exchange, error) {
	s.answerWith(echo)
	return s, nil
}
