package trace

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

type completionQueue struct {
	inner  verbs.CQ
	log    *Log
	number uint32
	// The calls that found nothing since the last one that was recorded.
	emptyPolls, missedEvents int64
}

// endRun records the calls that found nothing, and returns the time.
func (c *completionQueue) endRun() time.Duration {
	now := c.log.clock()
	if c.emptyPolls > 0 {
		c.log.record(call{at: now, verb: emptyPolls, object: c.number, result: c.emptyPolls})
	}
	if c.missedEvents > 0 {
		c.log.record(call{at: now, verb: missedCQEvents, object: c.number, result: c.missedEvents})
	}
	c.emptyPolls, c.missedEvents = 0, 0
	return now
}

func (c *completionQueue) Poll(dst []verbs.Completion) (int, error) {
	n, err := c.inner.Poll(dst)
	if n == 0 && err == nil {
		c.emptyPolls++
		return 0, nil
	}
	e, ok := c.log.begin(call{at: c.endRun(), verb: pollCQ, object: c.number, items: uint32(n), asked: uint32(len(dst)), result: int64(n), err: err})
	if !ok {
		return n, err
	}
	for _, wc := range dst[:n] {
		e.add(item{
			id: wc.ID, qp: wc.QP, status: uint8(wc.Status), code: uint8(wc.Kind),
			length: wc.Length, hasImm: wc.HasImm, imm: wc.Imm, key: wc.VendorError,
		})
	}
	e.publish()
	return n, err
}

func (c *completionQueue) Arm() error {
	at := c.endRun()
	err := c.inner.Arm()
	c.log.record(call{at: at, verb: armCQ, object: c.number, err: err})
	return err
}

func (c *completionQueue) TakeEvent() bool {
	if !c.inner.TakeEvent() {
		c.missedEvents++
		return false
	}
	c.log.record(call{at: c.endRun(), verb: takeCQEvent, object: c.number})
	return true
}

func (c *completionQueue) FD() int { return c.inner.FD() }

func (c *completionQueue) Close() error {
	c.endRun()
	return c.log.simple(c.inner.Close, "ibv_destroy_cq cq=%d", c.number)
}

func (l *Log) postRecv(to verbs.ReceiveQueue, as verb, number uint32, requests []verbs.RecvRequest) (int, error) {
	at := l.clock()
	n, err := to.PostRecv(requests)
	count := uint32(len(requests))
	if e, ok := l.begin(call{at: at, verb: as, object: number, items: count, asked: count, result: int64(n), err: err}); ok {
		for _, wr := range requests {
			e.add(item{id: wr.ID, addr: wr.Buffer.Addr, length: wr.Buffer.Length, key: wr.Buffer.LKey})
		}
		e.publish()
	}
	return n, err
}

type sharedQueue struct {
	inner  verbs.SRQ
	log    *Log
	number uint32
}

func (s *sharedQueue) PostRecv(requests []verbs.RecvRequest) (int, error) {
	return s.log.postRecv(s.inner, postSRQRecv, s.number, requests)
}

func (s *sharedQueue) Close() error {
	return s.log.simple(s.inner.Close, "ibv_destroy_srq srq=%d", s.number)
}

type queuePair struct {
	inner  verbs.QP
	log    *Log
	number uint32
	// datagrams is where a UD queue pair's requests get the inner device's
	// address handles.
	datagrams []verbs.SendRequest
}

func (q *queuePair) Number() uint32 { return q.number }

func (q *queuePair) PostRecv(requests []verbs.RecvRequest) (int, error) {
	return q.log.postRecv(q.inner, postRecv, q.number, requests)
}

func (q *queuePair) PostSend(requests []verbs.SendRequest) (int, error) {
	c := call{at: q.log.clock(), verb: postSend, object: q.number, asked: uint32(len(requests))}
	var n int
	if q.datagrams == nil {
		n, c.err = q.inner.PostSend(requests)
	} else {
		c.verb = postDatagram
		n, c.err = q.postDatagrams(requests)
	}
	c.result = int64(n)
	for i := range requests {
		c.items += 1 + uint32(len(requests[i].Gather))
	}
	e, ok := q.log.begin(c)
	if !ok {
		return n, c.err
	}
	for i := range requests {
		wr := &requests[i]
		record := item{id: wr.ID, code: uint8(wr.Op), signal: wr.Signal, inline: wr.Inline, imm: wr.Imm, addr: wr.Remote.Addr, key: wr.Remote.RKey, length: wr.Add}
		record.compare, record.swap = wr.Compare, wr.Swap
		if ah, ok := wr.AH.(*addressHandle); ok && c.verb == postDatagram {
			record.key, record.qp = ah.number, wr.PeerQP
		}
		e.add(record)
		for _, piece := range wr.Gather {
			e.add(item{isPiece: true, addr: piece.Addr, length: piece.Length, key: piece.LKey})
		}
	}
	e.publish()
	return n, c.err
}

func (q *queuePair) postDatagrams(requests []verbs.SendRequest) (done int, err error) {
	for done < len(requests) && err == nil {
		batch := q.datagrams[:copy(q.datagrams, requests[done:])]
		for i := range batch {
			if ah, ok := batch[i].AH.(*addressHandle); ok {
				batch[i].AH = ah.inner
			}
		}
		var n int
		n, err = q.inner.PostSend(batch)
		done += n
	}
	return done, err
}

func (q *queuePair) Connect(path verbs.Path) error {
	return q.log.simple(func() error { return q.inner.Connect(path) }, "ibv_modify_qp qp=%d state=RTR,RTS %s", q.number, describePath(path))
}

func (q *queuePair) Query() (verbs.QPAttributes, error) {
	at := q.log.clock()
	a, err := q.inner.Query()
	result := outcome(err, "state=%s %s", stateName(a.State), describeSizes(a.SendDepth, a.RecvDepth, a.MaxSGE, a.MaxInline))
	if a.Path != (verbs.Path{}) {
		result += " " + describePath(a.Path)
	}
	q.log.note(at, err, "ibv_query_qp qp=%d ->%s", q.number, result)
	return a, err
}

func (q *queuePair) Break() error {
	return q.log.simple(q.inner.Break, "ibv_modify_qp qp=%d state=ERR", q.number)
}

func (q *queuePair) Close() error {
	return q.log.simple(q.inner.Close, "ibv_destroy_qp qp=%d", q.number)
}
