// Receive queues, a queue pair's own or shared. As with sends, a request is counted first.
#include "observer.h"

static word count_requests(const struct ibv_recv_wr *r) {
	word count = 0;
	for (; r; r = r->next)
		count++;
	return count;
}

static void keep_buffers(struct receiver *r, const struct ibv_recv_wr *request) {
	lock(&r->lock);
	for (; request; request = request->next) {
		struct buffer *b = PUSH(&r->buffers, struct buffer);
		if (b)
			*b = (struct buffer){.request = request->wr_id, .key = request->num_sge ? request->sg_list[0].lkey : 0, .length = request->num_sge};
	}
	unlock(&r->lock);
}

// drop_buffer looks past the first, since a shared queue's receives complete in any order.
static void drop_buffer(struct receiver *r, word id) {
	lock(&r->lock);
	for (size_t i = 0; i < r->buffers.count; i++)
		if (AT(&r->buffers, struct buffer, i)->request == id) {
			*AT(&r->buffers, struct buffer, i) = *AT(&r->buffers, struct buffer, 0);
			queue_drop(&r->buffers);
			break;
		}
	unlock(&r->lock);
}

static void before_post(struct receiver *r, const struct ibv_recv_wr *first) {
	if (LOAD(r->entry->completed))
		widen(BEFORE_REPOST);
	if (r->entry->fewest == 1)
		r->entry->refilled = true;
	ADD(r->entry->posted, count_requests(first));
	if (strict())
		keep_buffers(r, first);
}

// after_post is given the first request that was refused, if there was an error.
static void after_post(struct receiver *r, int error, const struct ibv_recv_wr *refused, struct site site, word qp_number) {
	if (error) {
		ADD(r->entry->posted, -count_requests(refused));
		for (; refused && strict(); refused = refused->next)
			drop_buffer(r, refused->wr_id);
		return;
	}
	word posted = LOAD(r->entry->posted); // first, so that other threads cannot make the difference larger
	int64_t outstanding = posted - LOAD(r->entry->completed) - LOAD(r->entry->ended);
	if (strict() && outstanding > (int64_t)r->entry->asked)
		note_misuse(TOO_MANY_RECEIVES, site, qp_number, outstanding, r->entry->asked);
}

int post_recv(struct ibv_qp *public, struct ibv_recv_wr *first, struct ibv_recv_wr **refused) {
	struct qp *qp = find(public);
	if (!qp)
		return stranger(public->context)->post_recv(public, first, refused);
	struct ibv_recv_wr *stopped = first;
	if (!qp->receives && !__atomic_test_and_set(&qp->receives, __ATOMIC_RELAXED))
		add_demand(public->recv_cq, qp->asked.max_recv_wr);
	before_post(&qp->own, first);
	int error = must_fail(POST_RECV) ? ENOMEM : qp->device->real.post_recv(public, first, &stopped);
	if (error || !has_failed(qp->entry)) // a program may drain a failed queue with one more request
		after_post(&qp->own, error, stopped, CALLER, public->qp_num);
	if (refused && (error || stopped != first))
		*refused = stopped;
	return note_outcome(POST_RECV, CALLER, public->qp_num, error);
}

int post_srq_recv(struct ibv_srq *public, struct ibv_recv_wr *first, struct ibv_recv_wr **refused) {
	struct srq *srq = find(public);
	if (!srq)
		return stranger(public->context)->post_srq_recv(public, first, refused);
	struct ibv_recv_wr *stopped = first;
	before_post(&srq->receiver, first);
	int error = must_fail(POST_SRQ_RECV) ? ENOMEM : srq->device->real.post_srq_recv(public, first, &stopped);
	after_post(&srq->receiver, error, stopped, CALLER, 0);
	if (refused && (error || stopped != first))
		*refused = stopped;
	return note_outcome(POST_SRQ_RECV, CALLER, 0, error);
}

// receive_completed takes a successful completion.
void receive_completed(struct qp *qp, word id, word bytes, word now) {
	const word grh = 40; // the room that a datagram's receive leaves for a header
	struct qp_entry *e = qp->entry;
	struct receives *queue = qp->receiver->entry;
	if (e->transport == IBV_QPT_UD && bytes >= grh)
		bytes -= grh;
	ADD(e->bytes_in, bytes);
	// What the first poll finds took time that was not seen, and must not count toward a rate.
	if (!e->first_ns)
		e->first_ns = now;
	if (e->first_ns == now)
		ADD(e->bytes_before_first, bytes);
	e->last_ns = now;

	word completed = ADD(queue->completed, 1);
	int64_t left = LOAD(queue->posted) - completed - LOAD(queue->ended);
	if (left >= 0 && (!queue->fewest || (word)left + 1 < queue->fewest))
		queue->fewest = left + 1;
	if (qp->srq)
		ADD(e->receives.completed, 1);
	if (strict())
		drop_buffer(qp->receiver, id);
}

// receive_failed takes a completion with an error, which may be a receive's. It does not
// say so, but a shared queue goes on and has to get its slot back.
void receive_failed(struct qp *qp, word id) {
	if (!qp->srq)
		return;
	ADD(qp->receiver->entry->ended, 1);
	if (strict())
		drop_buffer(qp->receiver, id);
}

// forget_receives is for a queue pair that was reset.
void forget_receives(struct receiver *r) {
	r->entry->ended = r->entry->posted > r->entry->completed ? r->entry->posted - r->entry->completed : 0;
	lock(&r->lock);
	r->buffers.count = 0;
	unlock(&r->lock);
}
