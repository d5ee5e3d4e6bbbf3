package messenger

import (
	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/msgr"
)

// mailbox is the receiving half of a link whose messages each fill one buffer.
type mailbox struct {
	link
	pool  *recvPool
	inbox fifo.Queue[heldMessage]
}

type heldMessage struct {
	Fragment
	buffer uint32
}

func (m *mailbox) deliver(envelope Message, data []byte, buffer uint32) {
	held := m.inbox.Extend()
	held.Message, held.Data, held.buffer = envelope, data, buffer
	m.note(gotData, len(data))
}

func (m *mailbox) Peek() *Fragment {
	if m.inbox.Len() == 0 || m.failed {
		return nil
	}
	return &m.inbox.At(0).Fragment
}

func (m *mailbox) Consume() {
	m.pool.free(m.inbox.At(0).buffer)
	m.inbox.Drop()
	m.totals.SegmentsFreed++
	m.note(freedData, m.inbox.Len())
}

func (m *mailbox) describeReceives(l *msgr.Ledger) {
	l.ReceivesPosted, l.ReceivesHeld = m.pool.posted, m.inbox.Len()
}
