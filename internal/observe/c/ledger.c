// Mapping the ledger, and the entries in it that belong to no queue.
#include "observer.h"

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/syscall.h>

// The build sets the digest of the sources, so that a test can tell when it is stale.
__attribute__((used, section(".rdmactl_sources"))) static const char sources[] = SOURCE_DIGEST;

struct ledger *ledger;
__thread struct thread_entry *this_thread;

static word modules_noted; // how many the process had loaded, when they were last listed

// pthread_atfork itself is in a static part of glibc, which this library does not link.
extern int __register_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void), void *owner);

static void before_fork(void) { lock(&objects_lock); }
static void after_fork(void) { unlock(&objects_lock); }

static void in_child(void) {
	after_fork();
	this_thread = NULL;
	modules_noted = 0;
}

// The ledger is mapped as the process starts, since a daemon may give up its rights later.
// Another library's constructor may open a device even earlier, and then that maps it.
__attribute__((constructor)) void map_ledger(void) {
	static bool tried;
	if (__atomic_test_and_set(&tried, __ATOMIC_RELAXED))
		return;
	int saved = errno;
	const char *path = getenv("RDMACTL_LEDGER");
	int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
	if (fd >= 0) {
		struct ledger *mapped = mmap(NULL, sizeof *mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		close(fd);
		if (mapped != MAP_FAILED && mapped->size == sizeof *mapped) {
			madvise(mapped, sizeof *mapped, MADV_DONTDUMP); // or a core would touch all of it
			ADD(mapped->loaded, 1);
			ledger = mapped;
			__register_atfork(before_fork, after_fork, in_child, NULL);
		}
	}
	errno = saved;
}

void note_gap(enum gap gap) {
	if (!(LOAD(ledger->gaps) & gap))
		__atomic_or_fetch(&ledger->gaps, gap, __ATOMIC_RELAXED);
}

// claim_entry gives one more than the index of a new entry, or 0 if there is no room.
word claim_entry(word *count, word limit, enum gap gap) {
	word taken = ADD(*count, 1);
	if (taken <= limit)
		return taken;
	note_gap(gap);
	return 0;
}

struct thread_entry *add_thread(void) {
	static struct thread_entry unread; // shared by the threads that have no room
	word taken = claim_entry(&ledger->thread_count, MAX_THREADS, TOO_MANY_THREADS);
	this_thread = taken ? &ledger->threads[taken - 1] : &unread;
	this_thread->tid = syscall(SYS_gettid);
	PUBLISH(this_thread->pid, getpid());
	note_modules(); // a forked child may use what its parent made, and make nothing
	return this_thread;
}

static int note_module(struct dl_phdr_info *info, size_t size, void *listing) {
	(void)size;
	if (!*(bool *)listing && __atomic_exchange_n(&modules_noted, info->dlpi_adds, __ATOMIC_RELAXED) == info->dlpi_adds)
		return 1;
	*(bool *)listing = true;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
		word taken;
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X) || !(taken = claim_entry(&ledger->module_count, MAX_MODULES, 0)))
			continue;
		struct module *m = &ledger->modules[taken - 1];
		m->base = info->dlpi_addr;
		m->start = m->base + segment->p_vaddr;
		m->end = m->start + segment->p_memsz;
		if (info->dlpi_name[0])
			strncpy(m->path, info->dlpi_name, sizeof m->path - 1);
		else if (readlink("/proc/self/exe", m->path, sizeof m->path - 1) < 0)
			continue;
		PUBLISH(m->pid, getpid());
	}
	return 0;
}

// note_modules lists where the code is loaded, so that a site has a name even after the process is gone.
void note_modules(void) {
	bool listing = false;
	lock(&objects_lock); // so that no fork copies the loader's own lock while it is held
	dl_iterate_phdr(note_module, &listing);
	unlock(&objects_lock);
}

static void describe(struct incident *i, word what, struct site site, word qp_number, word value, word limit) {
	i->pid = getpid();
	i->qp_number = qp_number;
	i->value = value;
	i->limit = limit;
	i->at_ns = now_ns();
	i->site = site;
	PUBLISH(i->what, what);
}

// note_misuse keeps the first, since the others may follow from it.
void note_misuse(enum misuse what, struct site site, word qp_number, word value, word limit) {
	if (!misses_completions() && !__atomic_exchange_n(&ledger->misuse.claimed, 1, __ATOMIC_RELAXED))
		describe(&ledger->misuse, what, site, qp_number, value, limit);
}

// note_refusal keeps the latest.
void note_refusal(enum call call, struct site site, word qp_number, int error) {
	describe(&ledger->refusal, call, site, qp_number, error == -1 ? errno : abs(error), 0);
}
