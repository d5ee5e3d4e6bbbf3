package trace

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const (
	// capacity is how many records may wait for Drain.
	capacity = 1 << 16
	// dataCapacity leaves room for the calls that set up and tear down, which a
	// flood of posts would otherwise crowd out.
	dataCapacity = capacity - capacity/16
)

// Log holds the records that have not been drained. Any number of goroutines
// add to it without a lock, and one at a time drains it.
type Log struct {
	clock func() time.Duration
	slots []slot

	reserved  atomic.Uint64 // the position of the next record
	drained   atomic.Uint64 // the position of the oldest
	dropped   atomic.Uint64
	droppedAt atomic.Int64
}

type slot struct {
	// published is one more than the position of the call that starts here,
	// once all its records are written.
	published atomic.Uint64
	call      call
	item      item
}

// call is the first record of a call. Its items follow it.
type call struct {
	at     time.Duration
	verb   verb
	object uint32 // the number of its queue
	items  uint32
	asked  uint32
	result int64
	text   string // of a call outside the data path
	err    error
}

// item is a work request, a piece of a gather list, or a completion.
type item struct {
	id, addr        uint64
	compare, swap   uint64
	length, key, qp uint32
	imm             verbs.Immediate
	code, status    uint8
	signal, inline  bool
	hasImm, isPiece bool
}

// entry is room in the log for one call and its items.
type entry struct {
	log         *Log
	first, next uint64
}

// begin reserves room for a call and its items, or counts them all as dropped.
func (l *Log) begin(c call) (entry, bool) {
	need, limit := uint64(c.items)+1, uint64(dataCapacity)
	if c.verb == control {
		limit = capacity
	}
	for {
		oldest := l.drained.Load()
		first := l.reserved.Load()
		if first+need-oldest > limit {
			l.droppedAt.Store(int64(c.at))
			l.dropped.Add(need)
			return entry{}, false
		}
		if l.reserved.CompareAndSwap(first, first+need) {
			l.slot(first).call = c
			return entry{l, first, first + 1}, true
		}
	}
}

func (e *entry) add(i item) {
	e.log.slot(e.next).item = i
	e.next++
}

func (e *entry) publish() { e.log.slot(e.first).published.Store(e.first + 1) }

func (l *Log) slot(position uint64) *slot { return &l.slots[position%capacity] }

// record adds a call that has no items.
func (l *Log) record(c call) {
	if e, ok := l.begin(c); ok {
		e.publish()
	}
}

// note records a call outside the data path, which may allocate.
func (l *Log) note(at time.Duration, err error, format string, args ...any) {
	l.record(call{at: at, verb: control, text: fmt.Sprintf(format, args...), err: err})
}

// Drain appends the calls recorded so far to dst, as lines of text, and forgets
// them. Each line has the time in nanoseconds, the host, the call, its
// arguments and, after "->", its result. A post or a poll is followed by a line
// for each work request or completion.
func (l *Log) Drain(dst []byte, host string) []byte {
	for position, end := l.drained.Load(), l.reserved.Load(); position < end; {
		first := l.slot(position)
		if first.published.Load() != position+1 {
			break // still being written
		}
		dst = l.appendCall(dst, host, position)
		position += uint64(first.call.items) + 1
		l.drained.Store(position)
	}
	if l.dropped.Load() != 0 {
		dst = fmt.Appendf(dst, "%d %s dropped records=%d\n", l.droppedAt.Load(), host, l.dropped.Swap(0))
	}
	return dst
}
