// Queue pairs: making, connecting and destroying them.
#include "observer.h"

#undef ibv_query_port

struct qp *live_qps;

struct destination destination_of(const struct ibv_ah_attr *attributes) {
	struct destination to = {.lid = attributes->dlid};
	if (attributes->is_global) {
		memcpy(to.gid, &attributes->grh.dgid, sizeof to.gid);
		to.gid_index = attributes->grh.sgid_index;
	}
	return to;
}

static word cq_number(const struct ibv_cq *public) {
	const struct cq *cq = public ? find(public) : NULL;
	return cq ? cq->entry - ledger->cqs + 1 : 0;
}

void add_demand(const struct ibv_cq *public, int64_t slots) {
	struct cq *cq = public ? find(public) : NULL;
	word demand = cq ? ADD(cq->demand, slots) : 0;
	if (cq && demand > cq->entry->demand)
		cq->entry->demand = demand;
}

static void list(struct qp *qp) {
	lock(&objects_lock);
	qp->previous = NULL;
	if ((qp->next = live_qps))
		live_qps->previous = qp;
	live_qps = qp;
	unlock(&objects_lock);
}

// unlist needs objects_lock.
static void unlist(const struct qp *qp) {
	*(qp->previous ? &qp->previous->next : &live_qps) = qp->next;
	if (qp->next)
		qp->next->previous = qp->previous;
}

// grant_only tells a strict program that it got the slots that it asked for, as a NIC may.
static void grant_only(const struct qp *qp, struct ibv_qp_cap *granted) {
	if (qp && strict()) {
		granted->max_send_wr = qp->asked.max_send_wr;
		granted->max_recv_wr = qp->srq ? granted->max_recv_wr : qp->asked.max_recv_wr;
	}
}

static struct qp *watch_qp(struct ibv_qp *public, struct ibv_qp_cap asked, bool signals_all) {
	struct device *d = public ? find(public->context) : NULL;
	if (!ledger || !public)
		return NULL;
	if (!d || (public->qp_type != IBV_QPT_RC && public->qp_type != IBV_QPT_UC && public->qp_type != IBV_QPT_UD)) {
		note_gap(UNKNOWN_QUEUE);
		return NULL;
	}
	word taken = claim_entry(&ledger->qp_count, MAX_QPS, TOO_MANY_QUEUES);
	struct qp *qp = taken ? calloc(1, sizeof *qp) : NULL;
	if (!qp) {
		note_gap(taken ? OUT_OF_MEMORY : TOO_MANY_QUEUES);
		return NULL;
	}

	struct qp_entry *e = &ledger->qps[taken - 1];
	*qp = (struct qp){.entry = e, .device = d, .public = public, .asked = asked, .signals_all = signals_all, .own.entry = &e->receives};
	qp->srq = public->srq ? find(public->srq) : NULL;
	qp->receiver = qp->srq ? &qp->srq->receiver : &qp->own;
	e->number = public->qp_num;
	e->transport = public->qp_type;
	e->send_cq = cq_number(public->send_cq);
	e->recv_cq = cq_number(public->recv_cq);
	e->srq = qp->srq ? qp->srq->index : 0;
	e->send_depth = asked.max_send_wr;
	e->receives.asked = public->srq ? 0 : asked.max_recv_wr;
	PUBLISH(e->pid, getpid());
	if (qp->srq && __atomic_exchange_n(&qp->srq->feeds, e->recv_cq, __ATOMIC_RELAXED) != e->recv_cq)
		add_demand(public->recv_cq, qp->receiver->entry->asked);

	if (!remember((word) public, qp)) {
		free(qp);
		return NULL;
	}
	remember(qp_key(d, public->qp_num), qp);
	list(qp);
	start_breaker();
	return qp;
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted) {
	struct ibv_qp_cap asked = wanted->cap;
	struct ibv_qp *public = CREATE(CREATE_QP, REAL(ibv_create_qp, "IBVERBS_1.1")(pd, wanted));
	grant_only(watch_qp(public, asked, wanted->sq_sig_all), &wanted->cap);
	return public;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *wanted) {
	const struct device *d = find(context);
	struct ibv_qp_cap asked = wanted->cap;
	struct ibv_qp *public = CREATE(CREATE_QP, d->create_qp_ex(context, wanted));
	struct qp *qp = watch_qp(public, asked, wanted->sq_sig_all);
	grant_only(qp, &wanted->cap);
	if (qp && (qp->extended = wanted->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)) {
		hook_extended_posts(qp);
		if (wanted->send_ops_flags >= IBV_QP_EX_WITH_TSO) // kinds of request that it does not know
			note_gap(UNKNOWN_QUEUE);
	}
	return public;
}

void hook_qp_creation(struct verbs_context *extended, struct device *d) {
	d->create_qp_ex = extended->create_qp_ex;
	extended->create_qp_ex = create_qp_ex;
}

// note_address records where the queue pair is, so that its peer can be found.
static void note_address(const struct qp *qp, int gid_index) {
	static void *query_gid, *query_port;
	struct ibv_context *context = qp->public->context;
	union ibv_gid gid;
	struct ibv_port_attr port = {0};
	if (!((__typeof__(&ibv_query_gid))real_function(&query_gid, "ibv_query_gid", "IBVERBS_1.1"))(context, qp->port, gid_index, &gid))
		memcpy(qp->entry->gid, &gid, sizeof gid);
	if (!((__typeof__(&ibv_query_port))real_function(&query_port, "ibv_query_port", "IBVERBS_1.1"))(context, qp->port, (void *)&port))
		qp->entry->lid = port.lid;
}

