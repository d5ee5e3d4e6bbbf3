// The memory that the processes share, and the one lock on it.
#include "standin.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <sys/file.h>
#include <sys/mman.h>

enum { FABRIC_BYTES = 1 << 30 }; // of a sparse file

struct fabric *fabric;
static int fabric_file;
static pthread_mutex_t among_threads = PTHREAD_MUTEX_INITIALIZER;

static void must(bool worked, const char *what) {
	if (!worked) {
		perror(what);
		abort();
	}
}

void own_path(char path[TEXT], const char *name) {
	const char *directory = getenv("STANDIN_DIR");
	must(directory && snprintf(path, TEXT, "%s/%s", directory, name) < TEXT, "STANDIN_DIR");
}

void join_fabric(void) {
	char path[TEXT];
	own_path(path, "fabric");
	fabric_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	must(fabric_file >= 0 && !ftruncate(fabric_file, FABRIC_BYTES), path);
	fabric = mmap(NULL, FABRIC_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fabric_file, 0);
	must(fabric != MAP_FAILED, path);
}

// A file's lock ends with its process, so an agent that is killed holds nobody up.
void lock(void) {
	pthread_mutex_lock(&among_threads);
	while (flock(fabric_file, LOCK_EX))
		must(errno == EINTR, "flock");
}

void unlock(void) {
	flock(fabric_file, LOCK_UN);
	pthread_mutex_unlock(&among_threads);
}

offset allocate(size_t size) {
	offset start = sizeof *fabric + fabric->used;
	fabric->used += (size + 7) & ~(size_t)7;
	must(start + size <= FABRIC_BYTES, "the fabric is full");
	return start;
}

void make_ring(struct ring *ring, size_t depth, size_t entry_size) {
	ring->depth = depth;
	ring->entry_size = entry_size;
	ring->entries = allocate(depth * entry_size);
}

void *ring_entry(const struct ring *ring, uint64_t n) { return AT(char, ring->entries) + n % ring->depth * ring->entry_size; }

bool ring_add(struct ring *ring, const void *entry) {
	if (ring->added - ring->taken == ring->depth)
		return false;
	memcpy(ring_entry(ring, ring->added), entry, ring->entry_size);
	ring->added++;
	return true;
}

bool ring_take(struct ring *ring, void *entry) {
	if (ring->added == ring->taken)
		return false;
	memcpy(entry, ring_entry(ring, ring->taken), ring->entry_size);
	ring->taken++;
	return true;
}

// note adds a line to the log that the tests read.
void note(const char *format, ...) {
	char path[TEXT];
	own_path(path, "calls");
	FILE *log = fopen(path, "ae");
	must(log, path);
	va_list arguments;
	va_start(arguments, format);
	vfprintf(log, format, arguments);
	va_end(arguments);
	fclose(log);
}
