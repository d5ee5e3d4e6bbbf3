package pattern

import (
	"encoding/binary"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// WriteFlush writes each message into the receiver's target area, and then sends a
// flush request. The receiver checks the range, makes it durable if there is a
// persist_path, and answers.
const WriteFlush Name = "write_flush"

type writeFlush struct{}

func (writeFlush) Traits() Traits {
	return Traits{Name: WriteFlush, Carrier: messenger.Connections, Proof: Replied, Takes: []string{"persist_path"}}
}

func (writeFlush) Check(w *Workload, _ Wiring) []Problem {
	if w.Sizes[0].Bytes == 0 {
		return []Problem{invalid("size", "write_flush needs at least 1 byte to write.")}
	}
	return nil
}

// Memory has a slot for each outstanding request.
func (writeFlush) Memory(w *Workload) Memory {
	return Memory{Target: w.Depth * w.Sizes.Largest(), Access: verbs.RemoteWrite}
}

func (writeFlush) Open(s *Side) (Exchange, error) {
	x := &flusher{Side: s, writer: s.link.(messenger.Writer)}
	if s.PersistPath == "" || s.In == nil {
		return x, nil
	}
	if s.Shared == nil {
		file, err := openFlushFile(s.PersistPath)
		if err != nil {
			return nil, err
		}
		s.Shared, s.Slow = file, true
	}
	x.file = s.Shared.(*flushFile)
	return x, nil
}

// flushRequest names a range of the target area: a big-endian offset and length.
type flushRequest [16]byte

func newFlushRequest(offset, length int) (r flushRequest) {
	binary.BigEndian.PutUint64(r[:], uint64(offset))
	binary.BigEndian.PutUint64(r[8:], uint64(length))
	return r
}

type flusher struct {
	*Side
	writer            messenger.Writer
	file              *flushFile // nil without a persist_path
	posting, arriving flushRequest
}

func (x *flusher) Submit(m messenger.Message, count int) {
	bulk := m
	bulk.Kind, m.Length = messenger.Bulk, len(flushRequest{})
	for range count {
		x.writer.Write(bulk, x.slot(m.Seq))
		x.sender.Send(m, 1)
		bulk.Seq++
		m.Seq++
	}
}

func (x *flusher) Payload(m *messenger.Message, offset, length int) ([]byte, verbs.SGE) {
	if m.Kind != messenger.Request {
		return x.Side.Payload(m, offset, length)
	}
	x.posting = newFlushRequest(x.slot(m.Seq), x.Out.Requests.Size(m.Seq))
	return x.posting[offset : offset+length], verbs.SGE{}
}

// Take takes part of a flush request. Once that is whole, the range that it names
// is checked and made durable.
func (x *flusher) Take(f *messenger.Fragment, due uint64) *messenger.Failure {
	if failure := x.checkEnvelope(f, due, len(x.arriving)); failure != nil {
		return failure
	}
	if copy(x.arriving[f.Offset:], f.Data); !f.Last() {
		return nil
	}
	offset, length := x.slot(f.Seq), x.In.Requests.Size(f.Seq)
	if x.arriving != newFlushRequest(offset, length) {
		return Corruptf(f, "asks to flush a range other than the %d bytes at %d that were written", length, offset)
	}
	target := x.writer.Target()
	data := target[offset : offset+length]
	if failure := x.checkBytes(f, x.In.Requests.start(f.Seq), 0, data); failure != nil || x.file == nil {
		return failure
	}
	if err := x.file.persist(data, int64(x.In.flow)*int64(len(target))+int64(offset)); err != nil {
		return messenger.Failf(msgr.CauseWorkRequestError, "flush %d could not be made durable: %v", f.Seq, err)
	}
	return nil
}
