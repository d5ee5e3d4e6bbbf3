// A hash table that is read without a lock. A key stays in its slot when it is forgotten,
// so that a search goes on past it, until another key takes the slot or none lies beyond it.
#include "observer.h"

struct slot table[1 << TABLE_BITS];
spinlock objects_lock;

static word slots_used;

// remember reports false if the table is too full. The record may be NULL for want of memory.
bool remember(word key, void *record) {
	struct slot *spare = NULL, *slot;
	lock(&objects_lock);
	for (word at = home_of(key); (slot = &table[at])->key && slot->key != key; at = (at + 1) % (1 << TABLE_BITS))
		if (!spare && !slot->record)
			spare = slot;
	if (!slot->key && spare)
		slot = spare;
	bool fits = record && (slot->key || slots_used < (3 << TABLE_BITS) / 4);
	if (fits) {
		slots_used += !slot->key;
		PUBLISH(slot->key, key);
		PUBLISH(slot->record, record);
	} else {
		note_gap(record ? TOO_MANY_QUEUES : OUT_OF_MEMORY);
	}
	unlock(&objects_lock);
	return fits;
}

// forget needs objects_lock.
void forget(word key) {
	word at = home_of(key);
	for (; table[at].key; at = (at + 1) % (1 << TABLE_BITS))
		if (table[at].key == key)
			PUBLISH(table[at].record, NULL);
	// Without this, a program that registers a region for each message would fill the table.
	for (at = (at - 1) % (1 << TABLE_BITS); table[at].key && !table[at].record; at = (at - 1) % (1 << TABLE_BITS)) {
		PUBLISH(table[at].key, 0);
		slots_used--;
	}
}
