// A program that links no libibverbs, and looks its functions up. Its arguments are the
// library, and dlsym or dlvsym.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <infiniband/verbs.h>

#define FIND(name) ((__typeof__(&name))(versioned ? dlvsym(library, #name, "IBVERBS_1.1") : dlsym(library, #name)))

int main(int count, char **arguments) {
	assert(count == 3);
	assert(!dlsym(RTLD_DEFAULT, "ibv_open_device") && dlerror());
	int versioned = !strcmp(arguments[2], "dlvsym");
	void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
	assert(library && FIND(ibv_open_device) && !dlerror());
	assert(!FIND(ibv_destroy_ah) && dlerror()); // the observer has it, and the device does not

	struct ibv_context *context = FIND(ibv_open_device)(*FIND(ibv_get_device_list)(NULL));
	struct ibv_cq *cq = FIND(ibv_create_cq)(context, 1, NULL, NULL, 0);
	struct ibv_qp_init_attr wanted = {.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap.max_send_wr = 1, .sq_sig_all = 1};
	struct ibv_qp *qp = FIND(ibv_create_qp)(FIND(ibv_alloc_pd)(context), &wanted);
	struct ibv_send_wr request = {.opcode = IBV_WR_SEND}, *refused;
	return ibv_post_send(qp, &request, &refused) || ibv_poll_cq(cq, 1, &(struct ibv_wc){0}) != 1;
}
