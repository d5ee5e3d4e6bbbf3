// Regions and queues, with what each driver refuses and what it does not report.
#include "standin.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#undef ibv_reg_mr

static int dispose(void *object) {
	free(object);
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) { return COPY(struct ibv_pd, .context = context); }
int ibv_dealloc_pd(struct ibv_pd *pd) { return dispose(pd); }

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *start, size_t length, uint64_t iova, unsigned access) {
	bool relaxed = access & IBV_ACCESS_RELAXED_ORDERING;
	if (iova != (uintptr_t)start || (relaxed && trait(device_of(pd->context), "refuses_relaxed_ordering")))
		return FAIL(EINVAL);
	lock();
	uint32_t key = ++fabric->region_count;
	if (key < MAX_OBJECTS)
		fabric->regions[key] = (struct region){getpid(), iova, length, access};
	note("region %s\n", relaxed ? "relaxed" : "strict");
	unlock();
	return key < MAX_OBJECTS ? COPY(struct ibv_mr, .context = pd->context, .lkey = key, .rkey = key) : FAIL(ENOMEM);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *start, size_t length, int access) {
	return ibv_reg_mr_iova2(pd, start, length, (uintptr_t)start, access);
}

int ibv_dereg_mr(struct ibv_mr *mr) {
	lock();
	fabric->regions[mr->lkey] = (struct region){0};
	unlock();
	return dispose(mr);
}

// A channel is a FIFO, so that another process can raise its event.
struct own_channel {
	struct ibv_comp_channel public;
	struct ibv_cq *cq;
	char path[TEXT];
};

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
	static _Atomic int made;
	char name[TEXT];
	snprintf(name, sizeof name, "channel-%d-%d", getpid(), made++);
	struct own_channel *channel = COPY(struct own_channel, .public.context = context);
	own_path(channel->path, name);
	if (mkfifo(channel->path, 0600) || (channel->public.fd = open(channel->path, O_RDWR | O_CLOEXEC)) < 0) {
		free(channel);
		return NULL;
	}
	return &channel->public;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
	unlink(((struct own_channel *)channel)->path);
	close(channel->fd);
	return dispose(channel);
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cookie) {
	char event;
	*cq = ((struct own_channel *)channel)->cq;
	return read(channel->fd, &event, 1) == 1 ? 0 : -1;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned events) {}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int depth, void *cookie, struct ibv_comp_channel *channel, int vector) {
	if (depth > trait(device_of(context), "max_cqe"))
		return FAIL(EINVAL);
	struct own_channel *events = (struct own_channel *)channel;
	lock();
	offset shared = allocate(sizeof(struct completions));
	make_ring(&AT(struct completions, shared)->ring, depth, sizeof(struct ibv_wc));
	memcpy(AT(struct completions, shared)->channel, events->path, TEXT);
	unlock();
	return events->cq = &COPY(struct own_cq, .public.context = context, .shared = shared)->public;
}

int ibv_destroy_cq(struct ibv_cq *cq) { return dispose(cq); }

static offset make_receives(size_t depth) {
	offset ring = allocate(sizeof(struct ring));
	make_ring(AT(struct ring, ring), depth, sizeof(struct receive));
	return ring;
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *wanted) {
	long most = trait(device_of(pd->context), "max_srq_wr");
	if (wanted->attr.max_wr > most)
		return FAIL(most ? EINVAL : EOPNOTSUPP);
	lock();
	offset shared = make_receives(wanted->attr.max_wr);
	unlock();
	return &COPY(struct own_srq, .public.context = pd->context, .shared = shared)->public;
}

int ibv_destroy_srq(struct ibv_srq *srq) { return dispose(srq); }

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *address) {
	return &COPY(struct own_ah, .public.context = pd->context, .destination = resolve(device_of(pd->context), address))->public;
}

int ibv_destroy_ah(struct ibv_ah *ah) { return dispose(ah); }

