// Package fifo is a queue that allocates only when it outgrows its largest size.
package fifo

// Queue is a first-in, first-out queue. The zero value is empty.
type Queue[T any] struct {
	items      []T // its length is a power of two
	head, size int
}

// Len is the number of items.
func (q *Queue[T]) Len() int { return q.size }

// At is the i-th oldest item. The pointer is good until the next Push.
func (q *Queue[T]) At(i int) *T { return &q.items[(q.head+i)&(len(q.items)-1)] }

// Push adds an item at the back.
func (q *Queue[T]) Push(item T) { *q.Extend() = item }

// Extend adds an item for the caller to fill in, which saves copying a large one.
// It holds whatever was there before.
func (q *Queue[T]) Extend() *T {
	if q.size == len(q.items) {
		q.grow()
	}
	q.size++
	return q.At(q.size - 1)
}

func (q *Queue[T]) grow() {
	grown := make([]T, max(1, 2*q.size))
	for i := range q.size {
		grown[i] = *q.At(i)
	}
	q.items, q.head = grown, 0
}

// Pop removes the oldest item.
func (q *Queue[T]) Pop() T {
	item := *q.At(0)
	q.Drop()
	return item
}

// Drop is Pop without the copy.
func (q *Queue[T]) Drop() {
	q.head++
	q.size--
}
