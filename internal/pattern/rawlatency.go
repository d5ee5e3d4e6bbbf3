package pattern

import (
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// These are perftest's latency tests, with its defaults. Each has one bare verb outstanding.
const (
	// RawSendLat has the far end answer each SEND with one of the same size.
	RawSendLat Name = "raw_send_lat"
	// RawWriteLat has it answer each RDMA WRITE with one. Each end spins on the last byte.
	RawWriteLat Name = "raw_write_lat"
	// RawReadLat times each RDMA READ from its post to its completion.
	RawReadLat Name = "raw_read_lat"
)

// The defaults are perftest's DEF_SIZE_LAT, DEF_INLINE_SEND_RC_UC and DEF_INLINE_WRITE.
const (
	latencySize = 2
	sendInline  = 236
	writeInline = 220
)

func checkLatency(w *Workload) (problems []Problem) {
	if w.Depth != 1 {
		problems = append(problems, invalid("depth", "%s has one message outstanding.", w.Pattern))
	}
	if w.Bidirectional {
		problems = append(problems, invalid("bidirectional", "%s times one direction. For both, add a second traffic.", w.Pattern))
	}
	return problems
}

// echoTraits are those of a test in which the far end sends each message back.
func echoTraits(name Name, inline int) Traits {
	return Traits{
		Name: name, Carrier: messenger.BareVerbs, Proof: Replied, HalfTrip: true,
		Size: latencySize, Depth: 1, Inline: inline, Busy: true,
	}
}

func echo(requests Script) Script { return requests }

type rawSendLat struct{ rawSend }

func (rawSendLat) Traits() Traits                        { return echoTraits(RawSendLat, sendInline) }
func (rawSendLat) Check(w *Workload, _ Wiring) []Problem { return checkLatency(w) }

func (rawSendLat) Open(s *Side) (Exchange, error) {
	s.answerWith(echo)
	s.sender = &bareSender{newPoster(s)}
	return s, nil
}

// bareSender sends each request or reply as one SEND.
type bareSender struct{ poster }

func (x *bareSender) Send(m messenger.Message, count int) {
	_, payload := x.Payload(&m, 0, m.Length)
	x.verbs.Post(m, count).Set(verbs.OpSend, payload, 0)
}

type rawWriteLat struct{}

func (rawWriteLat) Traits() Traits {
	traits := echoTraits(RawWriteLat, writeInline)
	traits.Watches = true
	return traits
}

func (rawWriteLat) Check(w *Workload, _ Wiring) []Problem {
	problems := checkLatency(w)
	if len(w.Sizes) > 1 || w.Sizes.Largest() == 0 {
		problems = append(problems, invalid("size", "%s watches the last byte of each message, so it needs one size of at least 1 byte.", RawWriteLat))
	}
	if w.Verify {
		problems = append(problems, invalid("verify", "%s watches the last byte of each message, and a device need not have placed the others by then. "+
			"To check writes, use pattern = %q.", RawWriteLat, RawWrite))
	}
	return problems
}

func (rawWriteLat) Memory(w *Workload) Memory {
	return Memory{Target: messenger.WatchedSize(w.Sizes.Largest()), Access: verbs.RemoteWrite | verbs.Polled}
}

func (rawWriteLat) Open(s *Side) (Exchange, error) {
	s.answerWith(echo)
	return s, nil
}

type rawReadLat struct{ rawRead }

func (p rawReadLat) Traits() Traits {
	traits := p.rawRead.Traits()
	traits.Name, traits.Size, traits.Depth, traits.Busy = RawReadLat, latencySize, 1, true
	return traits
}

func (rawReadLat) Check(w *Workload, _ Wiring) []Problem { return checkLatency(w) }