// note_destination is for a datagram, each of which names its own peer.
void note_destination(const struct qp *qp, const struct ibv_ah *ah, uint32_t number) {
	const struct destination *to = find(ah);
	struct qp_entry *e = qp->entry;
	if (!to || (e->peer_number == number && e->peer_lid == to->lid && !memcmp(e->peer_gid, to->gid, sizeof to->gid)))
		return;
	if (e->peer_number)
		e->many_peers = true;
	else
		note_address(qp, to->gid_index);
	e->peer_number = number;
	e->peer_lid = to->lid;
	memcpy(e->peer_gid, to->gid, sizeof to->gid);
}

static void note_attributes(struct qp *qp, const struct ibv_qp_attr *a, int mask) {
	struct qp_entry *e = qp->entry;
	if (mask & IBV_QP_PORT)
		qp->port = a->port_num;
	if (mask & IBV_QP_AV) {
		struct destination to = destination_of(&a->ah_attr);
		e->peer_lid = to.lid;
		memcpy(e->peer_gid, to.gid, sizeof to.gid);
		e->service_level = a->ah_attr.sl;
		e->traffic_class = a->ah_attr.is_global ? a->ah_attr.grh.traffic_class : 0;
		note_address(qp, to.gid_index);
	}
#define NOTE(bit, field, value) e->field = mask & (bit) ? (word)(value) : e->field
	NOTE(IBV_QP_DEST_QPN, peer_number, a->dest_qp_num);
	NOTE(IBV_QP_PATH_MTU, mtu, 128 << (a->path_mtu & 7));
	NOTE(IBV_QP_TIMEOUT, ack_timeout, a->timeout);
	NOTE(IBV_QP_RETRY_CNT, retry, a->retry_cnt);
	NOTE(IBV_QP_RNR_RETRY, rnr_retry, a->rnr_retry);
	NOTE(IBV_QP_MIN_RNR_TIMER, rnr_delay, a->min_rnr_timer);
	NOTE(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic, a->max_rd_atomic);
	NOTE(IBV_QP_STATE, disconnected, a->qp_state == IBV_QPS_ERR && (e->disconnected || !has_failed(e)));
	NOTE(IBV_QP_STATE, state, a->qp_state);
	if (mask & IBV_QP_STATE && a->qp_state == IBV_QPS_RESET) {
		forget_sends(qp);
		forget_receives(&qp->own);
		e->resets += e->posted.requests || e->receives.posted;
		e->error = e->flushed = e->event = 0;
	}
}

EXPORT int ibv_modify_qp(struct ibv_qp *public, struct ibv_qp_attr *attributes, int mask) {
	struct qp *qp = find(public);
	if (!qp)
		return REAL(ibv_modify_qp, "IBVERBS_1.1")(public, attributes, mask);
	int error = must_fail(MODIFY_QP) ? (errno = EINVAL) : REAL(ibv_modify_qp, "IBVERBS_1.1")(public, attributes, mask);
	if (!error) {
		note_attributes(qp, attributes, mask);
		if (qp->extended) // a provider may change its functions with the state
			hook_extended_posts(qp);
	}
	return note_outcome(MODIFY_QP, CALLER, public->qp_num, error);
}

EXPORT int ibv_query_qp(struct ibv_qp *public, struct ibv_qp_attr *attributes, int mask, struct ibv_qp_init_attr *created) {
	int error = REAL(ibv_query_qp, "IBVERBS_1.1")(public, attributes, mask, created);
	const struct qp *qp = error ? NULL : find(public);
	grant_only(qp, &attributes->cap);
	grant_only(qp, &created->cap);
	return error;
}

// retire needs objects_lock. The record itself stays, since a poll in another thread may have just found it.
static void retire(struct qp *qp) {
	// Either key may belong to a newer queue pair by now.
	if (find(qp->public) == qp)
		forget((word)qp->public);
	if (find_key(qp_key(qp->device, qp->entry->number)) == qp)
		forget(qp_key(qp->device, qp->entry->number));
	qp->entry->destroyed = true;
}

EXPORT int ibv_destroy_qp(struct ibv_qp *public) {
	struct qp *qp = find(public);
	if (!qp)
		return REAL(ibv_destroy_qp, "IBVERBS_1.1")(public);
	lock(&objects_lock);
	unlist(qp);
	unlock(&objects_lock);

	const struct ibv_cq *send_cq = public->send_cq, *recv_cq = public->recv_cq;
	await_acknowledgements(DESTROY_QP, CALLER, (uint32_t)(qp->async_events - public->events_completed));
	int error = REAL(ibv_destroy_qp, "IBVERBS_1.1")(public);
	STORE(self()->inside, 0);
	if (error) {
		list(qp);
		return error;
	}
	lock(&objects_lock);
	retire(qp);
	unlock(&objects_lock);
	release_queues(qp);
	add_demand(send_cq, qp->sends ? -(int64_t)qp->asked.max_send_wr : 0);
	add_demand(recv_cq, qp->receives ? -(int64_t)qp->asked.max_recv_wr : 0);
	return 0;
}

void abandon_qps(const struct device *d) {
	lock(&objects_lock);
	for (struct qp *qp = live_qps; qp; qp = qp->next)
		if (qp->device == d) {
			unlist(qp);
			retire(qp);
		}
	unlock(&objects_lock);
}
