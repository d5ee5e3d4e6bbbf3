// Package verbs is the device interface under the messenger: the part of RDMA
// verbs that rdmactl uses, with posts and polls in batches over slices that the
// caller owns. Package ibv implements it on libibverbs and package sim in
// virtual time.
//
// No call blocks. A queue is used by one goroutine at a time, and different
// queues may be used concurrently on a real device. Posting and polling do not
// allocate. Close things in the reverse order of their creation.
package verbs

import (
	"errors"
	"fmt"
)

// ErrQueueFull is returned by a post to a queue that has no free slot.
var ErrQueueFull = errors.New("work queue is full")

// Device is one port of an open RDMA device, with one protection domain.
type Device interface {
	Info() Info
	// Register maps size zeroed bytes outside the Go heap and pins them.
	Register(size int, access Access) (*Region, error)
	// Deregister unpins and unmaps a region.
	Deregister(*Region) error
	// CreateCQ makes a queue of at least depth completions, with an event
	// channel of its own.
	CreateCQ(depth int) (CQ, error)
	CreateSRQ(depth int) (SRQ, error)
	// CreateQP returns a queue pair that accepts receives but is not connected.
	// A UD queue pair needs no connection and is ready to send.
	CreateQP(QPConfig) (QP, error)
	// CreateAH makes the handle that addresses UD sends along a route.
	CreateAH(Route) (AH, error)
	// NextEvent takes and acknowledges one asynchronous event, if one waits.
	NextEvent() (Event, bool)
	// Counters reads the port's own counters, fresh, under the driver's names.
	// A device that has none returns an empty map.
	Counters() (Counters, error)
	Close() error
}

// Access says what a peer may do to a region. Local access is always allowed.
type Access uint8

// The access rights of a region.
const (
	LocalOnly    Access = 0
	RemoteWrite  Access = 1
	RemoteRead   Access = 2
	RemoteAtomic Access = 4
)

// RelaxedOrdering lets a NIC write to a region in any order, if it can. What arrives there
// is still whole once a completion says so. A Polled region has none to wait for, and is never relaxed.
const RelaxedOrdering Access = 32

// What may be asked of a region beside its rights.
const (
	// Polled is for memory that its owner spins on, to see a peer's write land. The simulator
	// then treats such a write as it does a completion, since its pollers do not spin.
	Polled Access = 64
	// HugePages puts the region on pages of 2 MiB. The simulator refuses it.
	HugePages Access = 128
)

// Region is registered memory. Addr is the address of Bytes[0] in work requests.
type Region struct {
	Bytes      []byte
	Addr       uint64
	LKey, RKey uint32
}

// SGE names length bytes of the region, starting at offset.
func (r *Region) SGE(offset, length int) SGE {
	return SGE{Addr: r.Addr + uint64(offset), Length: uint32(length), LKey: r.LKey}
}

// Remote names the byte at offset for a peer.
func (r *Region) Remote(offset int) RemoteAddr {
	return RemoteAddr{Addr: r.Addr + uint64(offset), RKey: r.RKey}
}

// CQ is a completion queue.
type CQ interface {
	// Poll moves waiting completions into dst and returns how many.
	Poll(dst []Completion) (int, error)
	// Arm asks for one event, at the next completion. Completions that are
	// already waiting raise none.
	Arm() error
	// TakeEvent takes and acknowledges one event, if one waits.
	TakeEvent() bool
	// FD is readable while an event waits. It is -1 on the simulator.
	FD() int
	Close() error
}

// ReceiveQueue is where receives are posted: a queue pair or a shared queue.
type ReceiveQueue interface {
	// PostRecv posts requests in order, and returns how many were accepted.
	PostRecv([]RecvRequest) (int, error)
}

// SRQ is a receive queue shared by several queue pairs.
type SRQ interface {
	ReceiveQueue
	Close() error
}

// AH is an address handle.
type AH interface {
	Close() error
}

// QP is a queue pair.
type QP interface {
	ReceiveQueue
	Number() uint32
	// Connect takes an RC or UC queue pair to the ready-to-send state. UC ignores
	// the path's timers, retries and limits on reads.
	Connect(Path) error
	// PostSend posts requests in order, and returns how many were accepted.
	// The slice and its gather lists may be reused at once. The memory they
	// name may be reused after completion, or at once if Inline is set.
	PostSend([]SendRequest) (int, error)
	// Query reads back what the device holds for this queue pair.
	Query() (QPAttributes, error)
	// Break moves the queue pair to the error state, which flushes its work.
	Break() error
	Close() error
}

// Transport is the service type of a queue pair.
type Transport uint8

// The transports: reliable connection, unreliable datagram and unreliable connection.
const (
	RC Transport = iota
	UD
	UC
)

func (t Transport) String() string {
	if names := [...]string{RC: "RC", UD: "UD", UC: "UC"}; int(t) < len(names) {
		return names[t]
	}
	return fmt.Sprintf("transport %d", uint8(t))
}

// GRHSize is the room that a UD receive must leave before the payload. It is
// counted in the completion's Length.
const GRHSize = 40

// QPConfig sizes a queue pair. A device may grant more than is asked.
type QPConfig struct {
	Transport      Transport
	SendCQ, RecvCQ CQ
	SRQ            SRQ // if set, it replaces RecvDepth
	SendDepth      int
	RecvDepth      int
	MaxSGE         int // per send; a receive has one
	MaxInline      int
	// PKeyIndex is that of the address which a UD queue pair sends from. A connection takes its path's.
	PKeyIndex int
}

// QPState is the state of a queue pair, numbered as in libibverbs.
type QPState uint8

// The states that this package leads to.
const (
	StateInit  QPState = 1
	StateReady QPState = 3
	StateError QPState = 6
)

// QPAttributes is what a device reports about a queue pair.
type QPAttributes struct {
	State     QPState
	Path      Path // of a connected queue pair; its PSNs move with the traffic
	SendDepth int
	RecvDepth int
	MaxSGE    int
	MaxInline int
}
