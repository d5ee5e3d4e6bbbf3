package verbs

import "fmt"

// SGE is one piece of a gather list. Its layout is that of struct ibv_sge.
type SGE struct {
	Addr   uint64
	Length uint32
	LKey   uint32
}

// RemoteAddr is a place in a peer's region.
type RemoteAddr struct {
	Addr uint64
	RKey uint32
}

// Immediate is immediate data as it is on the wire, first byte first.
type Immediate [4]byte

// Opcode is the operation of a send-queue request, numbered as in libibverbs.
type Opcode uint8

// The operations. UC has no read or atomic, and UD has only the two sends.
const (
	OpWrite Opcode = iota
	OpWriteImm
	OpSend
	OpSendImm
	OpRead
	// OpCompareSwap replaces an aligned 64-bit number if it is as expected, and fetches what it held.
	OpCompareSwap
	// OpFetchAdd adds to an aligned 64-bit number, and fetches what it held.
	OpFetchAdd
)

// Fetches reports whether the request's gather list is written to, not read.
func (o Opcode) Fetches() bool { return o >= OpRead }

func (o Opcode) String() string {
	names := [...]string{"RDMA_WRITE", "RDMA_WRITE_WITH_IMM", "SEND", "SEND_WITH_IMM", "RDMA_READ", "ATOMIC_CMP_AND_SWP", "ATOMIC_FETCH_AND_ADD"}
	if int(o) < len(names) {
		return names[o]
	}
	return fmt.Sprintf("opcode %d", uint8(o))
}

// SendRequest is a work request for a send queue.
type SendRequest struct {
	ID     uint64
	Gather []SGE // empty for a request with no payload; no piece is empty
	Op     Opcode
	// Signal asks for a completion. A slot is free only once the completion of
	// its own or a later request has been polled. A failure always completes.
	Signal bool
	Inline bool
	Imm    Immediate
	Remote RemoteAddr // for writes, reads and atomics
	AH     AH         // for UD
	PeerQP uint32     // for UD
	Add    uint32     // for OpFetchAdd

	Compare, Swap uint64 // for OpCompareSwap
}

// RecvRequest is a work request for a receive queue. A Buffer of no length
// takes only messages without payload, and writes with immediate data.
type RecvRequest struct {
	ID     uint64
	Buffer SGE
}

// CompletionKind says what completed, numbered as in libibverbs.
type CompletionKind uint8

// The kinds of completion.
const (
	Sent         CompletionKind = 0
	Written      CompletionKind = 1
	Read         CompletionKind = 2
	Swapped      CompletionKind = 3 // whether or not the comparison held
	FetchAdded   CompletionKind = 4
	Received     CompletionKind = 128
	WriteArrived CompletionKind = 129
)

// Completion is a work completion. A failed one defines only ID, Status, QP and
// VendorError. Length, Imm and HasImm are defined only for receives.
type Completion struct {
	ID          uint64
	Status      Status
	Kind        CompletionKind
	HasImm      bool
	Imm         Immediate
	Length      uint32
	QP          uint32
	VendorError uint32
}

// Status is the outcome of a work request, numbered as in libibverbs.
type Status uint8

// The statuses that callers tell apart.
const (
	Success              Status = 0
	LocalLengthError     Status = 1
	LocalProtectionError Status = 4
	Flushed              Status = 5
	RemoteInvalidRequest Status = 9
	RemoteAccessError    Status = 10
	RemoteOperationError Status = 11
	RetryExceeded        Status = 12
	RNRRetryExceeded     Status = 13
)

var statusNames = [...]string{
	"SUCCESS", "LOC_LEN_ERR", "LOC_QP_OP_ERR", "LOC_EEC_OP_ERR", "LOC_PROT_ERR", "WR_FLUSH_ERR",
	"MW_BIND_ERR", "BAD_RESP_ERR", "LOC_ACCESS_ERR", "REM_INV_REQ_ERR", "REM_ACCESS_ERR", "REM_OP_ERR",
	"RETRY_EXC_ERR", "RNR_RETRY_EXC_ERR", "LOC_RDD_VIOL_ERR", "REM_INV_RD_REQ_ERR", "REM_ABORT_ERR",
	"INV_EECN_ERR", "INV_EEC_STATE_ERR", "FATAL_ERR", "RESP_TIMEOUT_ERR", "GENERAL_ERR",
}

func (s Status) String() string {
	if int(s) < len(statusNames) {
		return statusNames[s]
	}
	return fmt.Sprintf("status %d", uint8(s))
}

// EventKind is the type of an asynchronous event, numbered as in libibverbs.
type EventKind uint8

// The events that callers tell apart.
const (
	EventCQError        EventKind = 0
	EventQPRequestError EventKind = 2
	EventQPAccessError  EventKind = 3
)

var eventNames = [...]string{
	"CQ_ERR", "QP_FATAL", "QP_REQ_ERR", "QP_ACCESS_ERR", "COMM_EST", "SQ_DRAINED", "PATH_MIG",
	"PATH_MIG_ERR", "DEVICE_FATAL", "PORT_ACTIVE", "PORT_ERR", "LID_CHANGE", "PKEY_CHANGE", "SM_CHANGE",
	"SRQ_ERR", "SRQ_LIMIT_REACHED", "QP_LAST_WQE_REACHED", "CLIENT_REREGISTER", "GID_CHANGE", "WQ_FATAL",
}

func (k EventKind) String() string {
	if int(k) < len(eventNames) {
		return eventNames[k]
	}
	return fmt.Sprintf("event %d", uint8(k))
}

// Event is an asynchronous event. QP is 0 unless it concerns a queue pair.
type Event struct {
	Kind EventKind
	QP   uint32
}
