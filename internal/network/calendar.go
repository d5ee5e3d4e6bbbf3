package network

import (
	"container/heap"
	"math/bits"
	"time"
)

// event is a part of whatever it wakes. It cannot be moved or cancelled.
type event struct {
	handler interface{ fire() }
	pending bool
}

// horizon is how far ahead the wheel reaches, in nanoseconds. Nearly every event is the
// end of a packet or of its flight, and falls within it.
const horizon = 1 << 13

// calendar orders events: a wheel with a slot for each nanosecond, and a heap for what lies
// beyond. Events that are due together fire in the order in which they were added.
type calendar struct {
	now      time.Duration
	slots    [horizon][]*event
	occupied [horizon / 64]uint64
	taken    int // from the earliest slot
	spare    [][]*event
	fetched  int // keeps the reads of prefetch from being optimised away
	near     int // events on the wheel
	far      distant
	added    uint64
}

// add does nothing if the event is pending.
func (c *calendar) add(e *event, at time.Duration) {
	if e.pending {
		return
	}
	e.pending = true
	if at = max(at, c.now); at-c.now >= horizon {
		c.added++
		c.far = append(c.far, appointment{at, c.added, e})
		heap.Fix(&c.far, len(c.far)-1)
		return
	}
	i := uint(at) % horizon
	if last := len(c.spare) - 1; c.slots[i] == nil && last >= 0 {
		c.slots[i], c.spare = c.spare[last], c.spare[:last]
	}
	c.slots[i] = append(c.slots[i], e)
	c.occupied[i/64] |= 1 << (i % 64)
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
		e = c.takeFrom(uint(at) % horizon)
	}
	if c.now = max(c.now, at); e != nil {
		e.pending = false
	}
	return e
}

func (c *calendar) takeFrom(i uint) *event {
	slot := c.slots[i]
	if c.taken == 0 && len(slot) > 1 {
		c.fetched = prefetch(slot)
	}
	e := slot[c.taken]
	slot[c.taken] = nil
	c.near--
	if c.taken++; c.taken == len(slot) {
		c.taken, c.slots[i], c.spare = 0, nil, append(c.spare, slot[:0])
		c.occupied[i/64] &^= 1 << (i % 64)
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
