package messenger

import (
	"github.com/rdmactl/rdmactl/internal/fifo"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// copyLimit is the largest piece that is cheaper to copy than to gather.
const copyLimit = 256

// sender is the state of a connection's sending half.
type sender struct {
	sends       sendQueue
	segmentSize int
	maxSGE      int
	staging     buffers // one for each send slot: headers and copied pieces
	outRing     ring    // the peer's, before its target area; of size 0 under TransferSend

	outbox      fifo.Queue[outgoing] // not wholly posted
	offset      int                  // how much of its first message is
	queued      int                  // the messages in it
	queuedBytes int                  // still to post in segments, with one header a message
	inFlight    fifo.Queue[postedRun]

	// A completion is asked for after this many messages, so that the
	// application can refill its depth while the rest are still in flight.
	messagesPerSignal, messagesUnsignalled int
	writes                                 fifo.Queue[uint64] // requests in flight that write to the target area
}

// outgoing is a run of equal messages, from Message on.
type outgoing struct {
	Message
	count int
	at    int // in the peer's target area, for Bulk
}

// postedRun is the part of a run whose last bytes went in one request.
type postedRun struct {
	Message
	count   int
	request uint64
}

func (c *conn) Send(m Message, count int) {
	run := c.outbox.Extend()
	run.Message, run.count, run.at = m, count, 0
	c.queued += count
	c.queuedBytes += count * (headerSize + m.Length)
}

func (c *conn) Write(m Message, offset int) {
	c.outbox.Push(outgoing{Message: m, count: 1, at: offset})
	c.queued++
}

// transmit posts all that may go: a ring report, data, then updates.
func (c *conn) transmit() {
	if c.inRing.reportDue() && !c.sends.full() {
		c.postEmpty(ringReportFlag | uint32(c.inRing.used))
		c.note(sentRingReport, c.inRing.used)
		c.inRing.used = 0
	}
	waiting := c.postData()
	for !c.sends.full() {
		grant, send := c.controller.Update(waiting != msgr.NoResource, c.endpoint.now)
		if !send {
			break
		}
		c.postEmpty(c.grant(grant))
		c.totals.Updates++
		c.updatesSinceData++
		c.note(sentUpdate, int(grant))
	}
	c.sends.finish(waiting == msgr.SendSlot)
	c.waitFor(waiting)
	if waiting == msgr.SendSlot {
		c.sends.refuseToWait(&c.link)
	}
}

// postData posts queued data until none is left, or returns what it ran out of.
func (c *conn) postData() msgr.Resource {
	for c.outbox.Len() > 0 {
		write, limit := c.outbox.At(0).Kind == Bulk, c.segmentSize
		if !write && !c.controller.MaySend(msgr.Segment{Continues: c.offset > 0}, c.endpoint.now) {
			return msgr.Credit
		}
		if !write && c.outRing.size > 0 {
			if limit = min(limit, c.outRing.room(min(limit, c.queuedBytes))); limit == 0 {
				return msgr.RingSpace
			}
		}
		switch {
		case c.sends.full():
			return msgr.SendSlot
		case write:
			c.postWrite()
		default:
			c.postSegment(limit)
		}
	}
	return msgr.NoResource
}

func (c *conn) postSegment(limit int) {
	r := c.sends.begin(verbs.OpSendImm)
	length := c.fill(r, limit)
	r.Imm = immediate(c.grant(c.controller.Send(c.endpoint.now)))
	if c.outRing.size > 0 {
		r.Op, r.Remote = verbs.OpWriteImm, c.peerAddr(c.outRing.next)
		c.outRing.used += c.outRing.advance(length)
	}
	c.commit(r, length)
	c.bookSegment(length)
}

func (c *conn) bookSegment(length int) {
	c.totals.Segments++
	c.updatesSinceData = 0
	c.note(sentData, length)
}

// fill gathers frames into a request until the segment, the gather list or the
// slot's staging area is full, and returns the segment's length.
func (c *conn) fill(r *verbs.SendRequest, limit int) (length int) {
	stage := c.sends.slot(c.sends.posted) * c.staging.size
	stageEnd := stage + c.staging.size
	extends := false // the last piece is in the staging area, and can grow
	for c.outbox.Len() > 0 {
		m := c.outbox.At(0)
		rest := m.Length - c.offset
		n := min(rest, limit-length-headerSize)
		spare := c.maxSGE - len(r.Gather)
		if !extends {
			spare--
		}
		if m.Kind == Bulk || n < min(1, rest) || spare < 0 {
			break
		}
		staged := headerSize
		if n <= copyLimit || spare == 0 {
			if length == 0 {
				n = min(n, c.staging.size-headerSize)
			}
			staged += n
		}
		if staged > stageEnd-stage {
			break
		}
		frames := 1
		if m.count > 1 && n == m.Length && n <= copyLimit {
			frames = min(m.count, min(limit-length, stageEnd-stage)/staged)
			staged *= frames
		}

		if extends {
			r.Gather[len(r.Gather)-1].Length += uint32(staged)
		} else {
			r.Gather = append(r.Gather, c.staging.sge(stage, staged))
		}
		if dst := c.staging.bytes(stage, staged); frames > 1 {
			c.stageRun(dst, &m.Message)
			extends = true
		} else {
			extends = c.stageFrame(r, dst, &m.Message, n)
		}
		stage += staged
		length += frames * (headerSize + n)
		c.queuedBytes -= frames * n
		if !c.step(m, n, frames) {
			break // a frame's length is implied, so a partial one ends its segment
		}
		c.queuedBytes -= frames * headerSize
	}
	return length
}

// stageFrame writes a frame with n bytes of payload. They follow the header in
// dst if it has room, which it reports, and are gathered if not.
func (c *conn) stageFrame(r *verbs.SendRequest, dst []byte, m *Message, n int) (copied bool) {
	putHeader(dst, m, c.offset)
	if n == 0 {
		return true
	}
	payload, piece := c.source.Payload(m, c.offset, n)
	if len(dst) == headerSize {
		r.Gather = append(r.Gather, piece)
		return false
	}
	copy(dst[headerSize:], payload)
	return true
}

// stageRun fills dst with the frames of whole messages, from m on.
func (c *conn) stageRun(dst []byte, m *Message) {
	first, frameSize := m.Seq, headerSize+m.Length
	for ; len(dst) > 0; dst = dst[frameSize:] {
		putHeader(dst, m, 0)
		payload, _ := c.source.Payload(m, 0, m.Length)
		copy(dst[headerSize:], payload)
		m.Seq++
	}
	m.Seq = first
}

func (c *conn) postWrite() {
	m := c.outbox.At(0)
	n := min(m.Length-c.offset, c.segmentSize)
	r := c.sends.begin(verbs.OpWrite)
	_, piece := c.source.Payload(&m.Message, c.offset, n)
	r.Gather = append(r.Gather, piece)
	r.Remote = c.peerAddr(c.outRing.size + m.at + c.offset)
	c.writes.Push(c.sends.posted)
	c.step(m, n, 1)
	c.commit(r, n)
	c.note(sentWrite, n)
}

// step moves past n bytes of each of the first count messages of m, and reports
// whether they were their last. Only whole messages go several at a time.
func (c *conn) step(m *outgoing, n, count int) bool {
	if c.offset += n; c.offset < m.Length {
		return false
	}
	posted := c.inFlight.Extend() // filling it in place is quicker than a copy
	posted.Kind, posted.Warmup, posted.Seq, posted.Length = m.Kind, m.Warmup, m.Seq, m.Length
	posted.count, posted.request = count, c.sends.posted
	c.offset = 0
	c.queued -= count
	c.messagesUnsignalled += count
	m.Seq += uint64(count)
	if m.count -= count; m.count == 0 {
		c.outbox.Drop()
	}
	return true
}

func (c *conn) postEmpty(value uint32) {
	r := c.sends.begin(verbs.OpSendImm)
	r.Imm = immediate(value)
	c.commit(r, 0)
}

func (c *conn) commit(r *verbs.SendRequest, length int) {
	c.sends.commit(r, length, c.messagesUnsignalled >= c.messagesPerSignal)
	if r.Signal {
		c.messagesUnsignalled = 0
	}
	c.totals.Posts++
}

// grant books a grant that is about to be sent.
func (c *conn) grant(grant uint32) uint32 {
	if grant > msgr.MaxGrant {
		c.Fail(Failf(msgr.CauseWorkRequestError, "the flow-control policy granted %d, and a send carries at most %d", grant, uint32(msgr.MaxGrant)))
		return 0
	}
	c.totals.GrantsSent += int64(grant)
	return grant
}

func (c *conn) ringFreed(bytes int) {
	if bytes > c.outRing.used {
		c.Fail(Failf(msgr.CauseCorruption, "the peer freed %d bytes of a ring that holds %d", bytes, c.outRing.used))
		return
	}
	c.outRing.used -= bytes
	c.note(gotRingReport, bytes)
}

// completed handles a send's completion, which stands for all before it.
func (c *conn) completed(wc *verbs.Completion) {
	freed := c.sends.complete(wc.ID)
	c.note(sendsCompleted, freed)
	for n := c.sends.completed - uint64(freed); c.staging.onDemand != nil && n < c.sends.completed; n++ {
		c.staging.release(c.sends.slot(n))
	}
	for c.writes.Len() > 0 && *c.writes.At(0) < c.sends.completed {
		c.writes.Pop()
		c.totals.WritesDone++
	}
	for c.inFlight.Len() > 0 && c.inFlight.At(0).request < c.sends.completed {
		done := c.inFlight.At(0)
		c.app.Sent(&done.Message, done.count, c.endpoint.now)
		c.inFlight.Drop()
	}
}
