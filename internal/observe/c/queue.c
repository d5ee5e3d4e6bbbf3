#include "observer.h"

// queue_push returns the place for a new last item, or NULL if there is no memory.
// A queue that nothing may ever empty does not grow.
void *queue_push(struct queue *q, size_t size) {
	if (q->count == q->capacity) {
		if (q->capacity && misses_completions())
			return NULL;
		size_t capacity = q->capacity ? 2 * q->capacity : 16;
		char *items = malloc(capacity * size);
		if (!items) {
			note_gap(OUT_OF_MEMORY);
			return NULL;
		}
		for (size_t i = 0; i < q->count; i++)
			memcpy(items + i * size, queue_at(q, size, i), size);
		free(q->items);
		*q = (struct queue){items, 0, q->count, capacity};
	}
	return queue_at(q, size, q->count++);
}
