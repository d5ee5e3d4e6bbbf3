// A user's own preloaded library. It wraps a verb that the observer also replaces, and a
// function that the observer leaves alone. A wrong RTLD_NEXT would find these again.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
	__typeof__(&ibv_alloc_pd) next = dlsym(RTLD_NEXT, "ibv_alloc_pd");
	assert(next != ibv_alloc_pd);
	puts("wrapped ibv_alloc_pd");
	return next(context);
}

struct ibv_device **ibv_get_device_list(int *count) {
	__typeof__(&ibv_get_device_list) next = dlvsym(RTLD_NEXT, "ibv_get_device_list", "IBVERBS_1.1");
	assert(next == dlsym(RTLD_NEXT, "ibv_get_device_list"));
	puts("wrapped ibv_get_device_list");
	return next(count);
}