// send_slots is what a send queue costs of max_qp_wr. A driver with an overhead counts blocks of 64 bytes.
static long send_slots(int device, const struct ibv_qp_init_attr *wanted) {
	long overhead = trait(device, wanted->qp_type == IBV_QPT_UD ? "datagram_overhead" : "overhead");
	if (!overhead)
		return wanted->cap.max_send_wr;
	long gathered = wanted->cap.max_send_sge * sizeof(struct ibv_sge), inlined = roundup(4 + wanted->cap.max_inline_data, 16);
	return wanted->cap.max_send_wr * howmany(overhead + MAX(gathered, inlined), 64);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted) {
	int device = device_of(pd->context);
	const struct ibv_qp_cap *cap = &wanted->cap;
	if (wanted->qp_type == IBV_QPT_UC && trait(device, "no_uc"))
		return FAIL(EOPNOTSUPP);
	if (MAX(send_slots(device, wanted), cap->max_recv_wr) > trait(device, "max_qp_wr") || cap->max_send_sge > trait(device, "max_sge") ||
		cap->max_inline_data > trait(device, "max_inline") || (trait(device, "no_empty_queue") && !(cap->max_send_wr && cap->max_recv_wr)))
		return FAIL(EINVAL);
	lock();
	uint32_t number = ++fabric->pair_count;
	if (number < MAX_OBJECTS) {
		fabric->pairs[number] = allocate(sizeof(struct pair));
		struct pair *pair = pair_numbered(number);
		*pair = (struct pair){
			.owner = getpid(), .device = device, .number = number, .type = wanted->qp_type, .held.cap = *cap, .shares_receives = wanted->srq,
			.send_cq = ((struct own_cq *)wanted->send_cq)->shared, .recv_cq = ((struct own_cq *)wanted->recv_cq)->shared,
			.receives = wanted->srq ? ((struct own_srq *)wanted->srq)->shared : make_receives(cap->max_recv_wr),
		};
		make_ring(&pair->sends, cap->max_send_wr, sizeof(struct request));
	}
	unlock();
	return number < MAX_OBJECTS ? COPY(struct ibv_qp, .context = pd->context, .qp_num = number) : FAIL(ENOMEM);
}

int ibv_destroy_qp(struct ibv_qp *qp) {
	lock();
	fabric->pairs[qp->qp_num] = 0;
	unlock();
	return dispose(qp);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *wanted, int mask) {
	struct pair *pair = pair_numbered(qp->qp_num);
	int device = pair->device;
	if (mask & IBV_QP_ACCESS_FLAGS && wanted->qp_access_flags & IBV_ACCESS_REMOTE_ATOMIC && trait(device, "no_atomics") && trait(device, "checks_atomics"))
		return EOPNOTSUPP;
	if (mask & IBV_QP_MAX_QP_RD_ATOMIC && wanted->max_rd_atomic > trait(device, "max_rd_atom"))
		return EINVAL;
	lock();
#define SET(bit, field) pair->held.field = mask & (bit) ? wanted->field : pair->held.field
	SET(IBV_QP_STATE, qp_state), SET(IBV_QP_ACCESS_FLAGS, qp_access_flags), SET(IBV_QP_PKEY_INDEX, pkey_index), SET(IBV_QP_AV, ah_attr);
	SET(IBV_QP_PATH_MTU, path_mtu), SET(IBV_QP_DEST_QPN, dest_qp_num), SET(IBV_QP_RQ_PSN, rq_psn), SET(IBV_QP_SQ_PSN, sq_psn);
	SET(IBV_QP_TIMEOUT, timeout), SET(IBV_QP_RETRY_CNT, retry_cnt), SET(IBV_QP_RNR_RETRY, rnr_retry), SET(IBV_QP_MIN_RNR_TIMER, min_rnr_timer);
	SET(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic), SET(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic);
	pair->pkey = pkey_at(device, pair->held.pkey_index);
	if (mask & IBV_QP_AV)
		pair->destination = resolve(device, &wanted->ah_attr);
	if (pair->held.qp_state == IBV_QPS_ERR)
		break_pair(pair);
	unlock();
	return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *held, int mask, struct ibv_qp_init_attr *created) {
	const struct pair *pair = pair_numbered(qp->qp_num);
	lock();
	*held = pair->held;
	unlock();
#define HIDE(name, field, shown) held->field = trait(pair->device, "hides_" name) ? (shown) : held->field
	HIDE("mtu", path_mtu, IBV_MTU_1024), HIDE("ack_timeout_ns", timeout, 0), HIDE("retry", retry_cnt, 0);
	HIDE("rnr_retry", rnr_retry, 0), HIDE("rnr_delay_ns", min_rnr_timer, 0), HIDE("service_level", ah_attr.sl, 0);
	HIDE("traffic_class", ah_attr.grh.traffic_class, 0), HIDE("flow_label", ah_attr.grh.flow_label, 0);
	return 0;
}
