// Package abi declares the parts of libibverbs' and librdmacm's binary
// interface that rdmactl uses, for 64-bit Linux. A field's tag is its name in
// C, and a test compares every size, offset and constant with the headers.
// Pointers are uintptr, because the collector must not follow them.
package abi

// Device is the start of struct ibv_device.
type Device struct {
	_         [20]byte
	Transport int32    `c:"transport_type"`
	Name      [64]byte `c:"name"`
}

// Context is the start of struct ibv_context. The data path has no symbols: it
// is reached through the provider's functions here.
type Context struct {
	_           [12]uintptr
	PollCQ      uintptr `c:"ops.poll_cq"`
	ReqNotifyCQ uintptr `c:"ops.req_notify_cq"`
	_           [7]uintptr
	PostSRQRecv uintptr `c:"ops.post_srq_recv"`
	_           [4]uintptr
	PostSend    uintptr `c:"ops.post_send"`
	PostRecv    uintptr `c:"ops.post_recv"`
	_           [5]uintptr
	_           int32
	AsyncFD     int32 `c:"async_fd"`
	CompVectors int32 `c:"num_comp_vectors"`
}

// DeviceAttr is struct ibv_device_attr.
type DeviceAttr struct {
	_               [13]uint64
	_               [2]int32
	MaxQPWR         int32 `c:"max_qp_wr"`
	_               int32
	MaxSGE          int32 `c:"max_sge"`
	_               [2]int32
	MaxCQE          int32 `c:"max_cqe"`
	_               [2]int32
	MaxQPRdAtom     int32 `c:"max_qp_rd_atom"`
	_               [2]int32
	MaxQPInitRdAtom int32 `c:"max_qp_init_rd_atom"`
	_               int32
	AtomicCap       int32 `c:"atomic_cap"`
	_               [12]int32
	MaxSRQWR        int32 `c:"max_srq_wr"`
	_               [7]byte
	Ports           uint8 `c:"phys_port_cnt"`
}

// PortAttr is struct ibv_port_attr.
type PortAttr struct {
	State        int32 `c:"state"`
	_            int32
	ActiveMTU    int32 `c:"active_mtu"`
	GIDTableLen  int32 `c:"gid_tbl_len"`
	_            [16]byte
	PKeyTableLen uint16 `c:"pkey_tbl_len"`
	LID          uint16 `c:"lid"`
	_            [10]byte
	LinkLayer    uint8     `c:"link_layer"`
	Flags        uint8     `c:"flags"`
	_            [2]uint32 // newer headers have grown into these
}

// GIDEntry is struct ibv_gid_entry.
type GIDEntry struct {
	GID     [16]byte `c:"gid"`
	_       [2]uint32
	Type    uint32 `c:"gid_type"`
	IfIndex uint32 `c:"ndev_ifindex"`
}

// MR is the start of struct ibv_mr.
type MR struct {
	_    [36]byte
	LKey uint32 `c:"lkey"`
	RKey uint32 `c:"rkey"`
}

// CompChannel is the start of struct ibv_comp_channel.
type CompChannel struct {
	_  uintptr
	FD int32 `c:"fd"`
}

// QP is the start of struct ibv_qp.
type QP struct {
	_      [52]byte
	Number uint32 `c:"qp_num"`
}

// AsyncEvent is struct ibv_async_event.
type AsyncEvent struct {
	QP   uintptr `c:"element.qp"`
	Type int32   `c:"event_type"`
}

// SRQInitAttr is struct ibv_srq_init_attr.
type SRQInitAttr struct {
	_      uintptr
	MaxWR  uint32 `c:"attr.max_wr"`
	MaxSGE uint32 `c:"attr.max_sge"`
	_      uint32
}

// QPCap is struct ibv_qp_cap.
type QPCap struct {
	MaxSendWR  uint32 `c:"max_send_wr"`
	MaxRecvWR  uint32 `c:"max_recv_wr"`
	MaxSendSGE uint32 `c:"max_send_sge"`
	MaxRecvSGE uint32 `c:"max_recv_sge"`
	MaxInline  uint32 `c:"max_inline_data"`
}

