// The data path. Whoever posts does all the work, at both ends, under the lock. There are no
// timers: what would time out fails at once, and a send with rnr_retry = 7 waits for a receive.
#include "standin.h"

#include <fcntl.h>
#include <sys/uio.h>

enum { WAIT = -1, RNR_FOREVER = 7, FULL_MEMBER = 0x8000 };

static void complete(offset cq, struct ibv_wc wc) {
	struct completions *queue = AT(struct completions, cq);
	if (!ring_add(&queue->ring, &wc))
		note("overrun\n");
	if (!queue->armed)
		return;
	queue->armed = false;
	int channel = open(queue->channel, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (channel >= 0) {
		if (write(channel, "!", 1) != 1)
			note("event lost\n");
		close(channel);
	}
}

int arm_cq(struct ibv_cq *cq, int solicited_only) {
	lock();
	AT(struct completions, ((struct own_cq *)cq)->shared)->armed = true;
	unlock();
	return 0;
}

// Only its owner takes from a CQ, so a poll needs no lock.
int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *out) {
	int found = 0;
	while (found < room && ring_take(&AT(struct completions, ((struct own_cq *)cq)->shared)->ring, &out[found]))
		found++;
	return found;
}

void break_pair(struct pair *pair) {
	pair->held.qp_state = IBV_QPS_ERR;
	for (struct request r; ring_take(&pair->sends, &r);)
		complete(pair->send_cq, (struct ibv_wc){.wr_id = r.wr.wr_id, .status = IBV_WC_WR_FLUSH_ERR, .qp_num = pair->number});
	for (struct receive r; !pair->shares_receives && ring_take(AT(struct ring, pair->receives), &r);)
		complete(pair->recv_cq, (struct ibv_wc){.wr_id = r.id, .status = IBV_WC_WR_FLUSH_ERR, .qp_num = pair->number});
}

enum direction { FETCH, STORE };

// move copies between this process and a region, if the key, the bounds and the rights allow it.
static bool move(enum direction way, const struct pair *end, struct ibv_sge piece, unsigned rights, void *here) {
	if (!piece.length)
		return true;
	const struct region *region = &fabric->regions[piece.lkey % MAX_OBJECTS];
	if (region->owner != end->owner || (region->access & rights) != rights || piece.addr < region->start || piece.addr + piece.length > region->start + region->length)
		return false;
	struct iovec near = {here, piece.length}, far = {(void *)(uintptr_t)piece.addr, piece.length};
	return (way == STORE ? process_vm_writev : process_vm_readv)(end->owner, &near, 1, &far, 1, 0) == piece.length;
}

static bool move_pieces(enum direction way, const struct pair *pair, const struct request *r, char *payload) {
	for (int i = 0; i < r->wr.num_sge; payload += r->pieces[i++].length)
		if (!move(way, pair, r->pieces[i], way == STORE ? IBV_ACCESS_LOCAL_WRITE : 0, payload))
			return false;
	return true;
}

static bool move_remote(enum direction way, const struct pair *peer, struct ibv_sge piece, unsigned right, void *here) {
	return peer->held.qp_access_flags & right && move(way, peer, piece, right, here);
}

// peer_of is NULL if the packets would be dropped, as between two limited members of a partition.
static struct pair *peer_of(const struct pair *pair, const struct request *r) {
	bool datagram = pair->type == IBV_QPT_UD;
	struct pair *peer = pair_numbered(datagram ? r->wr.wr.ud.remote_qpn : pair->held.dest_qp_num);
	if (!peer || peer->device != (datagram ? r->destination : pair->destination) || (peer->held.qp_state != IBV_QPS_RTR && peer->held.qp_state != IBV_QPS_RTS))
		return NULL;
	return (pair->pkey | FULL_MEMBER) == (peer->pkey | FULL_MEMBER) && (pair->pkey | peer->pkey) & FULL_MEMBER ? peer : NULL;
}

