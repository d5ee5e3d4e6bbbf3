package observe

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Summary is the little that each sample says about an observed program.
type Summary struct {
	Activity    int64 // grows with every queue pair, post and completion
	Completions int64
	Bytes       int64 // whose requests have completed
	Misused     bool  // strict has found something
}

// Snapshot is a program's ledger at one moment, with the state of its threads.
type Snapshot struct {
	Loaded    bool // into any of its processes
	Gaps      Gaps
	QPs       []QP //nolint:revive // queue pairs, not queries per second
	CQs       []CQ
	Threads   []Thread // that have made calls
	Processes []Process

	ReceivesPosted      int64 // on every queue, the shared ones too
	EmptyPolls, Wakeups int64
	Latency             *latency.Percentiles

	Misuse     *Misuse
	Refusal    *Refusal // the last call that failed, unless the same call has since worked
	MadeToFail FailAt
	Broken     int64 // queue pairs that a fault has broken
}

// Gaps is the set of things that the library could not keep track of.
type Gaps uint8

// The gaps.
const (
	TooManyThreads Gaps = 1 << iota
	TooManyQueues
	UnknownQueue
	DirectAccess
	UnreadableBuffer
	OutOfMemory
)

// Blind says why the ledger cannot stand for what the program did, or "" if it can.
func (s *Snapshot) Blind() string {
	switch {
	case !s.Loaded:
		return "the observer was not loaded into it. It may be linked statically, be set-user-ID, or be built for another C library"
	case s.Gaps&DirectAccess != 0:
		return "it drives its mlx5 queues directly, through mlx5dv, and passes the verbs calls by"
	case s.Gaps&TooManyQueues != 0:
		return fmt.Sprintf("it passed the observer's limit of %d queue pairs, %d CQs or %d SRQs in all", maxQueuePairs, maxCQs, maxSRQs)
	case s.Gaps&TooManyThreads != 0:
		return fmt.Sprintf("it passed the observer's limit of %d threads that make verbs calls", maxThreads)
	case s.Gaps&UnknownQueue != 0:
		return "it uses a kind of queue or request that the observer does not know, such as XRC, raw packets or one from a vendor's library"
	case s.Gaps&OutOfMemory != 0:
		return "the observer ran out of memory"
	case len(s.QPs) == 0 && s.Refusal != nil:
		return "it made no queue pair"
	case len(s.QPs) == 0:
		return "it made no queue pair that the observer saw. A child that is linked statically, or whose environment is cleared, is not seen"
	}
	return ""
}

// Transport is the type of a queue pair.
type Transport string

// The transports.
const (
	RC Transport = "RC"
	UC Transport = "UC"
	UD Transport = "UD"
)

// Address names a queue pair on a fabric.
type Address struct {
	GID    netip.Addr // the zero value where only the LID is known
	LID    uint16
	Number uint32
}

func (a Address) String() string { return fmt.Sprintf("queue pair %d at %s", a.Number, a.Port()) }

// Port is the address without the number.
func (a Address) Port() string {
	if a.LID != 0 || !a.GID.IsValid() {
		return fmt.Sprintf("LID %d", a.LID)
	}
	return a.GID.String()
}

// QP is the ledger of one queue pair.
type QP struct {
	PID       int
	Transport Transport
	// Local and Peer are known once it is connected, or has sent a datagram.
	Local, Peer Address
	ManyPeers   bool // it has sent datagrams to more than one
	WasReset    bool // after it had been used, so its counts and its peer's may differ
	// Active says that the program has connected it, and has not moved it to the error
	// state or destroyed it.
	Active, Destroyed bool
	Disconnected      bool // the program moved it to the error state before anything had failed
	SendCQ, RecvCQ    int  // indexes of Snapshot.CQs, or -1
	Attributes        Attributes

	Posted, Done Tally
	Deepest      int64 // the most sends that were in flight
	Received     int64 // completions that were polled
	BytesIn      int64
	Receives     Receives // its own queue, or the shared one
	SRQ          int      // a number for the shared one, or 0
	// ReceivedAtLastSend is what Received was when it last posted a send.
	ReceivedAtLastSend int64
	// First and Last bound its work on the host's clock. BytesBeforeFirst arrived before that.
	First, Last      time.Duration
	BytesBeforeFirst int64

	Error       verbs.Status // the first that was not a flush
	VendorError uint32
	Flushed     int64
	FailedAt    time.Duration
	Event       string // the last asynchronous error that the program read
}

// Attributes are what a program set on a queue pair.
type Attributes struct {
	SendDepth, MTU               int
	AckTimeout                   verbs.AckTimeout
	RNRDelay                     verbs.RNRDelay
	Retry, RNRRetry, MaxRdAtomic int
	TrafficClass, ServiceLevel   int
}

// Tally counts requests on a send queue.
type Tally struct {
	Requests, Signalled int64
	Messages            int64 // those that take a receive at the peer
	BytesOut, Fetched   int64
}

// Receives is the state of a receive queue.
type Receives struct {
	Depth  int    // that the program asked for
	Ever   int64  // posted
	Posted int64  // and not yet polled
	Fewest *int64 // that a completion left posted
	// Refilled says that it ran out, and was then posted to again.
	Refilled bool
}

// CQ is the ledger of one completion queue.
type CQ struct {
	PID       int
	Size      int
	Demand    int // the most slots that its queue pairs have asked for at one time
	Destroyed bool
	// Channel tells apart the completion channels of a process. It is 0 for none.
	Channel uint64

	Polls     int64
	PolledAgo time.Duration // as far as the agent's looks can tell
	PollRate  float64       // a second, of late
	Poller    Activity      // of the thread that last polled or armed it
	PollerID  int           // that thread

	Armed, OnlySolicited bool
	// Drained says that a poll has come back short since it was last armed or woke the program.
	Drained bool
	Sleeper bool // a thread is in ibv_get_cq_event on its channel

	// Overran says that the program read CQ_ERR. MayHaveOverrun says that the CQ gave all
	// that it holds in a row, and that an asynchronous event then waited unread.
	Overran, MayHaveOverrun bool
}

// Thread is what one thread last did.
type Thread struct {
	PID, ID int
	Calls   []LastCall // oldest first
	// Inside is a call that it is blocked in. A destroy waits for Unacknowledged events.
	Inside         Call
	Unacknowledged int
}

// LastCall is a call, or a run of equal ones.
type LastCall struct {
	Call          Call
	Repeats       int64
	FailedOrEmpty bool
	Site          string
}

// Misuse is the first breach of the verbs contract that strict found.
type Misuse struct {
	Kind         MisuseKind
	QP           uint32
	Value, Limit int64
	Site         string
}

// MisuseKind says what a Misuse's Value and Limit are.
type MisuseKind uint8

// The kinds of misuse.
const (
	Unsignalled        MisuseKind = iota + 1 // sends in flight, and the depth
	TooManySends                             // the same
	TooManyReceives                          // receives posted, and the depth
	BufferChanged                            // the request's number, and the buffer's length
	SendRegionFreed                          // the buffers in use
	ReceiveRegionFreed                       // the same
)

// Refusal is a call that failed.
type Refusal struct {
	Call  Call
	QP    uint32 // or 0
	Error string
	At    time.Duration
	Site  string
}
