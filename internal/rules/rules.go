// Package rules is what follows from the messenger's settings. The planner checks by
// it, and the messenger builds by it.
package rules

import "github.com/rdmactl/rdmactl/msgr"

// PathMTU is the smaller of the MTUs that two ends ask for, or 0 if neither does.
func PathMTU(s, peer *msgr.QPSettings) int {
	if s.MTU == 0 || peer.MTU == 0 {
		return max(s.MTU, peer.MTU)
	}
	return min(s.MTU, peer.MTU)
}

// Bounds of the wire formats.
const (
	MaxMessageSize   = 1 << 30
	MinSegmentSize   = 64
	MaxSegmentSize   = 1 << 30
	MaxRingSize      = 1 << 30
	MaxDatagramLinks = 1 << 14 // per traffic
	MaxDatagramDepth = 1 << 14
)

// ExtraReceives is how many receives an end posts beyond RecvDepth. They take
// the peer's reports of free ring space, and need no buffer.
func ExtraReceives(s msgr.Segmentation) int {
	if s.Transfer == msgr.TransferWriteImm {
		return 2
	}
	return 0
}

// PolicyOf is the zero policy for a pattern that has none.
func PolicyOf(fc msgr.FlowControl) msgr.Policy {
	policy, _ := msgr.LookupPolicy(fc.Policy)
	return policy
}

// PreventsRNR reports whether the policy promises that no send meets an empty
// receive queue.
func PreventsRNR(p msgr.PolicyName) bool {
	policy, _ := msgr.LookupPolicy(p)
	return policy.PreventsRNR
}

// ReceivesNeeded is how many receives an end must post for its window: its
// own window, and one for each update that its peer can have in flight.
func ReceivesNeeded(local, peer msgr.FlowControl) int {
	return local.Window + peer.Window/peer.Threshold
}

// SegmentSize is the largest segment of a connection: the smaller of its ends'.
func SegmentSize(local, peer *msgr.Settings) int {
	return min(local.Segmentation.Size, peer.Segmentation.Size)
}

// MaxBatch is the most completions that one poll may ask for.
const MaxBatch = 4096
