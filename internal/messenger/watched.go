package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A watched message is a write whose last byte is its envelope: warm-up (1) | sequence (7).
// The sequence counts from 1, since fresh memory holds 0.
const (
	markWarmup = 1 << 7
	markSeq    = markWarmup - 1
)

func mark(seq uint64) byte { return byte(seq+1) & markSeq }

// WatchedSize is the target area that each end of a watched link needs: room for the
// message that comes, and for the one that goes.
func WatchedSize(length int) int { return 2 * aligned(length) }

// watchedLink is a bare link whose ends take turns to write one message. No completion tells
// of its arrival, so the endpoint looks at the memory in every step.
type watchedLink struct {
	*bareLink
	inbound, outbound []byte
	source            verbs.SGE // outbound
	arrived           Fragment
	holds             bool // arrived is not yet consumed
}

func newWatchedLink(b *bareLink, target span, length int) *watchedLink {
	return &watchedLink{
		bareLink: b, inbound: target.bytes(0, length),
		outbound: target.bytes(aligned(length), length), source: target.sge(aligned(length), length),
	}
}

// Send may change the message in place, since the peer has answered the one before.
func (w *watchedLink) Send(m Message, count int) {
	envelope := mark(m.Seq)
	if m.Warmup {
		envelope |= markWarmup
	}
	w.outbound[len(w.outbound)-1] = envelope
	w.Post(m, count).Set(verbs.OpWrite, w.source, 0)
}

func (w *watchedLink) look() {
	envelope := w.inbound[len(w.inbound)-1]
	if envelope&markSeq != mark(w.arrivals) {
		return
	}
	m := Message{Kind: w.arriving, Warmup: envelope&markWarmup != 0, Seq: w.arrivals, Length: len(w.inbound)}
	w.arrived, w.holds = Fragment{Message: m, Data: w.inbound}, true
	w.arrivals++
	w.note(gotData, m.Length)
	w.wake()
}

func (w *watchedLink) Peek() *Fragment {
	if !w.holds || w.failed {
		return nil
	}
	return &w.arrived
}

func (w *watchedLink) Consume() {
	w.holds = false
	w.totals.SegmentsFreed++
	w.note(freedData, 0)
}

func (w *watchedLink) describe(l *msgr.Ledger, now time.Duration) {
	if w.bareLink.describe(l, now); w.holds {
		l.ReceivesHeld = 1
	}
}
