package network

import (
	"container/heap"
	"math/bits"
	"time"
)

// event is a part of whatever it wakes. It cannot be moved or cancelled.
type event struct {
	handler interface{ fire() }
	next    *event // due in the same nanosecond
	pending bool
}

// horizon is how far ahead the wheel reaches, in nanoseconds. Nearly every event is the
// end of a packet or of its flight, and falls within it.
const horizon = 1 << 13

// calendar orders events: a wheel with a slot for each nanosecond, and a heap for what lies
// beyond. Events that are due together fire in the order in which they were added.
type calendar struct {
	now      time.Duration
	slots    [horizon]struct{ first, last *event }
	occupied [horizon / 64]uint64
	near     int // events on the wheel
	far      distant
	added    uint64
}

// add does nothing if the event is pending.
func (c *calendar) add(e *event, at time.Duration) {
	if e.pending {
		return
	}
	e.pending, e.next = true, nil
	if at = max(at, c.now); at-c.now >= horizon {
		c.added++
		c.far = append(c.far, appointment{at, c.added, e})
		heap.Fix(&c.far, len(c.far)-1)
		return
	}
	i := uint(at) % horizon
	slot := &c.slots[i]
	if slot.first == nil {
		slot.first = e
		c.occupied[i/64] |= 1 << (i % 64)
	} else {
		slot.last.next = e
	}
	slot.last = e
	c.near++
}

// nextOnWheel needs an event there.
func (c *calendar) nextOnWheel() time.Duration {
	for at := c.now; ; at = (at | 63) + 1 {
		i := uint(at) % horizon
		if word := c.occupied[i/64] >> (i % 64); word != 0 {
			return at + time.Duration(bits.TrailingZeros64(word))
		}
	}
}

// take moves the clock to the next event and returns it, unless that lies after until.
func (c *calendar) take(until time.Duration) (e *event) {
	at, onWheel := until, false
	if c.near > 0 {
		next := c.nextOnWheel()
		at, onWheel = min(at, next), next <= until
	}
	switch {
	case len(c.far) > 0 && c.far[0].at <= at:
		at, e = c.far[0].at, c.far[0].event
		heap.Pop(&c.far)
	case onWheel:
		i := uint(at) % horizon
		e = c.slots[i].first
		if c.slots[i].first = e.next; e.next == nil {
			c.occupied[i/64] &^= 1 << (i % 64)
		}
		c.near--
	}
	if c.now = max(c.now, at); e != nil {
		e.pending = false
	}
	return e
}

type appointment struct {
	at    time.Duration
	order uint64
	event *event
}

// distant is a heap. No value passes through Push or Pop, since that would allocate.
type distant []appointment

func (d distant) Len() int      { return len(d) }
func (d distant) Swap(i, j int) { d[i], d[j] = d[j], d[i] }
func (d distant) Less(i, j int) bool {
	return d[i].at < d[j].at || d[i].at == d[j].at && d[i].order < d[j].order
}
func (d *distant) Push(a any) { *d = append(*d, a.(appointment)) }

func (d *distant) Pop() any {
	*d = (*d)[:len(*d)-1]
	return nil
}

// call is an event that runs a function.
type call func()

func (f call) fire() { f() }
