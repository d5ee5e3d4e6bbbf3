package messenger

import (
	"encoding/binary"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// sentLog stands between a send queue and its queue pair, and keeps each request until its
// slot is used again. The memory that a request names is kept that long anyway.
type sentLog struct {
	verbs.QP
	conn    *conn
	entries []loggedRequest // by slot
	count   uint64          // of requests
	sends   uint64          // those of them that the peer sees arrive
	brand   brand           // 0 unless the peer has a shared receive queue
}

type loggedRequest struct {
	verbs.SendRequest
	sendsBefore uint64
}

func newSentLog(c *conn, qp verbs.QP, b brand) *sentLog {
	log := &sentLog{QP: qp, conn: c, entries: make([]loggedRequest, c.sends.depth), brand: b}
	pieces := make([]verbs.SGE, c.sends.depth*c.maxSGE)
	for i := range log.entries {
		log.entries[i].Gather = pieces[i*c.maxSGE:][:0:c.maxSGE]
	}
	return log
}

func (s *sentLog) at(n uint64) *loggedRequest { return &s.entries[s.conn.sends.slot(n)] }

func (s *sentLog) PostSend(requests []verbs.SendRequest) (int, error) {
	for i := range requests {
		r, entry := &requests[i], s.at(s.count)
		room := entry.Gather[:0]
		entry.SendRequest, entry.sendsBefore = *r, s.sends
		entry.Gather = room
		entry.Gather = append(entry.Gather, r.Gather...)
		if s.brand != 0 && r.Op == verbs.OpSendImm && len(r.Gather) > 0 {
			staging := &s.conn.staging
			s.brand.put(staging.bytes(s.conn.sends.slot(s.count)*staging.size, brandSize))
		}
		if s.count++; r.Op != verbs.OpWrite {
			s.sends++
		}
	}
	return s.QP.PostSend(requests)
}

// sendsBefore counts the sends among the first n requests. The n-th is in flight, or yet to come.
func (s *sentLog) sendsBefore(n uint64) uint64 {
	if n == s.count {
		return s.sends
	}
	return s.at(n).sendsBefore
}

// settle completes the requests that the peer has, although no acknowledgement came. A write
// is known to be there only once a later send is.
func (s *sentLog) settle(received uint64) *Failure {
	queue := &s.conn.sends
	n := queue.completed
	if acknowledged := s.sendsBefore(n); received < acknowledged || received > s.sends {
		return Failf(msgr.CauseCorruption, "the peer has received %d sends, when %d were acknowledged and %d posted", received, acknowledged, s.sends)
	}
	for s.sendsBefore(n) < received {
		n++
	}
	if n > queue.completed {
		s.conn.completed(&verbs.Completion{ID: queue.id(n - 1)})
	}
	return nil
}

// replay posts again whatever is still in flight, and returns how many requests that is.
func (s *sentLog) replay() int {
	queue := &s.conn.sends
	requests := queue.endpoint.batch.requests[:0]
	for n := queue.completed; n < s.count; n++ {
		if requests = append(requests, s.at(n).SendRequest); len(requests) == cap(requests) || n+1 == s.count {
			_, err := s.QP.PostSend(requests)
			queue.afterPost(err)
			requests = requests[:0]
		}
	}
	return queue.inFlight()
}

// A brand names a connection in the spare bits of a segment's first two bytes. Soft-RoCE
// never completes a shared receive that a queue pair was filling when it broke, and the
// brand is the only way to find that buffer again. It is taken off as the segment arrives.
type brand uint16

const (
	brandSize = 2
	brands    = 1<<11 - 1
	unbranded = 3<<8 | allFlags // the bits of the kind and the flags
)

func brandOf(id uint32) brand {
	n := brand(id%brands + 1)
	return n>>5<<10 | n&31<<3
}

func (b brand) put(header []byte) {
	binary.BigEndian.PutUint16(header, binary.BigEndian.Uint16(header)&unbranded|uint16(b))
}

func (b brand) isOn(header []byte) bool {
	return brand(binary.BigEndian.Uint16(header))&^unbranded == b
}
