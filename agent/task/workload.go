// Package task is what a plan asks of an agent: its workloads, faults and programs,
// and where it runs them. The types mirror the blocks of a spec.
package task

import "time"

// Workload is what a traffic block asks of each of its flows.
type Workload struct {
	Name          string
	Pattern       Pattern
	Sizes         Sizes
	ReplySizes    Sizes // only for PatternRPC
	Messages      int64 // per flow; 0 to run for the case's duration
	Depth         int   // messages or requests outstanding per flow
	Bidirectional bool
	Rate          float64  // messages per second per flow; 0 for a closed loop
	Arrivals      Arrivals // only with a Rate
	ConsumeTime   time.Duration
	Verify        bool
	PersistPath   string // only for PatternWriteFlush
}

// Pattern is the shape of a flow's exchange.
type Pattern string

// The patterns.
const (
	PatternStream     Pattern = "stream"
	PatternPingPong   Pattern = "pingpong"
	PatternRPC        Pattern = "rpc"
	PatternWriteFlush Pattern = "write_flush"
	PatternDatagram   Pattern = "datagram"

	PatternRawWrite  Pattern = "raw_write"
	PatternRawRead   Pattern = "raw_read"
	PatternRawSend   Pattern = "raw_send"
	PatternRawAtomic Pattern = "raw_atomic"
)

// Raw reports whether the pattern is bare verbs, with no messenger.
func (p Pattern) Raw() bool { return p == PatternRawSend || p.OneSided() }

// OneSided reports whether the far end's application sees nothing of the pattern.
func (p Pattern) OneSided() bool {
	return p == PatternRawWrite || p == PatternRawRead || p == PatternRawAtomic
}

// Answered reports whether the sender learns that each message was delivered. It
// then counts the deliveries, and otherwise the receiver does.
func (p Pattern) Answered() bool { return p != PatternStream && p != PatternRawSend }

// AtomicSize is the size of each message of PatternRawAtomic.
const AtomicSize = 8

// Arrivals is how an open loop spaces its messages.
type Arrivals string

// The arrival processes.
const (
	ArrivalsUniform Arrivals = "uniform"
	ArrivalsPoisson Arrivals = "poisson"
)

// Sizes is a weighted mix of message sizes, smallest first.
type Sizes []Size

// Size is one message size in a mix.
type Size struct {
	Label  string // as the spec spelt it
	Bytes  int
	Weight float64 // above 0
}

// Largest is the largest size in the mix, or 0 if it is empty.
func (s Sizes) Largest() int {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].Bytes
}
