// The observer is preloaded into a program, and keeps a ledger of its verbs calls.
//
// It exports the verbs that create and destroy things (objects.c, qp.c). Posting and polling
// go through function pointers in those things, which it replaces (send.c, receive.c,
// poll.c). link.c finds the real functions, and catches programs that look them up.
// strict.c holds a program to the contract, and disturb.c obeys the agent's orders.
//
// It never polls a CQ or reads an event by itself. If it cannot keep track of something,
// it notes the gap and lets the call through.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/verbs.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "ledger.h"

#undef ibv_reg_mr
#undef ibv_reg_mr_iova

#define EXPORT __attribute__((visibility("default")))
// These keep the path of an unsignalled post short and straight.
#define HOT static inline __attribute__((always_inline))
#define RARE __attribute__((cold, noinline))
#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELAXED)
#define PUBLISH(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_add_fetch(&(place), (value), __ATOMIC_RELAXED)

// A lock is held briefly. A mutex would cost twice as much on the way out.
typedef bool spinlock;

static inline void lock(spinlock *held) {
	while (__builtin_expect(__atomic_test_and_set(held, __ATOMIC_ACQUIRE), false))
		sched_yield();
}

static inline void unlock(spinlock *held) { __atomic_clear(held, __ATOMIC_RELEASE); }

static inline word now_ns(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000ull + t.tv_nsec;
}

// CALLER is the site that called the function which uses it. It follows the caller's
// frame pointer only if that points just above this frame, where the stack is sure to be.
#define CALLER site_of(__builtin_frame_address(0), __builtin_dwarf_cfa())

static inline struct site site_of(const word *frame, const void *frame_top) {
	word above = frame[0] - (word)frame_top;
	return (struct site){frame[1], above <= 256 && above % 8 == 0 ? ((const word *)frame[0])[1] : 0};
}

// queue.c: a queue of equal items that grows.

struct queue {
	char *items;
	size_t first, count, capacity;
};

void *queue_push(struct queue *q, size_t size);

static inline void *queue_at(const struct queue *q, size_t size, size_t i) { return q->items + ((q->first + i) & (q->capacity - 1)) * size; }

static inline void queue_drop(struct queue *q) {
	q->first++;
	q->count--;
}

#define PUSH(q, type) ((type *)queue_push(q, sizeof(type)))
#define AT(q, type, i) ((type *)queue_at(q, sizeof(type), i))

// The private records of the program's objects.

struct device {
	struct ibv_context_ops real;
	struct ibv_qp *(*create_qp_ex)(struct ibv_context *, struct ibv_qp_init_attr_ex *);
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *, struct ibv_cq_init_attr_ex *);
	struct ibv_srq *(*create_srq_ex)(struct ibv_context *, struct ibv_srq_init_attr_ex *);
	word number;
};

struct cq {
	struct cq_entry *entry;
	struct device *device;
	struct ibv_cq *public;
	struct ibv_cq_ex real; // its functions, if it is extended
	struct ibv_wc current; // likewise, the completion that is being read
	word events, async_events;
	word demand;
	word run;     // completions since a poll came back short
	word empties; // polls in a row
	word peeks, peeked_ns;
	bool suspect; // it may have overrun since the last peek
};

// A buffer is a piece of memory that the device may still use. Only strict keeps them.
struct buffer {
	word request; // its number on a send queue, or its ID on a receive queue
	word address, length, key, hash;
	struct site site;
};

struct receiver {
	struct receives *entry;
	spinlock lock;
	struct queue buffers;
};

struct srq {
	struct receiver receiver;
	struct device *device;
	word index, async_events;
	word feeds; // the CQ whose demand it was last added to
};

// A signal is a request that will have a completion.
struct signal {
	struct tally upto;
	word posted_ns;
};

struct qp {
	struct qp_entry *entry;
	struct device *device;
	struct ibv_qp *public;
	struct qp *next, *previous;
	struct receiver own, *receiver;
	struct srq *srq;
	struct ibv_qp_cap asked;
	bool signals_all, extended, broken;
	bool sends, receives; // it has done so, and its slots count toward its CQs' demand
	uint8_t port;
	word async_events;
	struct ibv_qp_ex real; // its functions, if it is extended

	spinlock posting; // guards the rest of this paragraph, from the start of a post to its end
	struct tally tally, before;
	struct site site;
	bool fetches, inlines, signals; // of the latest request

	spinlock pending; // guards the two queues
	struct queue signals_due, buffers;
};

// ledger.c

extern struct ledger *ledger; // NULL if no agent watches
extern __thread struct thread_entry *this_thread __attribute__((tls_model("initial-exec")));
void map_ledger(void);
RARE struct thread_entry *add_thread(void);
word claim_entry(word *count, word limit, enum gap gap);
RARE void note_gap(enum gap gap);
void note_modules(void);
void note_misuse(enum misuse what, struct site site, word qp_number, word value, word limit);
RARE void note_refusal(enum call call, struct site site, word qp_number, int error);

static inline struct thread_entry *self(void) { return this_thread ? this_thread : add_thread(); }
static inline bool strict(void) { return ledger->orders.strict; }

// misses_completions reports whether requests may seem to stay in flight for ever.
static inline bool misses_completions(void) { return LOAD(ledger->gaps) & (TOO_MANY_QUEUES | UNKNOWN_QUEUE | DIRECT_ACCESS | OUT_OF_MEMORY); }

