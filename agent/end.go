package agent

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// end is the application at one end of a connection: the origin of one flow, the
// terminus of one, or both.
type end struct {
	traffic  *trafficRun
	link     messenger.Link
	sender   messenger.Sender // for all but bare verbs
	writer   messenger.Writer // only for write_flush
	raw      *rawEnd          // only for bare verbs
	origin   *origin
	terminus *terminus
	corrupt  int64
	warmup   msgr.Totals  // as they were when it ended
	flush    flushRequest // the one being posted
}

// terminus is the end of a flow that consumes its messages.
type terminus struct {
	dialogue
	taken, delivered int64
	busyUntil        time.Duration // 0 unless a message is being consumed
	flush            flushRequest  // the one being received

	meter meter
}

// Advance consumes what it may, then submits what it may.
func (e *end) Advance(now time.Duration) time.Duration {
	again := e.consume(now)
	for e.origin != nil {
		m, count, next := e.origin.next(now)
		if count == 0 {
			return min(again, next)
		}
		switch {
		case e.raw != nil:
			e.raw.post(m, count)
		case e.writer != nil:
			e.writeAndFlush(m, count)
		default:
			e.sender.Send(m, count)
		}
	}
	return again
}

func (e *end) writeAndFlush(m messenger.Message, count int) {
	bulk := m
	bulk.Kind, m.Length = messenger.Bulk, len(flushRequest{})
	for range count {
		e.writer.Write(bulk, e.traffic.TargetOffset(m.Seq))
		e.sender.Send(m, 1)
		bulk.Seq++
		m.Seq++
	}
}

func (e *end) consume(now time.Duration) (again time.Duration) {
	for !e.traffic.faults.pausesReceiver() {
		f := e.link.Peek()
		var failure *messenger.Failure
		switch {
		case f == nil:
			return msgr.Never
		case f.Kind == messenger.Reply && e.origin != nil && e.traffic.replies:
			failure = e.takeReply(f, now)
		case f.Kind == messenger.Request && e.terminus != nil:
			if until := e.terminus.occupy(f, e.traffic.ConsumeTime, now); until > now {
				return until
			}
			failure = e.takeRequest(f, now)
		default:
			failure = corruptf(f, "was not expected in this direction")
		}
		if failure != nil {
			e.fail(failure)
			break
		}
		e.link.Consume()
		if e.traffic.store != nil {
			return now // a sync is slow, so its reply goes before the next one begins
		}
	}
	return msgr.Never
}

func (e *end) fail(failure *messenger.Failure) {
	if failure.Cause == msgr.CauseCorruption {
		e.corrupt++
	}
	e.link.Fail(failure)
}

// occupy says until when the consumer is busy with a fragment. The time that a
// message takes is spent on its last fragment.
func (t *terminus) occupy(f *messenger.Fragment, consumeTime, now time.Duration) time.Duration {
	if !f.Warmup {
		t.meter.active.From = min(t.meter.active.From, now)
	}
	if consumeTime > 0 && f.Last() && t.busyUntil == 0 {
		t.busyUntil = now + consumeTime
	}
	return t.busyUntil
}

func (e *end) takeRequest(f *messenger.Fragment, now time.Duration) *messenger.Failure {
	t, run := e.terminus, e.traffic
	var failure *messenger.Failure
	if e.writer != nil {
		failure = e.takeFlush(f)
	} else {
		failure = e.check(f, &t.requests, uint64(t.delivered))
	}
	if failure != nil {
		return failure
	}
	t.meter.note(f.Warmup, now, &run.times)
	if !f.Warmup {
		t.meter.add(len(f.Data), now, run.times.measured)
	}
	t.taken++
	t.busyUntil = 0
	if !f.Last() {
		return nil
	}
	t.delivered++
	if !f.Warmup {
		t.meter.messages++
	}
	if run.replies {
		e.sender.Send(messenger.Message{Kind: messenger.Reply, Warmup: f.Warmup, Seq: f.Seq, Length: t.replies.size(f.Seq)}, 1)
	}
	run.faults.delivered(1, now)
	return nil
}

func (e *end) takeReply(f *messenger.Fragment, now time.Duration) *messenger.Failure {
	o := e.origin
	if f.Seq >= o.submitted {
		return corruptf(f, "answers no request")
	}
	if failure := e.check(f, &o.replies, o.finished); failure != nil {
		return failure
	}
	o.answers++
	if f.Last() {
		o.finish(&f.Message, 1, f.Length, now)
	}
	return nil
}

