// Devices, regions, address handles, CQs and SRQs: making and destroying them.
#include "observer.h"

void note_creation(enum call call, struct site site, const void *made) {
	int error = errno;
	note_modules();
	note_outcome(call, site, 0, made ? 0 : error ? error : EINVAL);
	errno = error;
}

// adopt returns the record, or frees it and returns NULL if there is no room for it.
static void *adopt(word key, void *record) {
	if (remember(key, record))
		return record;
	free(record);
	return NULL;
}

static void *take(word key) {
	lock(&objects_lock);
	void *record = find_key(key);
	forget(key);
	unlock(&objects_lock);
	return record;
}

// put_back settles a destroy. The record was taken first, since once the object is
// freed another thread may get its address.
static int put_back(word key, void *record, int error) {
	if (record && error)
		adopt(key, record);
	else
		free(record);
	return error;
}

// await_acknowledgements notes that a destroy is about to wait for events to be acknowledged.
void await_acknowledgements(enum call call, struct site site, word unacknowledged) {
	struct thread_entry *t = self();
	note_call(t, call, site, false);
	t->unacknowledged = unacknowledged;
	STORE(t->inside, call);
}

// Completion queues.

static struct cq *watch_cq(struct ibv_cq *public) {
	struct device *d = public ? find(public->context) : NULL;
	word taken = d ? claim_entry(&ledger->cq_count, MAX_CQS, TOO_MANY_QUEUES) : 0;
	struct cq *cq = taken ? adopt((word) public, calloc(1, sizeof *cq)) : NULL;
	if (cq) {
		*cq = (struct cq){.entry = &ledger->cqs[taken - 1], .device = d, .public = public};
		cq->entry->size = public->cqe;
		cq->entry->channel = (word) public->channel;
		PUBLISH(cq->entry->pid, getpid());
	}
	return cq;
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *cookie, struct ibv_comp_channel *channel, int vector) {
	struct ibv_cq *public = CREATE(CREATE_CQ, REAL(ibv_create_cq, "IBVERBS_1.1")(context, size, cookie, channel, vector));
	watch_cq(public);
	return public;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *wanted) {
	const struct device *d = find(context);
	word flags = wanted->wc_flags;
	wanted->wc_flags |= IBV_WC_EX_WITH_QP_NUM | IBV_WC_EX_WITH_BYTE_LEN;
	struct ibv_cq_ex *public = CREATE(CREATE_CQ, d->create_cq_ex(context, wanted));
	wanted->wc_flags = flags;
	struct cq *cq = watch_cq(ibv_cq_ex_to_cq(public));
	if (cq)
		hook_extended_polls(cq);
	return public;
}

EXPORT int ibv_resize_cq(struct ibv_cq *public, int size) {
	int error = REAL(ibv_resize_cq, "IBVERBS_1.1")(public, size);
	struct cq *cq = find(public);
	if (cq)
		cq->entry->size = public->cqe;
	return error;
}

EXPORT int ibv_destroy_cq(struct ibv_cq *public) {
	struct cq *cq = take((word) public);
	if (!cq)
		return REAL(ibv_destroy_cq, "IBVERBS_1.1")(public);
	peek_at_events(cq);
	await_acknowledgements(DESTROY_CQ, CALLER, (uint32_t)(cq->events - public->comp_events_completed + cq->async_events - public->async_events_completed));
	int error = REAL(ibv_destroy_cq, "IBVERBS_1.1")(public);
	STORE(self()->inside, 0);
	cq->entry->destroyed = !error;
	return put_back((word) public, cq, error);
}

// Shared receive queues.

static void watch_srq(struct ibv_srq *public, struct ibv_srq_attr *granted, uint32_t asked) {
	struct device *d = public ? find(public->context) : NULL;
	word taken = d ? claim_entry(&ledger->srq_count, MAX_SRQS, TOO_MANY_QUEUES) : 0;
	struct srq *srq = taken ? adopt((word) public, calloc(1, sizeof *srq)) : NULL;
	if (!srq)
		return;
	*srq = (struct srq){.receiver.entry = &ledger->srqs[taken - 1], .device = d, .index = taken};
	srq->receiver.entry->asked = asked;
	if (strict())
		granted->max_wr = asked;
}

EXPORT struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted) {
	uint32_t asked = wanted->attr.max_wr;
	struct ibv_srq *public = CREATE(CREATE_SRQ, REAL(ibv_create_srq, "IBVERBS_1.1")(pd, wanted));
	watch_srq(public, &wanted->attr, asked);
	return public;
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *wanted) {
	const struct device *d = find(context);
	uint32_t asked = wanted->attr.max_wr;
	struct ibv_srq *public = CREATE(CREATE_SRQ, d->create_srq_ex(context, wanted));
	if (!(wanted->comp_mask & IBV_SRQ_INIT_ATTR_TYPE) || wanted->srq_type == IBV_SRQT_BASIC)
		watch_srq(public, &wanted->attr, asked);
	return public;
}

EXPORT int ibv_modify_srq(struct ibv_srq *public, struct ibv_srq_attr *attributes, int mask) {
	uint32_t asked = attributes->max_wr;
	int error = REAL(ibv_modify_srq, "IBVERBS_1.1")(public, attributes, mask);
	struct srq *srq = !error && mask & IBV_SRQ_MAX_WR ? find(public) : NULL;
	if (srq) {
		srq->receiver.entry->asked = asked;
		if (strict())
			attributes->max_wr = asked;
	}
	return error;
}

