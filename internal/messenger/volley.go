package messenger

import (
	"bytes"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// When two ends take turns, each knows what comes next and what it will answer. On a real thread
// it frames both while it waits. An arrival then costs one comparison, the policy's calls and
// two posts.

// Volleyer is a connection that can have its answer ready.
type Volleyer interface {
	// Volley lets the link ask what comes next, whenever it has nothing else to do.
	Volley(Forecaster)
}

// Forecaster is an application that knows its next turn.
type Forecaster interface {
	AnswerListener
	// Forecast gives the message that should arrive next, and the one that the application would
	// Send as it takes that, unless a timer is due. They change only with an arrival.
	// It reports false if it cannot tell.
	Forecast(awaited, answer *Message) bool
	// Awaited is the payload that a message should arrive with.
	Awaited(*Message) []byte
}

// volley is a connection's next arrival, and its answer.
type volley struct {
	forecaster      Forecaster
	awaited, answer Message

	ready    bool
	frame    []byte // of awaited
	request  [1]verbs.SendRequest
	gather   [1]verbs.SGE
	taken    bool // the policy has heard of the arrival, and its receive is posted again
	answered bool
}

func (c *conn) Volley(f Forecaster) {
	plain := c.transport == transport(c) && c.inRing.size == 0 && c.outRing.size == 0
	if plain && len(c.endpoint.links) == 1 {
		c.volley = &volley{forecaster: f, frame: make([]byte, 0, headerSize+copyLimit)}
		c.endpoint.answerer = c
	}
}

// prepareVolley frames the next arrival, and stages its answer in the next send slot.
func (c *conn) prepareVolley() {
	v, q := c.volley, &c.sends
	staged := v.ready && v.request[0].ID == q.id(q.posted)
	v.ready = c.endpoint.clock != nil && c.inbox.Len() == 0 && c.reassembly.next == 0 && c.outbox.Len() == 0 && !q.full() &&
		v.forecaster.Forecast(&v.awaited, &v.answer) &&
		max(v.awaited.Length, v.answer.Length) <= min(copyLimit, c.staging.size-headerSize)
	if !v.ready || staged {
		return
	}
	v.frame = append(v.frame[:headerSize], v.forecaster.Awaited(&v.awaited)...)
	putHeader(v.frame, &v.awaited, 0)

	r, stage, length := &v.request[0], q.slot(q.posted)*c.staging.size, headerSize+v.answer.Length
	c.stageFrame(r, c.staging.bytes(stage, length), &v.answer, v.answer.Length)
	v.gather[0] = c.staging.sge(stage, length)
	r.ID, r.Op, r.Gather, r.Signal, r.Inline = q.id(q.posted), verbs.OpSendImm, v.gather[:], true, q.inlines(verbs.OpSendImm, length)
}

// answerEarly makes the calls to the policy that the usual way would, in the same order.
func (c *conn) answerEarly(wc *verbs.Completion) {
	v, now := c.volley, c.endpoint.now
	if !v.ready || c.failed || !wc.HasImm || wc.Kind == verbs.WriteArrived {
		return
	}
	buffer, data, ok := c.pool.find(wc)
	if !ok || !bytes.Equal(data, v.frame) {
		return
	}
	v.taken = true
	c.pool.recycle(buffer)
	c.controller.Granted(immediateValue(wc.Imm), now)
	c.controller.Reposted(false, now)
	if !c.controller.MaySend(msgr.Segment{}, now) {
		return
	}
	v.request[0].Imm, v.answered = immediate(c.grant(c.controller.Send(now))), true
	_, err := c.sends.qp.PostSend(v.request[:])
	c.sends.afterPost(err)
}

// receivedEarly stands for received, if the policy held the answer back. The frame takes the place of the buffer, which the device has again.
func (c *conn) receivedEarly(wc *verbs.Completion) {
	c.volley.taken = false
	c.receivedData(wc, arrival{rest: c.volley.frame, buffer: reposted})
	c.totals.GrantsReceived += int64(immediateValue(wc.Imm))
}

// bookAnswer stands for received, Consume and postSegment.
func (c *conn) bookAnswer(wc *verbs.Completion) bool {
	v := c.volley
	if !v.answered {
		return false
	}
	length := headerSize + v.answer.Length
	v.ready, v.taken, v.answered = false, false, false
	c.totals.GrantsReceived += int64(immediateValue(wc.Imm))
	c.totals.SegmentsFreed++
	c.note(gotData, len(v.frame))
	c.note(freedData, 0)
	c.commit(&v.request[0], length)
	c.bookSegment(length)
	v.forecaster.Answered(v.awaited.Length, c.endpoint.now)
	return true
}
