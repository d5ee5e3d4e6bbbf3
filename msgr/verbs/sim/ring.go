package sim

// ring is a queue of fixed capacity. Its users check for room and for content. It
// takes memory for the most that it has held, since a large fabric's queues are mostly empty.
type ring[T any] struct {
	slots               []T
	head, len, capacity int
}

func newRing[T any](capacity int) ring[T] { return ring[T]{capacity: capacity} }

func (r *ring[T]) full() bool { return r.len == r.capacity }

// slot is the place in slots of the i-th element from the front.
func (r *ring[T]) slot(i int) int {
	if i += r.head; i >= len(r.slots) {
		i -= len(r.slots)
	}
	return i
}

func (r *ring[T]) at(i int) *T { return &r.slots[r.slot(i)] }

// reserve makes room for n more elements. Pointers to the others are then stale.
func (r *ring[T]) reserve(n int) {
	if r.len+n > len(r.slots) {
		r.grow(n)
	}
}

func (r *ring[T]) grow(n int) {
	grown := make([]T, min(r.capacity, max(r.len+n, 2*len(r.slots))))
	copy(grown[copy(grown, r.slots[r.head:]):], r.slots[:r.head])
	r.slots, r.head = grown, 0
}

// push adds an element at the back, for the caller to fill.
func (r *ring[T]) push() *T {
	r.reserve(1)
	r.len++
	return r.at(r.len - 1)
}

// pop removes the front element, which stays valid until the next push.
func (r *ring[T]) pop() *T {
	front := &r.slots[r.head]
	r.head, r.len = r.slot(1), r.len-1
	return front
}
