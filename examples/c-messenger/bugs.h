// The bugs that messenger.c can be built with, one at a time: cc -DBUG=LOST_CREDIT.
#pragma once

enum bug {
	NONE,

	LOST_CREDIT,        // each return of credits is one short
	BATCH_ABOVE_WINDOW, // the server waits for more messages than the client may send
	MISSED_REPOST,      // one path returns a credit without posting the receive again
	NO_CREDIT_RECEIVES, // the client posts no receives, and the server does not retry
	ARMS_ONCE,          // the CQ is not armed again after an event
	SOLICITED_ONLY,     // the CQ is armed for solicited messages, and none is
	SMALL_CQ,           // the CQ is smaller than the window
	NEVER_SIGNALS,      // the client asks for no completion
	QUITS_EARLY,        // the server hangs up half way
	LAST_BATCH_KEPT,    // the server leaves without returning the last credits
	WRONG_KEY,          // a send names a region that does not exist
	SHORT_RECEIVE,      // a receive is smaller than a message
	DEADLOCK,           // one path of the server keeps a lock

	// Soft-RoCE forgives these, or may. It takes strict = true to be sure of them.
	UNSIGNALLED_CREDITS, // the server never signals a send, nor counts them
	SMALL_SEND_QUEUE,    // the client uses more slots than it asked for
	REUSED_BUFFER,       // the client writes to a buffer that it has just posted
	EARLY_DEREGISTER,    // the region is freed while the connection works
	UNACKNOWLEDGED,      // events are never acknowledged
	UNDEFINED_LENGTH,    // the client trusts the length in a send's completion

	// This one is a race. It takes rdmactl explore to be sure of it.
	NO_POLL_AFTER_ARMING,
};

#ifndef BUG
#define BUG NONE
#endif

static inline int has(enum bug bug) { return bug == BUG; }
