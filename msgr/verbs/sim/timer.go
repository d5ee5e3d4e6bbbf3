package sim

import "time"

// Timer calls a function from [Fabric.Step] at a virtual time. Timers due at
// the same time fire in the order in which they were set.
type Timer struct {
	fabric *Fabric
	fire   func()
	place  int // in the agenda, counted from 1; 0 while the timer is not set
}

// NewTimer returns a timer that is not set.
func (f *Fabric) NewTimer(fire func()) *Timer {
	f.agenda.reserve()
	return &Timer{fabric: f, fire: fire}
}

// Set makes the timer fire once, at the given time or now if that has passed.
// It replaces any earlier setting.
func (t *Timer) Set(at time.Duration) { t.fabric.agenda.set(t, max(at, t.fabric.now)) }

// Stop cancels the timer if it is set.
func (t *Timer) Stop() {
	if t.pending() {
		t.fabric.agenda.remove(t)
	}
}

func (t *Timer) pending() bool { return t.place != 0 }

// fanOut keeps the agenda shallow: in a large fabric each level is a cache miss.
const fanOut = 4

// agenda is a heap of the timers that are set. It is the simulator's inner loop,
// so it keeps its keys in line and avoids container/heap's indirect calls.
type agenda struct {
	heap     []appointment
	settings uint64
	timers   int
}

type appointment struct {
	at    time.Duration
	order uint64
	timer *Timer
}

func (a appointment) before(b appointment) bool {
	return a.at < b.at || a.at == b.at && a.order < b.order
}

// reserve makes room for one more timer, so that setting it never allocates.
func (a *agenda) reserve() {
	if a.timers++; a.timers > cap(a.heap) {
		a.heap = append(make([]appointment, 0, 2*a.timers), a.heap...)
	}
}

func (a *agenda) set(t *Timer, at time.Duration) {
	if !t.pending() {
		a.heap = append(a.heap, appointment{})
		t.place = len(a.heap)
	}
	a.settings++
	a.settle(t.place-1, appointment{at, a.settings, t})
}

func (a *agenda) remove(t *Timer) {
	hole, end := t.place-1, len(a.heap)-1
	last := a.heap[end]
	a.heap[end].timer = nil // or it would keep what its function uses in memory
	a.heap, t.place = a.heap[:end], 0
	if hole < end {
		a.settle(hole, last)
	}
}

// settle moves a hole up or down to where entry belongs, and fills it.
func (a *agenda) settle(hole int, entry appointment) {
	heap := a.heap
	move := func(from int) {
		heap[hole] = heap[from]
		heap[hole].timer.place = hole + 1
		hole = from
	}
	for hole > 0 && entry.before(heap[(hole-1)/fanOut]) {
		move((hole - 1) / fanOut)
	}
	for first := fanOut*hole + 1; first < len(heap); first = fanOut*hole + 1 {
		earliest := first
		for child := first + 1; child < min(first+fanOut, len(heap)); child++ {
			if heap[child].before(heap[earliest]) {
				earliest = child
			}
		}
		if !heap[earliest].before(entry) {
			break
		}
		move(earliest)
	}
	heap[hole] = entry
	entry.timer.place = hole + 1
}