// note_call adds to the thread's last calls. A loop of one call takes one place.
HOT void note_call(struct thread_entry *t, enum call call, struct site site, bool failed_or_empty) {
	struct last_call *last = &t->last[(t->calls - 1) % LAST_CALLS];
	if (last->site.at == site.at && last->site.outer == site.outer && last->call == call && last->failed_or_empty == failed_or_empty) {
		last->repeats++;
		return;
	}
	t->last[t->calls++ % LAST_CALLS] = (struct last_call){call, failed_or_empty, 1, site};
}

// note_outcome is note_call for a call that returns an error number. A refusal is
// forgotten once the same call works, since the program has then got round it.
HOT int note_outcome(enum call call, struct site site, word qp_number, int error) {
	note_call(self(), call, site, error);
	if (error)
		note_refusal(call, site, qp_number, error);
	else if (LOAD(ledger->refusal.what) == call)
		STORE(ledger->refusal.what, 0);
	return error;
}

// table.c: from the program's pointers, and from numbers, to the records.

enum { TABLE_BITS = 19 };

extern struct slot {
	word key;
	void *record;
} table[1 << TABLE_BITS];
extern spinlock objects_lock; // guards changes to the table, and the list of queue pairs

static inline word home_of(word key) { return key * 0x9e3779b97f4a7c15 >> (64 - TABLE_BITS); }

static inline void *find_key(word key) {
	for (word at = home_of(key);; at = (at + 1) % (1 << TABLE_BITS)) {
		word found = __atomic_load_n(&table[at].key, __ATOMIC_ACQUIRE);
		if (__builtin_expect(found == key, true)) {
			void *record = __atomic_load_n(&table[at].record, __ATOMIC_ACQUIRE);
			return LOAD(table[at].key) == key ? record : NULL; // another may have taken a forgotten key's slot
		}
		if (!found)
			return NULL;
	}
}

static inline void *find(const void *public) { return find_key((word) public); }

// These keys are odd, and so are no pointer.
static inline word qp_key(const struct device *d, uint32_t number) { return d->number << 40 | (word)number << 8 | 1; }
static inline word region_key(const struct device *d, uint32_t lkey) { return d->number << 40 | (word)lkey << 8 | 3; }

bool remember(word key, void *record);
void forget(word key);

// link.c

void *real_function(void **cache, const char *name, const char *version);

#define REAL(name, version) ({ static void *cache; (__typeof__(&name))real_function(&cache, #name, version); })

// objects.c, qp.c

extern struct qp *live_qps;
struct destination {
	word lid, gid[2], gid_index;
};
struct region {
	word start, iova;
};
struct destination destination_of(const struct ibv_ah_attr *attributes);
void note_destination(const struct qp *qp, const struct ibv_ah *ah, uint32_t number);
void note_creation(enum call call, struct site site, const void *made);
RARE void add_demand(const struct ibv_cq *public, int64_t slots);
void abandon_qps(const struct device *d);
void hook_qp_creation(struct verbs_context *extended, struct device *d);
void await_acknowledgements(enum call call, struct site site, word unacknowledged);

// CREATE makes an object by the real call, unless the agent wants that to fail.
#define CREATE(call, real_call) ({ \
	__typeof__(real_call) made = NULL; \
	if (ledger && must_fail(call)) \
		errno = ENOMEM; \
	else \
		made = real_call; \
	if (ledger) \
		note_creation(call, CALLER, made); \
	made; \
})

// HOOK puts this library's function in the place of a provider's, which the record keeps.
#define HOOK(record, name) \
	if (public->name && public->name != name) { \
		record->real.name = public->name; \
		public->name = name; \
	}

// stranger gives the real functions for a queue that the library did not see made, or had no room for.
static inline const struct ibv_context_ops *stranger(const struct ibv_context *context) {
	if (!(LOAD(ledger->gaps) & TOO_MANY_QUEUES))
		note_gap(UNKNOWN_QUEUE);
	return &((const struct device *)find(context))->real;
}

static inline bool has_failed(const struct qp_entry *e) { return e->error || e->flushed || e->state == IBV_QPS_ERR; }

// send.c

int post_send(struct ibv_qp *public, struct ibv_send_wr *first, struct ibv_send_wr **refused);
void hook_extended_posts(struct qp *qp);
void send_completed(struct qp *qp, struct thread_entry *t, word now);
void forget_sends(struct qp *qp);
void release_queues(struct qp *qp);

// receive.c

int post_recv(struct ibv_qp *public, struct ibv_recv_wr *first, struct ibv_recv_wr **refused);
int post_srq_recv(struct ibv_srq *public, struct ibv_recv_wr *first, struct ibv_recv_wr **refused);
void receive_completed(struct qp *qp, word id, word bytes, word now);
void receive_failed(struct qp *qp, word id);
void forget_receives(struct receiver *r);

// poll.c

int poll_cq(struct ibv_cq *public, int room, struct ibv_wc *out);
int req_notify_cq(struct ibv_cq *public, int solicited_only);
void hook_extended_polls(struct cq *cq);
void peek_at_events(struct cq *cq);

// strict.c

word hash_buffer(const struct device *d, const struct buffer *b);
RARE void check_send_depth(const struct qp *qp, word in_flight);
void check_region_is_idle(const struct ibv_mr *mr, struct site site);
void poison(struct ibv_wc *wc);

enum { POISON = 0xa5 };

// disturb.c

RARE bool counts_down(enum call call);
bool chance(enum window window);
void widen(enum window window);
void hold_completions(void);
void start_breaker(void);

// must_fail reports whether the agent wants this call to fail.
static inline bool must_fail(enum call call) { return LOAD(ledger->orders.fail_at[call]) && counts_down(call); }
