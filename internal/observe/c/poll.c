// Completion queues: polling, arming and events.
#include "observer.h"

#include <poll.h>

// peek_at_events asks whether an asynchronous event waits, and leaves it there. Such an
// event is all that tells of an overrun, and most programs never read it.
void peek_at_events(struct cq *cq) {
	if (!cq->suspect)
		return;
	int saved = errno;
	struct pollfd events = {.fd = cq->public->context->async_fd, .events = POLLIN};
	cq->suspect = false;
	if (poll(&events, 1, 0) == 1 && events.revents & POLLIN)
		cq->entry->event_waits = true;
	errno = saved;
}

static inline void take_completion(struct cq *cq, struct thread_entry *t, const struct ibv_wc *wc, word now) {
	struct qp *qp = find_key(qp_key(cq->device, wc->qp_num));
	if (!qp)
		return;
	if (wc->status == IBV_WC_SUCCESS) {
		if (wc->opcode & IBV_WC_RECV)
			receive_completed(qp, wc->wr_id, wc->byte_len, now);
		else
			send_completed(qp, t, now);
		return;
	}
	struct qp_entry *e = qp->entry;
	if (!e->error && !e->flushed) {
		e->failed_ns = now;
		peek_at_events(cq); // an overrun may be behind it, and the program may exit at once
	}
	if (wc->status == IBV_WC_WR_FLUSH_ERR) {
		ADD(e->flushed, 1);
	} else if (!e->error) {
		e->vendor_error = wc->vendor_err;
		PUBLISH(e->error, wc->status);
	}
	if (e->recv_cq == (word)(cq->entry - ledger->cqs + 1))
		receive_failed(qp, wc->wr_id);
}

// note_found returns the time of a poll that found completions. A CQ can have overrun
// only if it has given all that it holds in a row.
static inline word note_found(struct cq *cq, int count) {
	const word peek_every_ns = 10000000, free_peeks = 1000;
	if (LOAD(ledger->orders.completion_delay_ns))
		hold_completions();
	word now = now_ns();
	cq->empties = 0;
	if ((cq->run += count) >= (word)cq->public->cqe) {
		cq->entry->filled = cq->suspect = true;
		if (cq->peeks++ < free_peeks || now - cq->peeked_ns > peek_every_ns) {
			cq->peeked_ns = now;
			peek_at_events(cq);
		}
	}
	return now;
}

static inline void note_drained(struct cq *cq) {
	cq->run = 0;
	cq->entry->drained = true;
}

// The CQ's own counts show only that it is in use, so threads may race on them.
static inline void note_poll(struct cq *cq, struct thread_entry *t, struct site site, bool empty) {
	const word long_wait = 4096;
	STORE(cq->entry->polls, LOAD(cq->entry->polls) + 1);
	cq->entry->poller_tid = t->tid;
	note_call(t, POLL_CQ, site, empty);
	if (empty) {
		t->empty_polls++;
		if (++cq->empties == long_wait)
			peek_at_events(cq);
	}
}

// shortens reports whether a poll may stop early, as if the rest had come just after it.
// On an armed CQ those would raise an event, which this library cannot do.
static inline bool shortens(const struct cq *cq) { return ledger->orders.windows && !cq->entry->armed && chance(SHORT_POLL); }

// A late poll finds what has come since the last, so it follows only one that found something.
static inline void maybe_late(const struct cq *cq) {
	if (ledger->orders.windows && !cq->empties)
		widen(LATE_POLL);
}

int poll_cq(struct ibv_cq *public, int room, struct ibv_wc *out) {
	struct cq *cq = find(public);
	if (!cq)
		return stranger(public->context)->poll_cq(public, room, out);
	maybe_late(cq);
	int asked = room > 1 && shortens(cq) ? 1 : room;
	int count = must_fail(POLL_CQ) ? -EIO : cq->device->real.poll_cq(public, asked, out);
	if (count < 0) {
		note_outcome(POLL_CQ, CALLER, 0, count);
		return count;
	}

	struct thread_entry *t = self();
	if (count > 0) {
		word now = note_found(cq, count);
		for (int i = 0; i < count; i++) {
			take_completion(cq, t, &out[i], now);
			if (strict())
				poison(&out[i]);
		}
	}
	if (count < asked)
		note_drained(cq);
	note_poll(cq, t, CALLER, !count);
	return count;
}

