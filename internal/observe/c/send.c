// The send queue. A request is counted before it is posted, since another thread may
// poll its completion at once, and the count is taken back if the device refuses it.
#include "observer.h"

enum effect { MESSAGE, WRITE, FETCH };

HOT void begin_post(struct qp *qp, struct site site) {
	lock(&qp->posting);
	qp->before = qp->tally;
	qp->site = site;
	qp->signals = false;
}

// is_flushing reports that no request will succeed again, so that none need be kept.
static inline bool is_flushing(const struct qp *qp) { return LOAD(qp->entry->flushed) && qp->entry->transport == IBV_QPT_RC; }

static __attribute__((noinline)) void queue_signal(struct qp *qp) {
	qp->signals = false;
	if (is_flushing(qp))
		return;
	word now = now_ns();
	lock(&qp->pending);
	struct signal *s = PUSH(&qp->signals_due, struct signal);
	if (s)
		*s = (struct signal){qp->tally, now};
	unlock(&qp->pending);
}

// end_request queues the latest request if it is signalled, now that its length is known.
HOT void end_request(struct qp *qp) {
	if (qp->signals)
		queue_signal(qp);
}

HOT void begin_request(struct qp *qp, enum effect effect, unsigned flags) {
	end_request(qp);
	qp->signals = qp->signals_all | !!(flags & IBV_SEND_SIGNALED);
	qp->inlines = flags & IBV_SEND_INLINE;
	qp->fetches = effect == FETCH;
	qp->tally.requests++;
	qp->tally.signalled += qp->signals;
	qp->tally.messages += effect == MESSAGE;
}

RARE static void keep_buffer(struct qp *qp, word address, word length, word key) {
	struct buffer b = {.request = qp->tally.requests, .address = address, .length = length, .key = key, .site = qp->site};
	b.hash = qp->fetches ? 0 : hash_buffer(qp->device, &b);
	lock(&qp->pending);
	struct buffer *place = PUSH(&qp->buffers, struct buffer);
	if (place)
		*place = b;
	unlock(&qp->pending);
}

HOT void add_piece(struct qp *qp, word address, word length, word key) {
	*(qp->fetches ? &qp->tally.bytes_fetched : &qp->tally.bytes_out) += length;
	if (strict() && !qp->inlines && length && !is_flushing(qp))
		keep_buffer(qp, address, length, key);
}

HOT void publish(struct qp *qp) {
	struct qp_entry *e = qp->entry;
	end_request(qp);
	if (!qp->sends) {
		qp->sends = true;
		add_demand(qp->public->send_cq, e->send_depth);
		e->first_ns = e->first_ns ? e->first_ns : now_ns();
	}
	e->posted = qp->tally;
	e->receives_at_last_send = LOAD(e->receives.completed);
}

// take_back forgets the requests after a tally.
RARE static void take_back(struct qp *qp, struct tally kept) {
	lock(&qp->pending);
	while (qp->signals_due.count && AT(&qp->signals_due, struct signal, qp->signals_due.count - 1)->upto.requests > kept.requests)
		qp->signals_due.count--;
	while (qp->buffers.count && AT(&qp->buffers, struct buffer, qp->buffers.count - 1)->request > kept.requests)
		qp->buffers.count--;
	unlock(&qp->pending);
	qp->entry->posted = qp->tally = kept;
}

HOT int end_post(struct qp *qp, int error) {
	struct site site = qp->site;
	word in_flight = qp->tally.requests - LOAD(qp->entry->done.requests);
	if (in_flight > qp->entry->deepest && !has_failed(qp->entry)) {
		qp->entry->deepest = in_flight;
		if (strict())
			check_send_depth(qp, in_flight);
	}
	unlock(&qp->posting);
	return note_outcome(POST_SEND, site, qp->entry->number, error);
}

// The classic interface.

static inline enum effect effect_of(enum ibv_wr_opcode opcode) {
	switch (opcode) {
	case IBV_WR_SEND:
	case IBV_WR_SEND_WITH_IMM:
	case IBV_WR_SEND_WITH_INV:
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return MESSAGE;
	case IBV_WR_RDMA_READ:
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return FETCH;
	default:
		return WRITE;
	}
}