static int not_ready(struct pair *pair, const struct pair *peer) {
	if (pair->type != IBV_QPT_RC)
		return IBV_WC_SUCCESS;
	if (!pair->waits_for_receive) {
		count(pair->device, "rnr_as_sender");
		count(peer->device, "rnr_as_receiver");
	}
	return pair->held.rnr_retry == RNR_FOREVER ? WAIT : IBV_WC_RNR_RETRY_EXC_ERR;
}

// deliver carries out a send or a write.
static int deliver(struct pair *pair, struct pair *peer, const struct request *r, char *payload) {
	enum ibv_wr_opcode op = r->wr.opcode;
	bool writes = op == IBV_WR_RDMA_WRITE || op == IBV_WR_RDMA_WRITE_WITH_IMM, has_immediate = op != IBV_WR_RDMA_WRITE && op != IBV_WR_SEND;
	struct receive receive = {0};
	if (op != IBV_WR_RDMA_WRITE && !ring_take(AT(struct ring, peer->receives), &receive))
		return not_ready(pair, peer);
	if (r->wr.send_flags & IBV_SEND_INLINE)
		memcpy(payload, r->inlined, r->length);
	else if (!move_pieces(FETCH, pair, r, payload))
		return IBV_WC_LOC_PROT_ERR;
	uint32_t header = pair->type == IBV_QPT_UD ? sizeof(struct ibv_grh) : 0;
	if (writes) {
		if (!move_remote(STORE, peer, (struct ibv_sge){r->wr.wr.rdma.remote_addr, r->length, r->wr.wr.rdma.rkey}, IBV_ACCESS_REMOTE_WRITE, payload))
			return IBV_WC_REM_ACCESS_ERR;
	} else if (header + r->length > receive.piece.length ||
		!move(STORE, peer, (struct ibv_sge){receive.piece.addr + header, r->length, receive.piece.lkey}, IBV_ACCESS_LOCAL_WRITE, payload)) {
		return IBV_WC_REM_INV_REQ_ERR;
	}
	if (op != IBV_WR_RDMA_WRITE)
		complete(peer->recv_cq, (struct ibv_wc){
			.wr_id = receive.id, .opcode = writes ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV, .qp_num = peer->number,
			.byte_len = header + r->length, .imm_data = r->wr.imm_data, .wc_flags = has_immediate ? IBV_WC_WITH_IMM : 0,
		});
	return IBV_WC_SUCCESS;
}

