package conformance

import (
	"slices"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const atomicSize = 8

var immediate = verbs.Immediate{1, 2, 3, 0xf4}

// message is a signalled send of the first length bytes of memory.
func (e *end) message(length int) verbs.SendRequest {
	request := verbs.SendRequest{Op: verbs.OpSend, Signal: true}
	if length > 0 {
		request.Gather = []verbs.SGE{e.memory.SGE(0, length)}
	}
	return request
}

func (e *end) write(length int, to verbs.RemoteAddr) verbs.SendRequest {
	request := e.message(length)
	request.Op, request.Remote = verbs.OpWrite, to
	return request
}

func read(from verbs.RemoteAddr, into ...verbs.SGE) verbs.SendRequest {
	return verbs.SendRequest{Op: verbs.OpRead, Signal: true, Remote: from, Gather: into}
}

// fetchAdd and compareSwap put what the target held in the given slot of memory.
func (e *end) fetchAdd(slot int, target verbs.RemoteAddr, add uint32) verbs.SendRequest {
	request := read(target, e.memory.SGE(slot*atomicSize, atomicSize))
	request.Op, request.Add = verbs.OpFetchAdd, add
	return request
}

func (e *end) compareSwap(slot int, target verbs.RemoteAddr, compare, swap uint64) verbs.SendRequest {
	request := e.fetchAdd(slot, target, 0)
	request.Op, request.Compare, request.Swap = verbs.OpCompareSwap, compare, swap
	return request
}

// handle addresses datagrams from one side to the other. It is made before the queue
// pairs, so that it outlives their sends.
func (r *rig) handle() verbs.AH {
	ah := must(r.Devices[0].CreateAH(verbs.Route{Local: r.Devices[0].Info().Addresses[0], Peer: r.Devices[1].Info().Addresses[0]}))
	r.later(ah.Close)
	return ah
}

// datagrams makes two UD ends, and a function for a send from the first to an end on the other side.
func (r *rig) datagrams() (a, b *end, datagram func(length int, to *end) verbs.SendRequest) {
	ah := r.handle()
	a, b = r.newEnd(0, over(verbs.UD)), r.newEnd(1, over(verbs.UD))
	return a, b, func(length int, to *end) verbs.SendRequest {
		request := a.message(length)
		request.AH, request.PeerQP = ah, to.Number()
		return request
	}
}

func unsignalled(request verbs.SendRequest) verbs.SendRequest {
	request.Signal = false
	return request
}

func withImmediate(request verbs.SendRequest) verbs.SendRequest {
	request.Op++ // each operation is followed by its form with an immediate
	request.Imm = immediate
	return request
}

func times[T any](count int, value T) []T { return slices.Repeat([]T{value}, count) }

// pattern fills bytes so that any shift shows, and returns a copy.
func pattern(bytes []byte) []byte {
	for i := range bytes {
		bytes[i] = byte(1 + i%251 + i/(251*251))
	}
	return slices.Clone(bytes)
}