// accepted is the tally with only the requests before the one that was refused.
RARE static struct tally accepted(const struct qp *qp, const struct ibv_send_wr *r, const struct ibv_send_wr *refused) {
	struct tally t = qp->before;
	for (; r && r != refused; r = r->next) {
		enum effect effect = effect_of(r->opcode);
		t.requests++;
		t.signalled += qp->signals_all || r->send_flags & IBV_SEND_SIGNALED;
		t.messages += effect == MESSAGE;
		for (int i = 0; i < r->num_sge; i++)
			*(effect == FETCH ? &t.bytes_fetched : &t.bytes_out) += r->sg_list[i].length;
	}
	return t;
}

int post_send(struct ibv_qp *public, struct ibv_send_wr *first, struct ibv_send_wr **refused) {
	struct qp *qp = find(public);
	if (!qp)
		return stranger(public->context)->post_send(public, first, refused);
	begin_post(qp, CALLER);
	for (const struct ibv_send_wr *r = first; r; r = r->next) {
		begin_request(qp, effect_of(r->opcode), r->send_flags);
		for (int i = 0; i < r->num_sge; i++)
			add_piece(qp, r->sg_list[i].addr, r->sg_list[i].length, r->sg_list[i].lkey);
		if (public->qp_type == IBV_QPT_UD)
			note_destination(qp, r->wr.ud.ah, r->wr.ud.remote_qpn);
	}
	publish(qp);

	struct ibv_send_wr *stopped = first;
	int error = must_fail(POST_SEND) ? ENOMEM : qp->device->real.post_send(public, first, &stopped);
	if (error) // rxe names no request if it took them all, and then failed to tell the kernel
		take_back(qp, accepted(qp, first, stopped ? stopped : first));
	if (refused && (error || stopped != first))
		*refused = stopped;
	return end_post(qp, error);
}

// The extended interface builds its requests call by call.

static void wr_start(struct ibv_qp_ex *public) {
	struct qp *qp = find(public);
	begin_post(qp, CALLER);
	qp->real.wr_start(public);
}

static void wr_abort(struct ibv_qp_ex *public) {
	struct qp *qp = find(public);
	qp->real.wr_abort(public);
	take_back(qp, qp->before);
	unlock(&qp->posting);
}

static int wr_complete(struct ibv_qp_ex *public) {
	struct qp *qp = find(public);
	int error = ENOMEM;
	publish(qp);
	if (must_fail(POST_SEND))
		qp->real.wr_abort(public);
	else
		error = qp->real.wr_complete(public);
	if (error)
		take_back(qp, qp->before);
	return end_post(qp, error);
}

#define QP struct ibv_qp_ex *public

// STEP defines a call that does something to the ledger, and is then passed on.
#define STEP(name, parameters, arguments, accounting) \
	static void name parameters { \
		struct qp *qp = find(public); \
		accounting; \
		qp->real.name arguments; \
	}

// Here only the call that gives the data makes a request inline.
#define REQUEST(name, effect, parameters, arguments) STEP(name, parameters, arguments, begin_request(qp, effect, public->wr_flags & ~IBV_SEND_INLINE))

REQUEST(wr_send, MESSAGE, (QP), (public))
REQUEST(wr_send_imm, MESSAGE, (QP, __be32 imm), (public, imm))
REQUEST(wr_send_inv, MESSAGE, (QP, uint32_t key), (public, key))
REQUEST(wr_rdma_write, WRITE, (QP, uint32_t key, uint64_t address), (public, key, address))
REQUEST(wr_rdma_write_imm, MESSAGE, (QP, uint32_t key, uint64_t address, __be32 imm), (public, key, address, imm))
REQUEST(wr_rdma_read, FETCH, (QP, uint32_t key, uint64_t address), (public, key, address))
REQUEST(wr_atomic_fetch_add, FETCH, (QP, uint32_t key, uint64_t address, uint64_t add), (public, key, address, add))
REQUEST(wr_atomic_cmp_swp, FETCH, (QP, uint32_t key, uint64_t address, uint64_t compare, uint64_t swap), (public, key, address, compare, swap))
REQUEST(wr_local_inv, WRITE, (QP, uint32_t key), (public, key))
REQUEST(wr_bind_mw, WRITE, (QP, struct ibv_mw *window, uint32_t key, const struct ibv_mw_bind_info *info), (public, window, key, info))

