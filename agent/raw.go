package agent

import (
	"encoding/binary"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// rawEnd turns the messages of an end into bare verbs.
type rawEnd struct {
	*end
	poster  messenger.Poster
	op      verbs.Opcode
	landing int // its offset in the pattern's region
}

func (t *trafficRun) newRawEnd(e *end) *rawEnd {
	r := &rawEnd{end: e, poster: e.link.(messenger.Poster), landing: t.landings, op: verbs.OpSend}
	switch t.Pattern {
	case task.PatternRawWrite:
		r.op = verbs.OpWrite
	case task.PatternRawRead:
		r.op = verbs.OpRead
		copy(r.poster.Target(), t.pattern.bytes)
	case task.PatternRawAtomic:
		r.op = verbs.OpFetchAdd
	}
	if e.origin != nil {
		e.origin.burst = r.poster.Burst()
		t.landings += t.LandingSize()
	}
	return r
}

// place is where a message starts in the pattern, and the offset of its slot.
func (r *rawEnd) place(seq uint64) (start, slot int) {
	if !r.traffic.Verify {
		return 0, 0
	}
	return r.origin.requests.start(seq), r.traffic.TargetOffset(seq)
}

func (r *rawEnd) post(m messenger.Message, count int) {
	pattern := &r.traffic.pattern
	start, slot := r.place(m.Seq)
	v := messenger.Verb{Op: r.op, Offset: slot}
	if !r.op.Fetches() {
		_, v.Local = pattern.piece(start, m.Length)
	}
	switch {
	case r.op == verbs.OpWrite && r.traffic.Verify:
		write := m
		write.Kind = messenger.Bulk
		r.poster.Post(write, 1, v)
		v.Op = verbs.OpRead
	case r.op == verbs.OpRead:
		v.Offset = start
	case r.op == verbs.OpFetchAdd:
		v.Offset = 0
	}
	if v.Op.Fetches() {
		v.Local = pattern.region.SGE(r.landing+slot, m.Length)
	}
	r.poster.Post(m, count, v)
}

// check compares what a completed message fetched with what it should have.
func (r *rawEnd) check(m *messenger.Message) *messenger.Failure {
	if r.op == verbs.OpSend {
		return nil // its receiver checks it
	}
	start, slot := r.place(m.Seq)
	f := messenger.Fragment{Message: *m, Data: r.traffic.pattern.region.Bytes[r.landing+slot:][:m.Length]}
	if r.op != verbs.OpFetchAdd {
		return r.checkBytes(&f, start, 0, f.Data)
	}
	if held := binary.NativeEndian.Uint64(f.Data); held != m.Seq {
		return corruptf(&f, "fetched %d from a counter of the messages before it", held)
	}
	return nil
}