// QPInitAttr is struct ibv_qp_init_attr.
type QPInitAttr struct {
	_      uintptr
	SendCQ uintptr `c:"send_cq"`
	RecvCQ uintptr `c:"recv_cq"`
	SRQ    uintptr `c:"srq"`
	Cap    QPCap   `c:"cap"`
	Type   int32   `c:"qp_type"`
	_      int32
}

// AHAttr is struct ibv_ah_attr.
type AHAttr struct {
	_            [0]uint64
	DGID         [16]byte `c:"grh.dgid"`
	FlowLabel    uint32   `c:"grh.flow_label"`
	SGIDIndex    uint8    `c:"grh.sgid_index"`
	HopLimit     uint8    `c:"grh.hop_limit"`
	TrafficClass uint8    `c:"grh.traffic_class"`
	_            uint8
	DLID         uint16 `c:"dlid"`
	SL           uint8  `c:"sl"`
	_            [2]uint8
	IsGlobal     uint8 `c:"is_global"`
	Port         uint8 `c:"port_num"`
}

// QPAttr is struct ibv_qp_attr.
type QPAttr struct {
	State           int32 `c:"qp_state"`
	_               int32
	PathMTU         int32 `c:"path_mtu"`
	_               int32
	QKey            uint32 `c:"qkey"`
	RQPSN           uint32 `c:"rq_psn"`
	SQPSN           uint32 `c:"sq_psn"`
	DestQP          uint32 `c:"dest_qp_num"`
	Access          uint32 `c:"qp_access_flags"`
	Cap             QPCap  `c:"cap"`
	AH              AHAttr `c:"ah_attr"`
	_               AHAttr
	PKeyIndex       uint16 `c:"pkey_index"`
	_               [4]byte
	MaxRdAtomic     uint8 `c:"max_rd_atomic"`
	MaxDestRdAtomic uint8 `c:"max_dest_rd_atomic"`
	MinRNRTimer     uint8 `c:"min_rnr_timer"`
	Port            uint8 `c:"port_num"`
	Timeout         uint8 `c:"timeout"`
	RetryCount      uint8 `c:"retry_cnt"`
	RNRRetry        uint8 `c:"rnr_retry"`
	_               [7]byte
}

// SendWR is struct ibv_send_wr. Of its union, a write uses Target and RKeyOrQP
// for the remote address and key, and a datagram for the handle and the peer.
type SendWR struct {
	ID       uint64  `c:"wr_id"`
	Next     uintptr `c:"next"`
	SGList   uintptr `c:"sg_list"`
	NumSGE   int32   `c:"num_sge"`
	Opcode   uint32  `c:"opcode"`
	Flags    uint32  `c:"send_flags"`
	Imm      [4]byte `c:"imm_data"`
	Target   uint64  `c:"wr.rdma.remote_addr,wr.atomic.remote_addr,wr.ud.ah"`
	RKeyOrQP uint32  `c:"wr.rdma.rkey,wr.ud.remote_qpn"`
	QKey     uint32  `c:"wr.ud.remote_qkey"`
	_        [72]byte
}

// AtomicWR is struct ibv_send_wr, with its union seen as an atomic's.
type AtomicWR struct {
	_    [48]byte
	Add  uint64 `c:"wr.atomic.compare_add"`
	Swap uint64 `c:"wr.atomic.swap"`
	RKey uint32 `c:"wr.atomic.rkey"`
	_    [60]byte
}

// RecvWR is struct ibv_recv_wr.
type RecvWR struct {
	ID     uint64  `c:"wr_id"`
	Next   uintptr `c:"next"`
	SGList uintptr `c:"sg_list"`
	NumSGE int32   `c:"num_sge"`
}