STEP(wr_set_ud_addr, (QP, struct ibv_ah *ah, uint32_t number, uint32_t qkey), (public, ah, number, qkey), note_destination(qp, ah, number))
STEP(wr_set_sge, (QP, uint32_t key, uint64_t address, uint32_t length), (public, key, address, length), add_piece(qp, address, length, key))
STEP(wr_set_inline_data, (QP, void *data, size_t length), (public, data, length), qp->tally.bytes_out += length)
STEP(wr_set_sge_list, (QP, size_t count, const struct ibv_sge *list), (public, count, list),
	for (size_t i = 0; i < count; i++) add_piece(qp, list[i].addr, list[i].length, list[i].lkey))
STEP(wr_set_inline_data_list, (QP, size_t count, const struct ibv_data_buf *list), (public, count, list),
	for (size_t i = 0; i < count; i++) qp->tally.bytes_out += list[i].length)

void hook_extended_posts(struct qp *qp) {
	struct ibv_qp_ex *public = (struct ibv_qp_ex *)qp->public;
	HOOK(qp, wr_start);
	HOOK(qp, wr_abort);
	HOOK(qp, wr_complete);
	HOOK(qp, wr_send);
	HOOK(qp, wr_send_imm);
	HOOK(qp, wr_send_inv);
	HOOK(qp, wr_rdma_write);
	HOOK(qp, wr_rdma_write_imm);
	HOOK(qp, wr_rdma_read);
	HOOK(qp, wr_atomic_fetch_add);
	HOOK(qp, wr_atomic_cmp_swp);
	HOOK(qp, wr_local_inv);
	HOOK(qp, wr_bind_mw);
	HOOK(qp, wr_set_ud_addr);
	HOOK(qp, wr_set_sge);
	HOOK(qp, wr_set_sge_list);
	HOOK(qp, wr_set_inline_data);
	HOOK(qp, wr_set_inline_data_list);
}

// Completions.

static inline void record_latency(struct thread_entry *t, word ns) {
	int shift = ns >> (BUCKET_BITS + 1) ? 63 - __builtin_clzll(ns) - BUCKET_BITS : 0;
	word bucket = ((word)shift << BUCKET_BITS) + (ns >> shift);
	t->latencies[bucket < BUCKETS ? bucket : BUCKETS - 1]++;
	if (ns > t->longest_latency_ns)
		t->longest_latency_ns = ns;
}

// check_buffers needs the pending lock. It lets go of the buffers that are done with.
static void check_buffers(struct qp *qp, word upto) {
	for (; qp->buffers.count && AT(&qp->buffers, struct buffer, 0)->request <= upto; queue_drop(&qp->buffers)) {
		const struct buffer *b = AT(&qp->buffers, struct buffer, 0);
		word hash = b->hash ? hash_buffer(qp->device, b) : 0;
		if (hash && hash != b->hash)
			note_misuse(BUFFER_CHANGED, b->site, qp->entry->number, b->request, b->length);
	}
}

// send_completed takes a successful completion. It is that of the oldest signalled
// request, and stands for all those before it.
void send_completed(struct qp *qp, struct thread_entry *t, word now) {
	lock(&qp->pending);
	if (qp->signals_due.count) {
		const struct signal *s = AT(&qp->signals_due, struct signal, 0);
		record_latency(t, now > s->posted_ns ? now - s->posted_ns : 0);
		qp->entry->done = s->upto;
		qp->entry->last_ns = now;
		check_buffers(qp, s->upto.requests);
		queue_drop(&qp->signals_due);
	}
	unlock(&qp->pending);
}

// forget_sends is for a queue pair that was reset, whose requests will never complete.
void forget_sends(struct qp *qp) {
	lock(&qp->posting);
	take_back(qp, qp->entry->done);
	unlock(&qp->posting);
}

void release_queues(struct qp *qp) {
	lock(&qp->pending);
	free(qp->signals_due.items);
	free(qp->buffers.items);
	qp->signals_due = qp->buffers = (struct queue){0};
	unlock(&qp->pending);
	lock(&qp->own.lock);
	free(qp->own.buffers.items);
	qp->own.buffers = (struct queue){0};
	unlock(&qp->own.lock);
}
