package pattern

import "github.com/rdmactl/rdmactl/internal/messenger"

// Stream sends messages one way, and the receiver counts them.
const Stream Name = "stream"

type stream struct{ framed }

func (stream) Traits() Traits {
	return Traits{Name: Stream, Carrier: messenger.Connections, Proof: Consumed}
}