int req_notify_cq(struct ibv_cq *public, int solicited_only) {
	struct cq *cq = find(public);
	if (!cq)
		return stranger(public->context)->req_notify_cq(public, solicited_only);
	widen(BEFORE_ARM);
	peek_at_events(cq);
	int error = must_fail(REQ_NOTIFY_CQ) ? EINVAL : cq->device->real.req_notify_cq(public, solicited_only);
	if (!error) {
		cq->entry->armed = solicited_only ? ARMED_FOR_SOLICITED : ARMED;
		cq->entry->drained = false;
		cq->entry->poller_tid = self()->tid;
	}
	return note_outcome(REQ_NOTIFY_CQ, CALLER, 0, error);
}

EXPORT int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **public, void **cookie) {
	if (!ledger)
		return REAL(ibv_get_cq_event, "IBVERBS_1.1")(channel, public, cookie);
	struct thread_entry *t = self();
	note_call(t, GET_CQ_EVENT, CALLER, false);
	t->channel = (word)channel;
	STORE(t->inside, GET_CQ_EVENT);
	int error = REAL(ibv_get_cq_event, "IBVERBS_1.1")(channel, public, cookie);
	STORE(t->inside, 0);
	struct cq *cq = error ? NULL : find(*public);
	if (cq) {
		t->wakeups++;
		ADD(cq->events, 1);
		cq->empties = 0;
		cq->entry->armed = cq->entry->drained = false;
	}
	return error;
}

// The extended interface gives one completion at a time, and its fields on request.

static int take_current(struct cq *cq, struct ibv_cq_ex *public, int error) {
	if (error == ENOENT)
		note_drained(cq);
	if (error)
		return error;
	struct ibv_wc *wc = &cq->current;
	*wc = (struct ibv_wc){.wr_id = public->wr_id, .status = public->status, .qp_num = public->read_qp_num(public)};
	if (wc->status == IBV_WC_SUCCESS) {
		wc->opcode = cq->real.read_opcode(public);
		wc->byte_len = cq->real.read_byte_len(public);
	} else if (public->read_vendor_err) {
		wc->vendor_err = public->read_vendor_err(public);
	}
	take_completion(cq, self(), wc, note_found(cq, 1));
	if (strict())
		poison(wc);
	return 0;
}

static int start_poll(struct ibv_cq_ex *public, struct ibv_poll_cq_attr *attributes) {
	struct cq *cq = find(public);
	maybe_late(cq);
	int error = must_fail(POLL_CQ) ? EIO : take_current(cq, public, cq->real.start_poll(public, attributes));
	if (error && error != ENOENT)
		return note_outcome(POLL_CQ, CALLER, 0, error);
	note_poll(cq, self(), CALLER, error);
	return error;
}

static int next_poll(struct ibv_cq_ex *public) {
	struct cq *cq = find(public);
	return take_current(cq, public, cq->real.next_poll(public));
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *public) {
	const struct cq *cq = find(public);
	return strict() ? cq->current.opcode : cq->real.read_opcode(public);
}

static uint32_t read_byte_len(struct ibv_cq_ex *public) {
	const struct cq *cq = find(public);
	return strict() ? cq->current.byte_len : cq->real.read_byte_len(public);
}

void hook_extended_polls(struct cq *cq) {
	struct ibv_cq_ex *public = (struct ibv_cq_ex *)cq->public;
	if (!public->read_qp_num || !public->read_byte_len || !public->read_opcode) {
		note_gap(UNKNOWN_QUEUE);
		return;
	}
	HOOK(cq, start_poll);
	HOOK(cq, next_poll);
	HOOK(cq, read_opcode);
	HOOK(cq, read_byte_len);
}
