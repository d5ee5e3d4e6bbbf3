package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// conn is one end of an RC connection. This file has its receiving half.
type conn struct {
	link
	sender
	controller       msgr.Controller
	updatesSinceData int64

	pool       *recvPool
	inRing     ring // of size 0 under TransferSend
	inRingData []byte
	target     []byte
	inbox      fifo.Queue[arrival]
	fragment   Fragment
	parsed     bool // fragment is the first frame of the oldest arrival
	reassembly reassembly

	volley *volley // nil unless the ends take turns
}

// arrival is a data segment that the application has not finished with.
type arrival struct {
	rest     []byte
	buffer   uint32
	ringCost int32
}

// reposted is the buffer of an arrival that holds none.
const reposted = ^uint32(0)

func (c *conn) Target() []byte { return c.target }

// received handles a receive's completion. A grant counts at once, even if the
// data that it rode on has to wait: otherwise two full ends would lock each other.
func (c *conn) received(wc *verbs.Completion) {
	if c.volley != nil && c.volley.taken {
		c.receivedEarly(wc)
		return
	}
	buffer, data, ok := c.pool.take(wc)
	if !ok || !wc.HasImm {
		c.Fail(Failf(msgr.CauseCorruption, "a receive of %d bytes is not one that the peer's messenger sends", wc.Length))
		return
	}
	value, now := immediateValue(wc.Imm), c.endpoint.now
	switch {
	case wc.Length > 0:
		c.receivedData(wc, arrival{rest: data, buffer: buffer})
	case value&ringReportFlag != 0:
		c.pool.free(buffer)
		c.ringFreed(int(value &^ ringReportFlag))
		return
	default:
		c.pool.free(buffer)
		c.controller.Reposted(true, now)
		c.updatesSinceData++
		c.note(gotUpdate, int(value))
	}
	c.totals.GrantsReceived += int64(value)
	c.controller.Granted(value, now)
}

func (c *conn) receivedData(wc *verbs.Completion, a arrival) {
	length := int(wc.Length)
	if wc.Kind == verbs.WriteArrived {
		at := c.inRing.next
		if length > c.inRing.size-at {
			c.Fail(Failf(msgr.CauseCorruption, "a write of %d bytes at %d runs past the ring of %d", length, at, c.inRing.size))
			return
		}
		a.rest, a.ringCost = c.inRingData[at:at+length], int32(c.inRing.advance(length))
	}
	if c.inbox.Push(a); c.volley != nil {
		c.volley.ready = false
	}
	c.updatesSinceData = 0
	c.note(gotData, length)
}

func (c *conn) Peek() *Fragment {
	if c.parsed {
		return &c.fragment
	}
	if c.inbox.Len() == 0 || c.failed {
		return nil
	}
	err := c.fragment.parse(c.inbox.At(0).rest)
	if err == nil {
		err = c.reassembly.add(&c.fragment)
	}
	if err != nil {
		c.Fail(Failf(msgr.CauseCorruption, "%v", err))
		return nil
	}
	c.parsed = true
	return &c.fragment
}

func (c *conn) Consume() {
	c.parsed = false
	a := c.inbox.At(0)
	if a.rest = a.rest[headerSize+len(c.fragment.Data):]; len(a.rest) > 0 {
		return
	}
	if a.buffer != reposted {
		c.pool.free(a.buffer)
		c.controller.Reposted(false, c.endpoint.now)
	}
	c.inRing.used += int(a.ringCost)
	c.inbox.Drop()
	c.totals.SegmentsFreed++
	c.note(freedData, c.inbox.Len())
}

func (c *conn) flush() time.Duration {
	c.pool.repost()
	if c.transmit(); c.volley != nil {
		c.prepareVolley()
	}
	if timed, ok := c.controller.(msgr.Timed); ok {
		return timed.WakeAt(c.endpoint.now)
	}
	return msgr.Never
}

func (c *conn) describe(l *msgr.Ledger, now time.Duration) {
	c.sends.describe(l, now)
	l.Credits = c.controller.Credits()
	l.Queued = c.queued
	l.ReceivesPosted, l.ReceivesHeld = c.pool.posted, c.inbox.Len()
	l.RingSize, l.RingUsed = c.outRing.size, c.outRing.used
	l.UpdatesSinceData = c.updatesSinceData
}
