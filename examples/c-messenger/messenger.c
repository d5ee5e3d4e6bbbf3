// A small credit messenger, which knows nothing of rdmactl. The client sends numbered
// messages, one for each credit. The server stores them, and returns credits in batches.
//
//   messenger server OWN-ADDRESS
//   messenger client OWN-ADDRESS SERVER-ADDRESS
#include <arpa/inet.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bugs.h"

#define PORT "7471"
enum { MESSAGES = 100, SIZE = 1024, WINDOW = 12, BATCH = 6, SIGNAL_EVERY = 4, SLOTS = 12 };

static struct rdma_cm_id *id;
static struct ibv_comp_channel *channel;
static struct ibv_cq *cq;
static struct ibv_mr *region;
static struct {
	char out[SLOTS][SIZE], in[WINDOW][SIZE];
} buffers;
static bool is_server;
static unsigned posted, completed; // sends

static void check(bool ok, const char *what) {
	if (!ok) {
		fprintf(stderr, "messenger: %s\n", what);
		exit(1);
	}
}

static void post_receive(unsigned slot) {
	struct ibv_sge piece = {(uintptr_t)buffers.in[slot], has(SHORT_RECEIVE) ? SIZE / 2 : SIZE, region->lkey};
	struct ibv_recv_wr request = {.wr_id = slot, .sg_list = &piece, .num_sge = 1}, *refused;
	check(!ibv_post_recv(id->qp, &request, &refused), "cannot post a receive");
}

// post_send sends a message that starts with a number.
static void post_send(unsigned number, bool signalled) {
	char *buffer = buffers.out[posted++ % SLOTS];
	memcpy(buffer, &number, sizeof number);
	struct ibv_sge piece = {(uintptr_t)buffer, is_server ? sizeof number : SIZE, region->lkey + (has(WRONG_KEY) && posted == 50)};
	struct ibv_send_wr request = {.wr_id = posted, .sg_list = &piece, .num_sge = 1, .opcode = IBV_WR_SEND, .send_flags = signalled ? IBV_SEND_SIGNALED : 0}, *refused;
	check(!ibv_post_send(id->qp, &request, &refused), "cannot post a send");
	if (has(REUSED_BUFFER) && !is_server)
		buffer[SIZE - 1]++;
}

// next_completion sleeps until there is one. A completion that comes just before the CQ
// is armed raises no event, so it polls once more after arming.
static struct ibv_wc next_completion(void) {
	static bool armed;
	struct ibv_wc wc;
	int found;
	while (!(found = ibv_poll_cq(cq, 1, &wc))) {
		if (!armed) {
			check(!ibv_req_notify_cq(cq, has(SOLICITED_ONLY)), "cannot arm the CQ");
			armed = true;
			if (!has(NO_POLL_AFTER_ARMING))
				continue;
		}
		void *context;
		check(!ibv_get_cq_event(channel, &cq, &context), "cannot wait for an event");
		if (!has(UNACKNOWLEDGED))
			ibv_ack_cq_events(cq, 1);
		armed = has(ARMS_ONCE);
	}
	check(found == 1, "cannot poll");
	check(wc.status == IBV_WC_SUCCESS, "a request failed");
	if (wc.opcode == IBV_WC_SEND)
		completed = wc.wr_id; // it also stands for the unsignalled sends before it
	return wc;
}

static unsigned number_in(const struct ibv_wc *wc) {
	unsigned number;
	memcpy(&number, buffers.in[wc->wr_id], sizeof number);
	return number;
}

static void run_client(void) {
	unsigned credits = WINDOW;
	while (posted < MESSAGES || completed < posted || credits < WINDOW) {
		if (posted < MESSAGES && credits && posted - completed < SLOTS) {
			credits--;
			unsigned number = posted + 1;
			post_send(number, !has(NEVER_SIGNALS) && (number % SIGNAL_EVERY == 0 || number == MESSAGES));
			continue;
		}
		struct ibv_wc wc = next_completion();
		if (wc.opcode == IBV_WC_RECV) {
			credits += number_in(&wc);
			post_receive(wc.wr_id);
		} else if (has(UNDEFINED_LENGTH)) {
			check(wc.byte_len == SIZE, "a send was cut short");
		}
	}
}