EXPORT int ibv_destroy_srq(struct ibv_srq *public) {
	struct srq *srq = take((word) public);
	if (!srq)
		return REAL(ibv_destroy_srq, "IBVERBS_1.1")(public);
	await_acknowledgements(DESTROY_SRQ, CALLER, (uint32_t)(srq->async_events - public->events_completed));
	int error = REAL(ibv_destroy_srq, "IBVERBS_1.1")(public);
	STORE(self()->inside, 0);
	if (!error)
		free(srq->receiver.buffers.items);
	return put_back((word) public, srq, error);
}

// Devices.

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device) {
	static word opened;
	map_ledger();
	struct ibv_context *context = CREATE(OPEN_DEVICE, REAL(ibv_open_device, "IBVERBS_1.1")(device));
	struct device *d = ledger && context ? adopt((word)context, calloc(1, sizeof *d)) : NULL;
	if (!d)
		return context;
	d->number = ADD(opened, 1);
	d->real = context->ops;
	context->ops.post_send = post_send;
	context->ops.post_recv = post_recv;
	context->ops.post_srq_recv = post_srq_recv;
	context->ops.poll_cq = poll_cq;
	context->ops.req_notify_cq = req_notify_cq;

	struct verbs_context *extended;
	if ((extended = verbs_get_ctx_op(context, create_qp_ex)))
		hook_qp_creation(extended, d);
	if ((extended = verbs_get_ctx_op(context, create_cq_ex))) {
		d->create_cq_ex = extended->create_cq_ex;
		extended->create_cq_ex = create_cq_ex;
	}
	if ((extended = verbs_get_ctx_op(context, create_srq_ex))) {
		d->create_srq_ex = extended->create_srq_ex;
		extended->create_srq_ex = create_srq_ex;
	}
	return context;
}

// Closing a device ends whatever the program did not destroy, and their addresses may come again.
EXPORT int ibv_close_device(struct ibv_context *context) {
	struct device *d = take((word)context);
	if (d)
		abandon_qps(d);
	return put_back((word)context, d, REAL(ibv_close_device, "IBVERBS_1.1")(context));
}

EXPORT int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
	int error = REAL(ibv_get_async_event, "IBVERBS_1.1")(context, event);
	if (error)
		return error;
	lock(&objects_lock);
	struct cq *cq;
	struct qp *qp;
	struct srq *srq;
	switch (event->event_type) {
	case IBV_EVENT_CQ_ERR:
		if ((cq = find(event->element.cq))) {
			cq->async_events++;
			cq->entry->overran = true;
		}
		break;
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
		if ((qp = find(event->element.qp)))
			qp->entry->event = event->event_type + 1;
		// fall through
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		if ((qp = find(event->element.qp)))
			qp->async_events++;
		break;
	case IBV_EVENT_SRQ_ERR:
	case IBV_EVENT_SRQ_LIMIT_REACHED:
		if ((srq = find(event->element.srq)))
			srq->async_events++;
		break;
	default:
		break;
	}
	unlock(&objects_lock);
	return 0;
}

// These two are replaced only so that they can be made to fail.

EXPORT struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) { return CREATE(ALLOC_PD, REAL(ibv_alloc_pd, "IBVERBS_1.1")(context)); }

EXPORT struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
	return CREATE(CREATE_COMP_CHANNEL, REAL(ibv_create_comp_channel, "IBVERBS_1.0")(context));
}

// Address handles, which say where a datagram goes.

EXPORT struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attributes) {
	struct ibv_ah *public = CREATE(CREATE_AH, REAL(ibv_create_ah, "IBVERBS_1.1")(pd, attributes));
	struct destination *to = ledger && public ? adopt((word) public, calloc(1, sizeof *to)) : NULL;
	if (to)
		*to = destination_of(attributes);
	return public;
}

EXPORT int ibv_destroy_ah(struct ibv_ah *public) {
	struct destination *to = take((word) public);
	return put_back((word) public, to, REAL(ibv_destroy_ah, "IBVERBS_1.1")(public));
}

// Regions. libibverbs calls one of these from another, and only the outer call counts.

static __thread bool registering __attribute__((tls_model("initial-exec")));

static struct ibv_mr *watch_region(struct ibv_mr *mr, word iova) {
	registering = false;
	const struct device *d = mr && ledger && strict() ? find(mr->context) : NULL;
	struct region *r = d ? adopt(region_key(d, mr->lkey), malloc(sizeof *r)) : NULL;
	if (r)
		*r = (struct region){(word)mr->addr, iova};
	return mr;
}

#define REGISTER(real_call, iova) (registering ? real_call : (registering = true, watch_region(CREATE(REG_MR, real_call), iova)))

EXPORT struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) {
	return REGISTER(REAL(ibv_reg_mr, "IBVERBS_1.1")(pd, start, length, access), (word)start);
}

EXPORT struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, int access) {
	return REGISTER(REAL(ibv_reg_mr_iova, "IBVERBS_1.7")(pd, start, length, iova, access), iova);
}

EXPORT struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, unsigned access) {
	return REGISTER(REAL(ibv_reg_mr_iova2, "IBVERBS_1.8")(pd, start, length, iova, access), iova);
}

EXPORT int ibv_dereg_mr(struct ibv_mr *mr) {
	const struct device *d = find(mr->context);
	if (!d || !strict())
		return REAL(ibv_dereg_mr, "IBVERBS_1.1")(mr);
	note_call(self(), DEREG_MR, CALLER, false);
	check_region_is_idle(mr, CALLER);
	word key = region_key(d, mr->lkey);
	struct region *r = take(key);
	return put_back(key, r, REAL(ibv_dereg_mr, "IBVERBS_1.1")(mr));
}