// fetch carries out a read or an atomic.
static int fetch(const struct pair *pair, const struct pair *peer, const struct request *r, char *payload) {
	if (r->wr.opcode == IBV_WR_RDMA_READ) {
		if (!move_remote(FETCH, peer, (struct ibv_sge){r->wr.wr.rdma.remote_addr, r->length, r->wr.wr.rdma.rkey}, IBV_ACCESS_REMOTE_READ, payload))
			return IBV_WC_REM_ACCESS_ERR;
	} else {
		uint64_t value, operand = r->wr.wr.atomic.compare_add;
		struct ibv_sge word = {r->wr.wr.atomic.remote_addr, sizeof value, r->wr.wr.atomic.rkey};
		if (trait(pair->device, "no_atomics") || r->length != sizeof value)
			return IBV_WC_LOC_QP_OP_ERR;
		if (!move_remote(FETCH, peer, word, IBV_ACCESS_REMOTE_ATOMIC, &value))
			return IBV_WC_REM_ACCESS_ERR;
		memcpy(payload, &value, sizeof value);
		if (r->wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
			value += operand;
		else if (value == operand)
			value = r->wr.wr.atomic.swap;
		move_remote(STORE, peer, word, IBV_ACCESS_REMOTE_ATOMIC, &value);
	}
	return move_pieces(STORE, pair, r, payload) ? IBV_WC_SUCCESS : IBV_WC_LOC_PROT_ERR;
}

static int execute(struct pair *pair, const struct request *r) {
	struct pair *peer = peer_of(pair, r);
	if (!peer)
		return pair->type == IBV_QPT_RC ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS;
	char *payload = malloc(r->length + 1);
	int status = r->wr.opcode >= IBV_WR_RDMA_READ ? fetch(pair, peer, r, payload) : deliver(pair, peer, r, payload);
	free(payload);
	return status;
}

static const enum ibv_wc_opcode completes_as[] = {
	[IBV_WR_RDMA_WRITE] = IBV_WC_RDMA_WRITE, [IBV_WR_RDMA_WRITE_WITH_IMM] = IBV_WC_RDMA_WRITE, [IBV_WR_SEND] = IBV_WC_SEND,
	[IBV_WR_SEND_WITH_IMM] = IBV_WC_SEND, [IBV_WR_RDMA_READ] = IBV_WC_RDMA_READ,
	[IBV_WR_ATOMIC_CMP_AND_SWP] = IBV_WC_COMP_SWAP, [IBV_WR_ATOMIC_FETCH_AND_ADD] = IBV_WC_FETCH_ADD,
};

static void progress(struct pair *pair) {
	while (pair->held.qp_state == IBV_QPS_RTS && pair->sends.taken < pair->sends.added) {
		const struct request *r = ring_entry(&pair->sends, pair->sends.taken);
		int status = execute(pair, r);
		if ((pair->waits_for_receive = status == WAIT))
			return;
		pair->sends.taken++;
		if (status || r->wr.send_flags & IBV_SEND_SIGNALED)
			complete(pair->send_cq, (struct ibv_wc){.wr_id = r->wr.wr_id, .status = status, .opcode = completes_as[r->wr.opcode], .qp_num = pair->number});
		if (status)
			pair->held.qp_state = IBV_QPS_ERR;
	}
	if (pair->held.qp_state == IBV_QPS_ERR)
		break_pair(pair);
}

static int enqueue(struct pair *pair, const struct ibv_send_wr *wr) {
	if ((uint32_t)wr->num_sge > pair->held.cap.max_send_sge || wr->opcode > IBV_WR_ATOMIC_FETCH_AND_ADD)
		return EINVAL;
	struct request r = {.wr = *wr, .destination = pair->type == IBV_QPT_UD ? ((struct own_ah *)wr->wr.ud.ah)->destination : 0};
	for (int i = 0; i < wr->num_sge; i++) {
		const struct ibv_sge piece = r.pieces[i] = wr->sg_list[i];
		if (wr->send_flags & IBV_SEND_INLINE) {
			if (r.length + piece.length > pair->held.cap.max_inline_data)
				return EINVAL;
			memcpy(r.inlined + r.length, (void *)(uintptr_t)piece.addr, piece.length);
		}
		r.length += piece.length;
	}
	return ring_add(&pair->sends, &r) ? 0 : ENOMEM;
}

int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused) {
	struct pair *pair = pair_numbered(qp->qp_num);
	int error = 0;
	lock();
	while (wr && !(error = enqueue(pair, wr)))
		wr = wr->next;
	*refused = wr;
	progress(pair);
	unlock();
	return error;
}

// add_receives lets every sender that waits try again.
static int add_receives(offset receives, struct pair *owner, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
	lock();
	while (wr && ring_add(AT(struct ring, receives), &(struct receive){wr->wr_id, wr->num_sge ? *wr->sg_list : (struct ibv_sge){0}}))
		wr = wr->next;
	if (owner)
		progress(owner); // which flushes them, if it is broken
	for (uint32_t number = 1; number <= fabric->pair_count; number++) {
		struct pair *sender = pair_numbered(number);
		if (sender && sender->waits_for_receive)
			progress(sender);
	}
	unlock();
	return (*refused = wr) ? ENOMEM : 0;
}

int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
	struct pair *pair = pair_numbered(qp->qp_num);
	return add_receives(pair->receives, pair, wr, refused);
}

int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused) {
	return add_receives(((struct own_srq *)srq)->shared, NULL, wr, refused);
}
