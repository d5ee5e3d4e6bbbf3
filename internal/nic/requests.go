package nic

import "github.com/rdmactl/rdmactl/msgr/verbs"

// Requests is how a driver sizes its queues.
type Requests struct {
	// Overhead, if above 0, says that the send queue's limit counts blocks and not requests.
	// It is the bytes that each request takes beside its gather list or inline data.
	Overhead, DatagramOverhead int
	// NoEmptyQueue says that it refuses a queue of depth 0, even one that is never used.
	NoEmptyQueue bool
	// ChecksAtomics says that on a device with no atomics it refuses a queue pair that would allow them.
	ChecksAtomics bool

	Source string
}

const (
	blockBytes        = 64
	pieceBytes        = 16
	inlineHeaderBytes = 4
)

// SendDepth is the deepest send queue that a device allows for the requests of a queue pair.
func SendDepth(device *verbs.Info, qp *verbs.QPConfig) int {
	r := &Named(device.Driver).Requests
	if r.Overhead == 0 {
		return device.MaxQueueDepth
	}
	size := r.Overhead
	if qp.Transport == verbs.UD {
		size = r.DatagramOverhead
	}
	size += max(max(qp.MaxSGE, 1)*pieceBytes, inlineHeaderBytes+qp.MaxInline)
	return device.MaxQueueDepth / ((size + blockBytes - 1) / blockBytes)
}
