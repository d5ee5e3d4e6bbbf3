package endpoint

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