// store stands for the server's real work.
static void store(unsigned number) {
	static pthread_mutex_t disk = PTHREAD_MUTEX_INITIALIZER;
	pthread_mutex_lock(&disk);
	usleep(5000);
	if (!has(DEADLOCK) || number != 38)
		pthread_mutex_unlock(&disk);
}

static void run_server(void) {
	for (unsigned taken = 0, owed = 0; taken < MESSAGES || completed < posted;) {
		struct ibv_wc wc = next_completion();
		if (wc.opcode == IBV_WC_RECV) {
			check(number_in(&wc) == ++taken, "a message is out of order");
			store(taken);
			if (has(QUITS_EARLY) && taken == MESSAGES / 2)
				return;
			if (!has(MISSED_REPOST) || taken % 5)
				post_receive(wc.wr_id);
			owed++;
		}
		bool due = owed >= (has(BATCH_ABOVE_WINDOW) ? WINDOW + 1 : BATCH) || (owed && taken == MESSAGES && !has(LAST_BATCH_KEPT));
		if (due && posted - completed < SLOTS) {
			post_send(owed - has(LOST_CREDIT), !has(UNSIGNALLED_CREDITS));
			owed = 0;
			if (has(UNSIGNALLED_CREDITS))
				completed = posted;
		}
	}
}

static void make_queues(void) {
	check((channel = ibv_create_comp_channel(id->verbs)), "cannot make a channel");
	check((cq = ibv_create_cq(id->verbs, has(SMALL_CQ) && is_server ? 1 : SLOTS + WINDOW, NULL, channel, 0)), "cannot make a CQ");
	struct ibv_qp_init_attr wanted = {
	    .send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC,
	    .cap = {.max_send_wr = has(SMALL_SEND_QUEUE) ? 8 : SLOTS, .max_recv_wr = WINDOW, .max_send_sge = 1, .max_recv_sge = 1},
	};
	check(!rdma_create_qp(id, NULL, &wanted), "cannot make a queue pair");
	check((region = ibv_reg_mr(id->pd, &buffers, sizeof buffers, IBV_ACCESS_LOCAL_WRITE)), "cannot register memory");
	for (unsigned slot = 0; slot < WINDOW && (is_server || !has(NO_CREDIT_RECEIVES)); slot++)
		post_receive(slot);
}

static void connect_ends(const char *own, const char *server) {
	struct rdma_addrinfo hints = {.ai_flags = RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP}, *address;
	struct sockaddr_in source = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(own)};
	if (!is_server)
		hints = (struct rdma_addrinfo){.ai_port_space = RDMA_PS_TCP, .ai_src_addr = (struct sockaddr *)&source, .ai_src_len = sizeof source};
	check(!rdma_getaddrinfo(server, PORT, &hints, &address) && !rdma_create_ep(&id, address, NULL, NULL), "cannot find the address");
	rdma_freeaddrinfo(address);
	if (is_server)
		check(!rdma_listen(id, 1) && !rdma_get_request(id, &id), "cannot listen");
	make_queues();
	struct rdma_conn_param retries = {.retry_count = 7, .rnr_retry_count = has(NO_CREDIT_RECEIVES) ? 0 : 7};
	check(!(is_server ? rdma_accept(id, &retries) : rdma_connect(id, &retries)), "cannot connect");
}

static void hang_up(void) {
	if (has(EARLY_DEREGISTER))
		ibv_dereg_mr(region);
	rdma_disconnect(id);
	rdma_destroy_qp(id);
	if (!has(EARLY_DEREGISTER))
		ibv_dereg_mr(region);
	ibv_destroy_cq(cq);
	ibv_destroy_comp_channel(channel);
}

int main(int count, char **arguments) {
	is_server = count == 3 && !strcmp(arguments[1], "server");
	check(is_server || (count == 4 && !strcmp(arguments[1], "client")), "usage: messenger server OWN-ADDRESS | client OWN-ADDRESS SERVER-ADDRESS");
	connect_ends(arguments[2], arguments[count - 1]);
	if (is_server)
		run_server();
	else
		run_client();
	hang_up();
	return 0;
}
