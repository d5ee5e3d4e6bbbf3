// Package ibv implements [verbs.Device] on libibverbs, which it loads at run
// time. Building it needs no RDMA header or library.
package ibv

import "github.com/rdmactl/rdmactl/internal/native"

var (
	library = native.NewLibrary("libibverbs.so.1")

	ibvGetDeviceList      = library.Func("ibv_get_device_list")
	ibvFreeDeviceList     = library.Func("ibv_free_device_list")
	ibvOpenDevice         = library.Func("ibv_open_device")
	ibvCloseDevice        = library.Func("ibv_close_device")
	ibvQueryDevice        = library.Func("ibv_query_device")
	ibvQueryPort          = library.Func("ibv_query_port")
	ibvQueryGID           = library.Func("ibv_query_gid")
	ibvQueryGIDEx         = library.Func("_ibv_query_gid_ex")
	ibvQueryPKey          = library.Func("ibv_query_pkey")
	ibvGetAsyncEvent      = library.Func("ibv_get_async_event")
	ibvAckAsyncEvent      = library.Func("ibv_ack_async_event")
	ibvAllocPD            = library.Func("ibv_alloc_pd")
	ibvDeallocPD          = library.Func("ibv_dealloc_pd")
	ibvRegMR              = library.Func("ibv_reg_mr")
	ibvRegMRIOVA2         = library.Func("ibv_reg_mr_iova2")
	ibvDeregMR            = library.Func("ibv_dereg_mr")
	ibvCreateCompChannel  = library.Func("ibv_create_comp_channel")
	ibvDestroyCompChannel = library.Func("ibv_destroy_comp_channel")
	ibvCreateCQ           = library.Func("ibv_create_cq")
	ibvDestroyCQ          = library.Func("ibv_destroy_cq")
	ibvGetCQEvent         = library.Func("ibv_get_cq_event")
	ibvAckCQEvents        = library.Func("ibv_ack_cq_events")
	ibvCreateSRQ          = library.Func("ibv_create_srq")
	ibvDestroySRQ         = library.Func("ibv_destroy_srq")
	ibvCreateQP           = library.Func("ibv_create_qp")
	ibvModifyQP           = library.Func("ibv_modify_qp")
	ibvQueryQP            = library.Func("ibv_query_qp")
	ibvDestroyQP          = library.Func("ibv_destroy_qp")
	ibvCreateAH           = library.Func("ibv_create_ah")
	ibvDestroyAH          = library.Func("ibv_destroy_ah")
)

// release destroys the object at *handle, once. A failure leaves it in place,
// so that the caller can try again after closing what depends on it.
func release(destroy *native.Func, handle *uintptr) error {
	if *handle == 0 {
		return nil
	}
	if err := destroy.Do(*handle); err != nil {
		return err
	}
	*handle = 0
	return nil
}
