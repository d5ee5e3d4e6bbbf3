package agent

import (
	"encoding/binary"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
)

// flushRequest names a range of the target area: a big-endian offset and length.
type flushRequest [16]byte

func newFlushRequest(offset, length int) (r flushRequest) {
	binary.BigEndian.PutUint64(r[:], uint64(offset))
	binary.BigEndian.PutUint64(r[8:], uint64(length))
	return r
}

// takeFlush takes part of a flush request. Once it is whole, the range that it
// names is checked and made durable.
func (e *end) takeFlush(f *messenger.Fragment) *messenger.Failure {
	t, run := e.terminus, e.traffic
	if failure := e.checkEnvelope(f, uint64(t.delivered), len(t.flush)); failure != nil {
		return failure
	}
	if copy(t.flush[f.Offset:], f.Data); !f.Last() {
		return nil
	}
	offset, length := run.TargetOffset(f.Seq), t.requests.size(f.Seq)
	if t.flush != newFlushRequest(offset, length) {
		return corruptf(f, "asks to flush a range other than the %d bytes at %d that were written", length, offset)
	}
	data := e.writer.Target()[offset : offset+length]
	if failure := e.checkBytes(f, t.requests.start(f.Seq), 0, data); failure != nil || run.store == nil {
		return failure
	}
	if err := run.store.persist(data, int64(t.flow)*int64(run.TargetSize())+int64(offset)); err != nil {
		return messenger.Failf(msgr.CauseWorkRequestError, "flush %d could not be made durable: %v", f.Seq, err)
	}
	return nil
}