// WC is struct ibv_wc.
type WC struct {
	ID          uint64  `c:"wr_id"`
	Status      uint32  `c:"status"`
	Opcode      uint32  `c:"opcode"`
	VendorError uint32  `c:"vendor_err"`
	Length      uint32  `c:"byte_len"`
	Imm         [4]byte `c:"imm_data"`
	QP          uint32  `c:"qp_num"`
	_           uint32
	Flags       uint32 `c:"wc_flags"`
	_           [8]byte
}

// Constants of libibverbs. Each is followed by its name in C.
const (
	TransportIB          = 0 // IBV_TRANSPORT_IB
	TransportIWARP       = 1 // IBV_TRANSPORT_IWARP
	TransportUnspecified = 4 // IBV_TRANSPORT_UNSPECIFIED
	AtomicNone           = 0 // IBV_ATOMIC_NONE
	PortActive           = 4 // IBV_PORT_ACTIVE
	LinkLayerEthernet    = 2 // IBV_LINK_LAYER_ETHERNET
	PortGRHRequired      = 1 // IBV_QPF_GRH_REQUIRED
	GIDTypeRoCEv2        = 2 // IBV_GID_TYPE_ROCE_V2
	MTU256               = 1 // IBV_MTU_256
	MTU4096              = 5 // IBV_MTU_4096

	AccessLocalWrite   = 1 // IBV_ACCESS_LOCAL_WRITE
	AccessRemoteWrite  = 2 // IBV_ACCESS_REMOTE_WRITE
	AccessRemoteRead   = 4 // IBV_ACCESS_REMOTE_READ
	AccessRemoteAtomic = 8 // IBV_ACCESS_REMOTE_ATOMIC

	AccessRelaxedOrdering = 1 << 20 // IBV_ACCESS_RELAXED_ORDERING

	QPTypeRC = 2 // IBV_QPT_RC
	QPTypeUC = 3 // IBV_QPT_UC
	QPTypeUD = 4 // IBV_QPT_UD

	StateInit  = 1 // IBV_QPS_INIT
	StateRTR   = 2 // IBV_QPS_RTR
	StateRTS   = 3 // IBV_QPS_RTS
	StateError = 6 // IBV_QPS_ERR

	SendSignaled = 2 // IBV_SEND_SIGNALED
	SendInline   = 8 // IBV_SEND_INLINE
	WCWithImm    = 2 // IBV_WC_WITH_IMM

	EventQPFatal          = 1  // IBV_EVENT_QP_FATAL
	EventPathMigError     = 7  // IBV_EVENT_PATH_MIG_ERR
	EventQPLastWQEReached = 16 // IBV_EVENT_QP_LAST_WQE_REACHED

	MaskState           = 1 << 0  // IBV_QP_STATE
	MaskAccess          = 1 << 3  // IBV_QP_ACCESS_FLAGS
	MaskPKeyIndex       = 1 << 4  // IBV_QP_PKEY_INDEX
	MaskPort            = 1 << 5  // IBV_QP_PORT
	MaskQKey            = 1 << 6  // IBV_QP_QKEY
	MaskAV              = 1 << 7  // IBV_QP_AV
	MaskPathMTU         = 1 << 8  // IBV_QP_PATH_MTU
	MaskTimeout         = 1 << 9  // IBV_QP_TIMEOUT
	MaskRetryCount      = 1 << 10 // IBV_QP_RETRY_CNT
	MaskRNRRetry        = 1 << 11 // IBV_QP_RNR_RETRY
	MaskRQPSN           = 1 << 12 // IBV_QP_RQ_PSN
	MaskMaxRdAtomic     = 1 << 13 // IBV_QP_MAX_QP_RD_ATOMIC
	MaskMinRNRTimer     = 1 << 15 // IBV_QP_MIN_RNR_TIMER
	MaskSQPSN           = 1 << 16 // IBV_QP_SQ_PSN
	MaskMaxDestRdAtomic = 1 << 17 // IBV_QP_MAX_DEST_RD_ATOMIC
	MaskCap             = 1 << 19 // IBV_QP_CAP
	MaskDestQP          = 1 << 20 // IBV_QP_DEST_QPN
)
