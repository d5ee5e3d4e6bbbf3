// The agent's orders: faults, and the pauses that explore asks for.
#include "observer.h"

#include <pthread.h>
#include <signal.h>

static void sleep_ns(word ns) {
	int saved = errno;
	nanosleep(&(struct timespec){ns / 1000000000, ns % 1000000000}, NULL);
	errno = saved;
}

// counts_down counts a call while an order stands, and reports whether it is the one to fail.
bool counts_down(enum call call) {
	word nth = LOAD(ledger->orders.fail_at[call]);
	if (ADD(ledger->counted[call], 1) != nth)
		return false;
	STORE(ledger->made_to_fail[call], nth);
	return true;
}

// hold_completions keeps back a poll that has found some. To hide them from it would
// not do: a program that sleeps would never hear of them again.
void hold_completions(void) {
	const word slice_ns = 1000000; // so that it ends soon after the fault does
	word began = now_ns();
	for (word held = 0, delay; held < (delay = LOAD(ledger->orders.completion_delay_ns)); held = now_ns() - began)
		sleep_ns(delay - held < slice_ns ? delay - held : slice_ns);
}

static __thread struct {
	word state, began_ns, slept_ns;
} dice __attribute__((tls_model("initial-exec")));

// chance draws from the seed. Each thread has a sequence of its own.
bool chance(enum window window) {
	if (!(ledger->orders.windows & window))
		return false;
	if (!dice.began_ns) {
		dice.began_ns = now_ns();
		dice.state = ledger->orders.seed << 16 ^ (self() - ledger->threads);
	}
	word x = dice.state += 0x9e3779b97f4a7c15;
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return (x ^ x >> 31) % ledger->orders.odds == 0;
}

// widen may pause the thread, as a scheduler could. After the first few pauses they take
// at most half of its time, so that a long run still ends.
void widen(enum window window) {
	const word free_pauses = 16, pause = ledger->orders.pause_ns;
	if (chance(window) && 2 * dice.slept_ns <= now_ns() - dice.began_ns + free_pauses * pause) {
		dice.slept_ns += pause;
		sleep_ns(pause);
	}
}

static void *break_when_told(void *unused) {
	for (;; sleep_ns(2000000)) {
		if (!LOAD(ledger->orders.broken))
			continue;
		lock(&objects_lock);
		for (struct qp *qp = live_qps; qp; qp = qp->next)
			if (!qp->broken && qp->entry->pid == (word)getpid() && LOAD(qp->entry->state) == IBV_QPS_RTS) {
				qp->broken = true;
				if (!REAL(ibv_modify_qp, "IBVERBS_1.1")(qp->public, &(struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, IBV_QP_STATE))
					ADD(ledger->qps_broken, 1);
			}
		unlock(&objects_lock);
	}
	return unused;
}

// start_breaker adds a thread only if a fault will break the queue pairs, since the
// program's own threads may all be asleep by then.
void start_breaker(void) {
	static word started_in;
	word pid = getpid();
	if (!ledger->orders.may_break || __atomic_exchange_n(&started_in, pid, __ATOMIC_RELAXED) == pid)
		return;
	sigset_t all, before;
	pthread_t thread;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before); // the program's signals are not for it
	if (!pthread_create(&thread, NULL, break_when_told, NULL))
		pthread_setname_np(thread, "rdmactl-breaker");
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}
