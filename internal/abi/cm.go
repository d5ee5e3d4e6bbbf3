package abi

// CMChannel is struct rdma_event_channel.
type CMChannel struct {
	FD int32 `c:"fd"`
}

// CMID is the start of struct rdma_cm_id.
type CMID struct {
	_    [34]byte
	Port [2]byte `c:"route.addr.src_sin.sin_port,route.addr.src_sin6.sin6_port"`
}

// CMParam is struct rdma_conn_param.
type CMParam struct {
	Data               uintptr `c:"private_data"`
	DataLen            uint8   `c:"private_data_len"`
	ResponderResources uint8   `c:"responder_resources"`
	InitiatorDepth     uint8   `c:"initiator_depth"`
	_                  uint8
	RetryCount         uint8 `c:"retry_count"`
	RNRRetryCount      uint8 `c:"rnr_retry_count"`
	_                  uint8
	QP                 uint32 `c:"qp_num"`
}

// CMEvent is the start of struct rdma_cm_event.
type CMEvent struct {
	ID     uintptr `c:"id"`
	_      uintptr
	Type   int32   `c:"event"`
	Status int32   `c:"status"`
	Param  CMParam `c:"param.conn"`
}

// SockaddrIn is struct sockaddr_in.
type SockaddrIn struct {
	Family uint16  `c:"sin_family"`
	Port   [2]byte `c:"sin_port"`
	Addr   [4]byte `c:"sin_addr"`
	_      [2]uint32
}

// SockaddrIn6 is struct sockaddr_in6.
type SockaddrIn6 struct {
	Family uint16  `c:"sin6_family"`
	Port   [2]byte `c:"sin6_port"`
	_      uint32
	Addr   [16]byte `c:"sin6_addr"`
	Scope  uint32   `c:"sin6_scope_id"`
}

// Constants of librdmacm. Each is followed by its name in C.
const (
	FamilyIPv4   = 2      // AF_INET
	FamilyIPv6   = 10     // AF_INET6
	PortSpaceTCP = 0x0106 // RDMA_PS_TCP

	CMAddrResolved    = 0  // RDMA_CM_EVENT_ADDR_RESOLVED
	CMAddrError       = 1  // RDMA_CM_EVENT_ADDR_ERROR
	CMRouteResolved   = 2  // RDMA_CM_EVENT_ROUTE_RESOLVED
	CMRouteError      = 3  // RDMA_CM_EVENT_ROUTE_ERROR
	CMConnectRequest  = 4  // RDMA_CM_EVENT_CONNECT_REQUEST
	CMConnectResponse = 5  // RDMA_CM_EVENT_CONNECT_RESPONSE
	CMUnreachable     = 7  // RDMA_CM_EVENT_UNREACHABLE
	CMRejected        = 8  // RDMA_CM_EVENT_REJECTED
	CMEstablished     = 9  // RDMA_CM_EVENT_ESTABLISHED
	CMDisconnected    = 10 // RDMA_CM_EVENT_DISCONNECTED
	CMDeviceRemoval   = 11 // RDMA_CM_EVENT_DEVICE_REMOVAL
)
