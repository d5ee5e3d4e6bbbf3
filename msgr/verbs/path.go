package verbs

import (
	"net/netip"
	"time"
)

// Info describes an open port and the limits of its device.
type Info struct {
	Name       string
	Driver     string // such as mlx5; empty unless it is a NIC's that rdmactl knows
	Port       int
	InfiniBand bool // the link layer; otherwise Ethernet
	MTU        int  // active, in bytes
	// Addresses are those the port may use, best first. There is at least one.
	Addresses []Address

	MaxQueueDepth int
	MaxCQDepth    int
	MaxSRQDepth   int
	MaxSGE        int
	MaxRdAtomic   int
	NoAtomics     bool
}

// Address is one way to reach a port.
type Address struct {
	LID      uint16     // InfiniBand only
	GID      netip.Addr // always 16 bytes long
	GIDIndex int
	// IP is the port's IP address with the length of its subnet. InfiniBand
	// has one only with IPoIB.
	IP netip.Prefix
	// RoCEv1 marks a GID that is not routed, and reaches only its own kind.
	RoCEv1 bool
	// PKey is an InfiniBand partition that the port is in, with its top bit set for a full
	// member. It is 0 on Ethernet.
	PKey      uint16
	PKeyIndex int
}

// Route leads from a local address to a peer's.
type Route struct {
	Local, Peer  Address
	TrafficClass uint8
	ServiceLevel uint8
	// FlowLabel, unless it is 0, is what switches choose a path by. On RoCE v2 it sets the UDP source port.
	FlowLabel uint32
}

// MaxFlowLabel is the largest that a packet has room for.
const MaxFlowLabel = 1<<20 - 1

// Path is all that connects an RC or UC queue pair to its peer.
type Path struct {
	Route
	PeerQP           uint32
	SendPSN, RecvPSN uint32 // 24 bits each
	MTU              int    // bytes
	AckTimeout       AckTimeout
	Retry            uint8
	RNRRetry         uint8 // RNRRetryForever, or a count
	RNRDelay         RNRDelay
	MaxRdAtomic      uint8 // reads and atomics that this end may have outstanding
	PeerRdAtomic     uint8 // those it accepts from the peer
}

// RNRRetryForever is the RNR retry count that never runs out.
const RNRRetryForever = 7

// AckTimeout is the 5-bit code of the time a sender waits for an acknowledgement.
type AckTimeout uint8

// Duration is the time that the code stands for. Code 0 never expires and gives 0.
func (t AckTimeout) Duration() time.Duration {
	if t == 0 {
		return 0
	}
	return 4096 * time.Nanosecond << t
}

// RNRDelay is the 5-bit code of the time a receiver that is not ready asks the
// sender to wait.
type RNRDelay uint8

// Duration is the time that the code stands for. Code 0 is the longest.
func (d RNRDelay) Duration() time.Duration {
	const unit = 10 * time.Microsecond
	switch {
	case d == 0:
		return unit << 16
	case d == 1:
		return unit
	case d%2 == 0:
		return unit << (d / 2)
	default:
		return 3 * unit << (d/2 - 1)
	}
}

// Counters are a port's own counters, under the driver's names.
type Counters map[string]uint64
