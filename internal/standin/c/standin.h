// A libibverbs that stands in for real NICs. It learns its devices from /sys/class/infiniband,
// and the agents that load it meet in one shared file. See standin.go.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEVICES = 8, MAX_OBJECTS = 4096, MAX_PIECES = 32, MAX_INLINE = 1024, TEXT = 256 };

// What the processes share. It is mapped at different addresses, so its parts refer to each
// other by offsets, and 0 is none. Nothing is ever reused.

typedef size_t offset;

struct ring {
	_Atomic uint64_t taken, added;
	size_t depth, entry_size;
	offset entries;
};

struct completions {
	struct ring ring; // of struct ibv_wc
	bool armed;
	char channel[TEXT]; // the path of a FIFO
};

struct receive {
	uint64_t id;
	struct ibv_sge piece;
};

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge pieces[MAX_PIECES];
	char inlined[MAX_INLINE];
	size_t length;
	int destination; // the device that a datagram's address leads to
};

struct pair {
	pid_t owner;
	int device, destination; // the latter is -1 if its address leads nowhere
	uint32_t number;
	uint16_t pkey;
	enum ibv_qp_type type;
	struct ibv_qp_attr held;
	struct ring sends; // of struct request
	offset receives, send_cq, recv_cq;
	bool shares_receives, waits_for_receive;
};

struct region {
	pid_t owner;
	uint64_t start, length;
	unsigned access;
};

// A queue pair's number and a region's key are indexes, from 1.
struct fabric {
	offset used;
	uint32_t pair_count, region_count;
	offset pairs[MAX_OBJECTS];
	struct region regions[MAX_OBJECTS];
};

extern struct fabric *fabric;
#define AT(type, where) ((type *)((char *)fabric + (where)))

// What a process keeps for itself.

struct own_cq {
	struct ibv_cq public;
	offset shared;
};

struct own_srq {
	struct ibv_srq public;
	offset shared;
};

struct own_ah {
	struct ibv_ah public;
	int destination;
};

#define COPY(type, ...) ((type *)memcpy(malloc(sizeof(type)), &(type){__VA_ARGS__}, sizeof(type)))
#define FAIL(why) (errno = (why), NULL)

// fabric.c
void join_fabric(void);
void lock(void);
void unlock(void);
offset allocate(size_t size);
void make_ring(struct ring *ring, size_t depth, size_t entry_size);
void *ring_entry(const struct ring *ring, uint64_t n);
bool ring_add(struct ring *ring, const void *entry);
bool ring_take(struct ring *ring, void *entry);
void own_path(char path[TEXT], const char *name);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

// device.c
int device_of(const struct ibv_context *context);
long trait(int device, const char *name);
uint16_t pkey_at(int device, int index);
int resolve(int device, const struct ibv_ah_attr *address);
void count(int device, const char *role);

// transfer.c
void break_pair(struct pair *pair);
int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **refused);
int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **refused);
int poll_cq(struct ibv_cq *cq, int room, struct ibv_wc *out);
int arm_cq(struct ibv_cq *cq, int solicited_only);

static inline struct pair *pair_numbered(uint32_t number) {
	return number < MAX_OBJECTS && fabric->pairs[number] ? AT(struct pair, fabric->pairs[number]) : NULL;
}
