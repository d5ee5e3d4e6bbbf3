// What the verbs contract forbids, and Soft-RoCE lets pass.
#include "observer.h"

#include <sys/uio.h>

// hash_part reads through the kernel, since the program may have unmapped the memory.
static bool hash_part(word *hash, word address, word length) {
	word chunk[512];
	for (word done = 0; done < length; done += sizeof chunk) {
		size_t size = length - done < sizeof chunk ? length - done : sizeof chunk;
		struct iovec to = {chunk, size}, from = {(void *)(address + done), size};
		chunk[(size - 1) / sizeof(word)] = 0;
		if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != (ssize_t)size)
			return false;
		for (size_t i = 0; i <= (size - 1) / sizeof(word); i++) {
			*hash = (*hash ^ chunk[i]) * 0x9e3779b97f4a7c15;
			*hash ^= *hash >> 32;
		}
	}
	return true;
}

// hash_buffer covers the start and the end of a large buffer. It is 0 if that cannot be read.
word hash_buffer(const struct device *d, const struct buffer *b) {
	const word part = 32 << 10;
	lock(&objects_lock);
	const struct region *r = find_key(region_key(d, b->key));
	word start = r ? b->address - r->iova + r->start : 0;
	unlock(&objects_lock);
	if (!start)
		return 0; // the device will refuse the key, unless the region is not in ordinary memory

	int saved = errno;
	word hash = 1;
	bool read = b->length <= 2 * part ? hash_part(&hash, start, b->length) : hash_part(&hash, start, part) && hash_part(&hash, start + b->length - part, part);
	errno = saved;
	if (!read)
		note_gap(UNREADABLE_BUFFER);
	return read ? hash | 1 : 0;
}

// check_send_depth follows a post. A slot is free only once a completion for it has been polled.
void check_send_depth(const struct qp *qp, word in_flight) {
	const struct qp_entry *e = qp->entry;
	if (in_flight > e->send_depth) {
		bool none_will_complete = qp->before.signalled == LOAD(e->done.signalled) && qp->tally.requests - qp->before.requests <= e->send_depth;
		note_misuse(none_will_complete ? UNSIGNALLED : TOO_MANY_SENDS, qp->site, e->number, in_flight, e->send_depth);
	}
}

static word count_users(spinlock *guard, const struct queue *buffers, word key) {
	word users = 0;
	// Whoever holds the guard may be waiting for objects_lock. Passing it by can only miss a misuse.
	if (__atomic_test_and_set(guard, __ATOMIC_ACQUIRE))
		return 0;
	for (size_t i = 0; i < buffers->count; i++)
		users += AT(buffers, struct buffer, i)->key == key && AT(buffers, struct buffer, i)->length;
	unlock(guard);
	return users;
}

// is_working asks the device, since the kernel's connection manager may have moved the state.
static bool is_working(const struct qp *qp) {
	struct ibv_qp_attr held;
	struct ibv_qp_init_attr created;
	return !REAL(ibv_query_qp, "IBVERBS_1.1")(qp->public, &held, IBV_QP_STATE, &created) && (held.qp_state == IBV_QPS_RTR || held.qp_state == IBV_QPS_RTS);
}

void check_region_is_idle(const struct ibv_mr *mr, struct site site) {
	lock(&objects_lock);
	for (struct qp *qp = live_qps; qp; qp = qp->next) {
		if (qp->entry->pid != (word)getpid() || qp->public->context != mr->context)
			continue;
		word sends = count_users(&qp->pending, &qp->buffers, mr->lkey), receives = count_users(&qp->receiver->lock, &qp->receiver->buffers, mr->lkey);
		if ((sends || receives) && is_working(qp))
			note_misuse(sends ? SEND_REGION_FREED : RECEIVE_REGION_FREED, site, qp->entry->number, sends ? sends : receives, 0);
	}
	unlock(&objects_lock);
}

// poison fills the fields of a completion that a NIC need not set.
void poison(struct ibv_wc *wc) {
	if (wc->status != IBV_WC_SUCCESS) {
		struct ibv_wc defined = *wc;
		memset(wc, POISON, sizeof *wc);
		wc->wr_id = defined.wr_id;
		wc->status = defined.status;
		wc->qp_num = defined.qp_num;
		wc->vendor_err = defined.vendor_err;
		return;
	}
	if (wc->opcode == IBV_WC_SEND || wc->opcode == IBV_WC_RDMA_WRITE)
		memset(&wc->byte_len, POISON, sizeof wc->byte_len);
	if (!(wc->wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV)))
		memset(&wc->imm_data, POISON, sizeof wc->imm_data);
}
