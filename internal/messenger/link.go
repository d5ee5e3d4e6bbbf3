package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Application is the user of a Link. The endpoint calls it during a step.
type Application interface {
	// Advance is the time to take fragments and to send. It is called when the
	// link has news, and at the time that it last returned, which may be Never.
	Advance(now time.Duration) (next time.Duration)
	// Sent says, once and in order, that count whole messages, from m on, have
	// completed locally. They were queued by one call. Datagrams are not reported.
	Sent(m *Message, count int, now time.Duration)
	// Lost says that a datagram request has run out of retries.
	Lost(m *Message, now time.Duration)
}

// Source has the bytes of the messages that a Link sends.
type Source interface {
	// Payload gives length bytes of a message, from offset on. length is at most
	// a segment. They must not change until the message is Sent. On a connection,
	// up to 256 bytes are copied as they are posted, and need no SGE.
	Payload(m *Message, offset, length int) ([]byte, verbs.SGE)
}

// Link is one end of a connection, or of an exchange of datagrams with one peer.
// Its methods may be called only from its Application, but see Endpoint.WakeLink.
type Link interface {
	// Peek is the oldest fragment that has not been consumed, or nil. Its buffer
	// is held until then.
	Peek() *Fragment
	// Consume is done with the fragment that Peek gave.
	Consume()
	// Fail stops the link, and fails the case.
	Fail(*Failure)
}

// Sender is a Link that carries messages, as all do but bare verbs.
type Sender interface {
	// Send queues count messages that are m but for their Seq, which counts up.
	Send(m Message, count int)
}

// Writer is a Link that can write into its peer's target area.
type Writer interface {
	// Write queues a Bulk message, which is not empty, for the given offset
	// there. It is in place when the next message arrives.
	Write(m Message, offset int)
	// Target is this end's own target area.
	Target() []byte
}

// transport is the part of a link that differs between connections, datagrams and bare verbs.
type transport interface {
	Link
	// completed and received handle a successful completion.
	completed(*verbs.Completion)
	received(*verbs.Completion)
	// flush posts what can go, and returns when it next has to be called.
	flush() (next time.Duration)
	// describe adds the state of its queues to a ledger.
	describe(l *msgr.Ledger, now time.Duration)
}

// link is the part that they share.
type link struct {
	endpoint  *Endpoint
	transport transport
	app       Application
	source    Source
	index     int
	qp        verbs.QP
	// What the peer may reach here, and what this end may reach there.
	memory, peerMemory verbs.RemoteAddr
	ready              bool // it is in the endpoint's ready queue
	failed             bool
	wakeAt             time.Duration

	totals       msgr.Totals
	journal      journal
	waiting      msgr.Resource
	waitingSince time.Duration
	stranded     int
	flushed      bool
	flushedAt    time.Duration // of the first
	trouble      *Trouble
}

func (l *link) Fail(f *Failure) { l.endpoint.failLink(l.index, f) }

func (l *link) peerAddr(offset int) verbs.RemoteAddr {
	return verbs.RemoteAddr{Addr: l.peerMemory.Addr + uint64(offset), RKey: l.peerMemory.RKey}
}

func (l *link) note(kind eventKind, value int) { l.journal.add(l.endpoint.now, kind, value) }

// wake has the link advanced in this step or the next.
func (l *link) wake() {
	if !l.ready {
		l.ready = true
		l.endpoint.ready.Push(l)
	}
}

func (l *link) waitFor(r msgr.Resource) {
	if r == l.waiting {
		return
	}
	now := l.endpoint.now
	addBlocked(&l.totals, l.waiting, now-l.waitingSince)
	l.waiting, l.waitingSince = r, now
}

func (l *link) ledger(now time.Duration) msgr.Ledger {
	ledger := msgr.Ledger{Totals: l.totals, Waiting: l.waiting, Stranded: l.stranded, Withheld: l.endpoint.delayed.Len()}
	if l.waiting != msgr.NoResource {
		ledger.WaitingFor = now - l.waitingSince
		addBlocked(&ledger.Totals, l.waiting, ledger.WaitingFor)
	}
	l.transport.describe(&ledger, now)
	return ledger
}

func addBlocked(t *msgr.Totals, on msgr.Resource, d time.Duration) {
	switch on {
	case msgr.Credit:
		t.BlockedOnCredit += d
	case msgr.SendSlot:
		t.BlockedOnSendQueue += d
	case msgr.RingSpace:
		t.BlockedOnRing += d
	}
}
