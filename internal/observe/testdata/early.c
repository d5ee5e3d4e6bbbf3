// A library that uses the device before the observer's constructor has run.
#include <infiniband/verbs.h>

__attribute__((constructor)) static void early(void) {
	struct ibv_context *context = ibv_open_device(*ibv_get_device_list(NULL));
	ibv_create_qp(ibv_alloc_pd(context), &(struct ibv_qp_init_attr){.qp_type = IBV_QPT_UC});
}
