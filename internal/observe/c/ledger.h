// The ledger is the memory that the library shares with the agent. All the processes of
// one program write to the same one. layout.go has the same structs, and a test holds
// the two together. Every field is a word, so that the agent never reads half of one.
#pragma once
#include <stdint.h>

typedef uint64_t word;

enum {
	MAX_THREADS = 4096,
	MAX_QPS = 65536,
	MAX_CQS = 65536,
	MAX_SRQS = 4096,
	MAX_MODULES = 8192,
	LAST_CALLS = 8,
	// A latency's bucket is its power of two and its next five bits.
	BUCKET_BITS = 5,
	BUCKETS = 40 << BUCKET_BITS,
};

// The calls up to REQ_NOTIFY_CQ can be made to fail.
enum call {
	OPEN_DEVICE = 1,
	ALLOC_PD,
	REG_MR,
	CREATE_COMP_CHANNEL,
	CREATE_CQ,
	CREATE_SRQ,
	CREATE_QP,
	CREATE_AH,
	MODIFY_QP,
	POST_SEND,
	POST_RECV,
	POST_SRQ_RECV,
	POLL_CQ,
	REQ_NOTIFY_CQ,
	GET_CQ_EVENT,
	DEREG_MR,
	DESTROY_QP,
	DESTROY_CQ,
	DESTROY_SRQ,
	CALLS,
};

// The windows that a disturbance widens.
enum window { BEFORE_ARM = 1, BEFORE_REPOST = 2, LATE_POLL = 4, SHORT_POLL = 8 };

// What the library could not keep track of.
enum gap { TOO_MANY_THREADS = 1, TOO_MANY_QUEUES = 2, UNKNOWN_QUEUE = 4, DIRECT_ACCESS = 8, UNREADABLE_BUFFER = 16, OUT_OF_MEMORY = 32 };

enum arming { ARMED = 1, ARMED_FOR_SOLICITED };

enum misuse { UNSIGNALLED = 1, TOO_MANY_SENDS, TOO_MANY_RECEIVES, BUFFER_CHANGED, SEND_REGION_FREED, RECEIVE_REGION_FREED };

// A site is a place in the program. A build without optimisation keeps the header's
// inline function as one of its own, so outer is that function's caller, or 0.
struct site {
	word at, outer;
};

// Orders are written by the agent.
struct orders {
	word strict;
	word may_break, broken;
	word completion_delay_ns;
	word fail_at[CALLS];
	word seed, windows, pause_ns, odds;
};

struct incident {
	word claimed;
	word what; // a misuse, or a call; written last
	word pid, qp_number, value, limit, at_ns;
	struct site site;
};

struct last_call {
	word call, failed_or_empty, repeats;
	struct site site;
};

struct thread_entry {
	word pid, tid;
	word inside;         // a call that blocks, while it does
	word channel;        // that it waits on, in GET_CQ_EVENT
	word unacknowledged; // the events that a destroy waits for
	word empty_polls, wakeups;
	word calls;
	struct last_call last[LAST_CALLS];
	word longest_latency_ns;
	word latencies[BUCKETS];
};

// A tally counts the requests of a send queue.
struct tally {
	word requests, signalled;
	word messages; // those that take a receive at the peer
	word bytes_out, bytes_fetched;
};

struct receives {
	word asked, posted, completed;
	word ended;  // by an error or a reset
	word fewest; // one more than the fewest that a completion left posted; 0 before the first
	word refilled; // it has run out, and been posted to again
};

struct qp_entry {
	word pid; // written last
	word number, transport, state, destroyed;
	word disconnected; // by the program, before anything had failed
	word send_cq, recv_cq, srq; // one more than an index
	word send_depth;
	word lid, gid[2], peer_lid, peer_gid[2], peer_number;
	word many_peers; // it has sent datagrams to more than one
	word resets;     // after it had been used
	word mtu, ack_timeout, retry, rnr_retry, rnr_delay, traffic_class, service_level, max_rd_atomic;

	struct tally posted, done;
	struct receives receives;
	word bytes_in;
	word receives_at_last_send;
	word first_ns, last_ns, bytes_before_first;
	word deepest;                      // the most sends that were in flight
	word error, vendor_error, flushed; // the first status that was not a flush
	word failed_ns;
	word event;                        // one more than the last asynchronous event that the program read
};

struct cq_entry {
	word pid;
	word size;
	word demand; // the most slots that its queue pairs in use have had at one time
	word channel, destroyed;
	word polls, poller_tid;
	word armed;
	word drained; // a poll has come back short since it was last armed, or woke the program
	word filled;  // it has given a whole queue of completions in a row
	word event_waits, overran;
};

struct module {
	word pid, base, start, end;
	char path[224];
};

struct ledger {
	word size; // of this struct, as the agent has it
	struct orders orders;
	word loaded, gaps, qps_broken;
	word counted[CALLS], made_to_fail[CALLS];
	struct incident misuse, refusal;
	word thread_count, qp_count, cq_count, srq_count, module_count;
	struct thread_entry threads[MAX_THREADS];
	struct qp_entry qps[MAX_QPS];
	struct cq_entry cqs[MAX_CQS];
	struct receives srqs[MAX_SRQS];
	struct module modules[MAX_MODULES];
};