// check compares a fragment with what the script says. due is the sequence
// number that must come next, except among datagrams.
func (e *end) check(f *messenger.Fragment, s *script, due uint64) *messenger.Failure {
	if length := s.size(f.Seq); f.Seq != due || f.Length != length {
		if failure := e.checkEnvelope(f, due, length); failure != nil {
			return failure
		}
	}
	if !e.traffic.Verify {
		return nil
	}
	return e.checkBytes(f, s.start(f.Seq), f.Offset, f.Data)
}

func (e *end) checkEnvelope(f *messenger.Fragment, due uint64, length int) *messenger.Failure {
	switch {
	case f.Seq != due && e.traffic.Pattern != task.PatternDatagram:
		return corruptf(f, "arrived when %d was due, so one was lost, repeated or reordered", due)
	case f.Length != length:
		return corruptf(f, "has %d bytes, and %d were sent", f.Length, length)
	}
	return nil
}

func (e *end) checkBytes(f *messenger.Fragment, start, offset int, data []byte) *messenger.Failure {
	if !e.traffic.Verify {
		return nil
	}
	wrong := e.traffic.pattern.firstWrong(start+offset, data)
	if wrong < 0 {
		return nil
	}
	sent, _ := e.traffic.pattern.piece(start+offset+wrong, 1)
	return corruptf(f, "has %#02x at byte %d, and %#02x was sent", data[wrong], offset+wrong, sent[0])
}

func corruptf(f *messenger.Fragment, format string, args ...any) *messenger.Failure {
	kind := "message"
	if f.Kind == messenger.Reply {
		kind = "reply"
	}
	return messenger.Failf(msgr.CauseCorruption, "%s %d %s", kind, f.Seq, fmt.Sprintf(format, args...))
}

// Payload gives the bytes of a message that this end sends.
func (e *end) Payload(m *messenger.Message, offset, length int) ([]byte, verbs.SGE) {
	switch {
	case m.Kind == messenger.Reply:
		return e.traffic.pattern.piece(e.terminus.replies.start(m.Seq)+offset, length)
	case m.Kind == messenger.Request && e.writer != nil:
		e.flush = newFlushRequest(e.traffic.TargetOffset(m.Seq), e.origin.requests.size(m.Seq))
		return e.flush[offset : offset+length], verbs.SGE{}
	}
	return e.traffic.pattern.piece(e.origin.requests.start(m.Seq)+offset, length)
}

// Sent finishes messages that get no reply.
func (e *end) Sent(m *messenger.Message, count int, now time.Duration) {
	if e.traffic.replies || m.Kind == messenger.Bulk {
		return
	}
	if e.raw != nil && e.traffic.Verify {
		if failure := e.raw.check(m); failure != nil {
			e.fail(failure)
			return
		}
	}
	e.origin.finish(m, count, 0, now)
}

// Lost gives up on a datagram.
func (e *end) Lost(m *messenger.Message, now time.Duration) { e.origin.giveUp(m, now) }

func (e *end) sample(ledger *msgr.Ledger) control.EndSample {
	s := control.EndSample{
		Posts: ledger.Totals.Posts, Credits: ledger.Credits.Held,
		SendsInFlight: ledger.SendsInFlight, ReceivesPosted: ledger.ReceivesPosted,
	}
	answered := e.traffic.Pattern.Answered()
	if o := e.origin; o != nil {
		s.Submitted, s.Finished, s.Exhausted = int64(o.submitted), int64(o.finished), o.exhausted
		s.Answers = o.answers + ledger.Totals.WritesDone
		if e.traffic.Pattern.OneSided() {
			s.Answers = s.Finished
		}
		if answered {
			s.Bytes = o.meter.bytes
		}
	}
	if t := e.terminus; t != nil {
		s.Taken, s.Delivered = t.taken, t.delivered
		if !answered {
			s.Bytes = t.meter.bytes
		}
	}
	return s
}

// lastMoved is when a message last finished here or a fragment was taken, or 0.
func (e *end) lastMoved() (at time.Duration) {
	if e.origin != nil {
		at = e.origin.meter.last
	}
	if e.terminus != nil {
		at = max(at, e.terminus.meter.last)
	}
	return at
}

func (e *end) report(now time.Duration) (r control.EndReport, active control.Span) {
	r.Corrupt, r.Warmup, active = e.corrupt, e.warmup, control.NoSpan()
	if o := e.origin; o != nil {
		r.Behind = o.conclude(now)
		r.Sent, r.Lost, r.Latency, r.Outbound = o.sent, o.lost, o.latency.Percentiles(), o.meter.progress(now, &e.traffic.times)
		active = active.Union(o.meter.active)
	}
	if t := e.terminus; t != nil {
		r.Inbound = t.meter.progress(now, &e.traffic.times)
		active = active.Union(t.meter.active)
	}
	return r, active
}
