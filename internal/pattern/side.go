package pattern

import (
	"fmt"
	"io"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Exchange is a pattern at work on one side of a connection. Its methods are on
// the data path, and must not allocate.
type Exchange interface {
	messenger.Source
	// Burst is the most messages that one Submit may be given.
	Burst() int
	// Submit queues count requests that are m but for their Seq, which counts up.
	Submit(m messenger.Message, count int)
	// Take checks a fragment of a request that has arrived. due is the Seq that must come next.
	Take(f *messenger.Fragment, due uint64) *messenger.Failure
	// Check looks at a request that has completed here, if it is verified and gets no reply.
	Check(m *messenger.Message) *messenger.Failure
}

// Site is what all the sides of one traffic on one poller share.
type Site struct {
	*Workload
	Noise Noise
	Seat  *Seat // nil unless the pattern is a Collective
	// Shared is whatever the pattern opened for all the sides. It is closed with the traffic.
	Shared io.Closer
	// Slow says that Take blocks, so each reply should go before the next Take begins.
	Slow bool

	landings int // how much of the start of the noise's region the sides have taken
}

// Close closes what the sides share, if anything.
func (s *Site) Close() error {
	if s.Shared == nil {
		return nil
	}
	return s.Shared.Close()
}

// Side is one side of a connection: the origin of one flow, the terminus of one,
// or both. It is also the Exchange that sends framed messages of noise, which a
// pattern uses as it is, or embeds and overrides.
type Side struct {
	*Site
	// Out is the flow that starts here, and In the one that ends here. Either may be nil.
	Out, In  *Dialogue
	PeerRank int // in a collective

	link      messenger.Link
	sender    messenger.Sender // nil for bare verbs
	unordered bool
}

// NewSide makes a side, for Pattern.Open.
func NewSide(site *Site, link messenger.Link, out, in *Dialogue) *Side {
	sender, _ := link.(messenger.Sender)
	return &Side{Site: site, Out: out, In: in, link: link, sender: sender, unordered: Unconnected(site.Pattern)}
}

// answerWith sets what the replies of the side's flows hold. Without it they are empty.
func (s *Side) answerWith(replies func(requests Script) Script) {
	for _, d := range []*Dialogue{s.Out, s.In} {
		if d != nil {
			d.Replies = replies(d.Requests)
		}
	}
}

// Burst is the whole depth if the messages are alike and nothing paces them.
func (s *Side) Burst() int {
	if s.Rate == 0 && len(s.Sizes) == 1 && !s.unordered {
		return s.Depth
	}
	return 1
}

// Submit implements Exchange.
func (s *Side) Submit(m messenger.Message, count int) { s.sender.Send(m, count) }

// Payload gives the bytes of a request or a reply that this side sends.
func (s *Side) Payload(m *messenger.Message, offset, length int) ([]byte, verbs.SGE) {
	if m.Kind == messenger.Reply {
		return s.Noise.piece(s.In.Replies.start(m.Seq)+offset, length)
	}
	return s.Noise.piece(s.Out.Requests.start(m.Seq)+offset, length)
}

// Awaited gives the bytes of a request or a reply that this side should receive.
func (s *Side) Awaited(m *messenger.Message) []byte {
	var start int
	if m.Kind == messenger.Reply {
		start = s.Out.Replies.start(m.Seq)
	} else {
		start = s.In.Requests.start(m.Seq)
	}
	payload, _ := s.Noise.piece(start, m.Length)
	return payload
}

// Take implements Exchange.
func (s *Side) Take(f *messenger.Fragment, due uint64) *messenger.Failure {
	if script := &s.In.Requests; s.Verify || f.Seq != due || f.Length != script.Size(f.Seq) {
		return s.compare(f, script, due)
	}
	return nil
}

// Check has nothing to do, since the receiver checks what is sent to it.
func (s *Side) Check(*messenger.Message) *messenger.Failure { return nil }

// Answer queues the reply to a request that has been taken whole.
func (s *Side) Answer(request *messenger.Message) {
	s.sender.Send(messenger.Message{Kind: messenger.Reply, Warmup: request.Warmup, Seq: request.Seq, Length: s.In.Replies.Size(request.Seq)}, 1)
}

// TakeReply is Take for a fragment of a reply.
func (s *Side) TakeReply(f *messenger.Fragment, due uint64) *messenger.Failure {
	return s.compare(f, &s.Out.Replies, due)
}

// compare holds a fragment to what the script says.
func (s *Side) compare(f *messenger.Fragment, script *Script, due uint64) *messenger.Failure {
	if failure := s.checkEnvelope(f, due, script.Size(f.Seq)); failure != nil {
		return failure
	}
	return s.checkBytes(f, script.start(f.Seq), f.Offset, f.Data)
}

func (s *Side) checkEnvelope(f *messenger.Fragment, due uint64, length int) *messenger.Failure {
	switch {
	case f.Seq != due && !s.unordered:
		return Corruptf(f, "arrived when %d was due, so one was lost, repeated or reordered", due)
	case f.Length != length:
		return Corruptf(f, "has %d bytes, and %d were sent", f.Length, length)
	}
	return nil
}

func (s *Side) checkBytes(f *messenger.Fragment, start, offset int, data []byte) *messenger.Failure {
	if !s.Verify {
		return nil
	}
	wrong := s.Noise.firstWrong(start+offset, data)
	if wrong < 0 {
		return nil
	}
	sent, _ := s.Noise.piece(start+offset+wrong, 1)
	return Corruptf(f, "has %#02x at byte %d, and %#02x was sent", data[wrong], offset+wrong, sent[0])
}

// slot is the offset of a message's place in an area that has one for each outstanding message.
func (s *Side) slot(seq uint64) int { return int(seq%uint64(s.Depth)) * s.Sizes.Largest() }

// Corruptf is the failure for a fragment that is not what was sent.
func Corruptf(f *messenger.Fragment, format string, args ...any) *messenger.Failure {
	kind := "message"
	if f.Kind == messenger.Reply {
		kind = "reply"
	}
	return messenger.Failf(msgr.CauseCorruption, "%s %d %s", kind, f.Seq, fmt.Sprintf(format, args...))
}

// framed has the defaults of a pattern whose messages the messenger carries.
type framed struct{}

func (framed) Check(*Workload, Wiring) []Problem { return nil }
func (framed) Memory(*Workload) Memory           { return Memory{Access: verbs.RemoteWrite} }
func (framed) Open(s *Side) (Exchange, error)    { return s, nil }
