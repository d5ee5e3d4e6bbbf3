package ibv

import (
	"errors"
	"fmt"
	"syscall"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// chain is a list of work requests in mapped memory, linked once and for all.
// A post fills in a prefix, cuts the list there for the call, and mends it.
//
// The requests point at the caller's own gather lists, which saves copying them.
// That is sound while those are on the heap, which does not move, and alive:
// each post keeps its argument in a field during the call to ensure both.
type chain[WR any] struct {
	caller   native.Caller
	post     uintptr // the provider's function
	requests []WR
	refused  uintptr // where the provider says which request failed
}

// newChain has room for more requests than a queue of that depth can take.
func newChain[WR any](post uintptr, depth int, next func(*WR) *uintptr) (chain[WR], error) {
	requests, err := mapArray[WR](depth + 1)
	for i := 1; i < len(requests); i++ {
		*next(&requests[i-1]) = native.Address(&requests[i])
	}
	return chain[WR]{post: post, requests: requests}, err
}

func newSendChain(post uintptr, depth int) (chain[abi.SendWR], error) {
	return newChain(post, depth, func(wr *abi.SendWR) *uintptr { return &wr.Next })
}

// submit posts the requests up to the one whose link is last. It returns the
// provider's status.
func (c *chain[WR]) submit(queue uintptr, last *uintptr) int32 {
	next := *last
	*last, c.refused = 0, 0
	status := c.caller.Call(c.post, queue, native.Address(unsafe.SliceData(c.requests)), native.Address(&c.refused))
	*last = next
	return status
}

// accepted is how many requests a failed post took.
func (c *chain[WR]) accepted() int {
	if c.refused == 0 {
		return 0
	}
	return int((c.refused - native.Address(&c.requests[0])) / unsafe.Sizeof(c.requests[0]))
}

func postError(call string, status int32) error {
	if errno := native.Errno(status); errno != syscall.ENOMEM {
		return fmt.Errorf("%s: %w", call, errno)
	}
	return verbs.ErrQueueFull
}

// receiveChain posts to a queue pair or a shared receive queue.
type receiveChain struct {
	chain[abi.RecvWR]
	posting []verbs.RecvRequest
}

func (c *receiveChain) create(post uintptr, depth int) (err error) {
	c.chain, err = newChain(post, depth, func(wr *abi.RecvWR) *uintptr { return &wr.Next })
	return err
}

func (c *receiveChain) postTo(queue uintptr, call string, requests []verbs.RecvRequest) (int, error) {
	if queue == 0 {
		return 0, errClosed
	}
	done := 0
	for done < len(requests) {
		batch := requests[done:min(len(requests), done+len(c.requests))]
		wrs := c.requests[:len(batch)]
		for i := range batch {
			request, wr := &batch[i], &wrs[i]
			wr.ID = request.ID
			wr.SGList = native.Address(&request.Buffer)
			// To mlx5 a piece of length 0 is one of 2 GiB.
			wr.NumSGE = int32(min(request.Buffer.Length, 1))
		}
		c.posting = batch
		status := c.submit(queue, &wrs[len(wrs)-1].Next)
		c.posting = nil
		if status != 0 {
			return done + c.accepted(), postError(call, status)
		}
		done += len(batch)
	}
	return done, nil
}

func (q *queuePair) PostRecv(requests []verbs.RecvRequest) (int, error) {
	if q.shared {
		return 0, errors.New("the queue pair takes its receives from a shared queue")
	}
	return q.receives.postTo(q.handle, "ibv_post_recv", requests)
}

func (q *queuePair) PostSend(requests []verbs.SendRequest) (int, error) {
	if q.handle == 0 {
		return 0, errClosed
	}
	done := 0
	for done < len(requests) {
		batch := requests[done:min(len(requests), done+len(q.sends.requests))]
		wrs := q.sends.requests[:len(batch)]
		fillSends(wrs, batch)
		switch q.transport {
		case verbs.UC:
			if wrs = wrs[:beforeFetch(batch)]; len(wrs) == 0 {
				return done, fmt.Errorf("UC has no %v", batch[0].Op)
			}
		case verbs.UD:
			if wrs = wrs[:addressDatagrams(wrs, batch)]; len(wrs) == 0 {
				return done, errors.New("a datagram must be a send, with an open address handle from its own device")
			}
		}
		q.posting = batch
		status := q.sends.submit(q.handle, &wrs[len(wrs)-1].Next)
		q.posting = nil
		if status != 0 {
			done += q.sends.accepted()
			return done, q.sendError(&requests[done], status)
		}
		done += len(wrs)
	}
	return done, nil
}

// fillSends is the inner loop of every sender.
func fillSends(wrs []abi.SendWR, requests []verbs.SendRequest) {
	wrs = wrs[:len(requests)]
	for i := range requests {
		request, wr := &requests[i], &wrs[i]
		wr.ID = request.ID
		wr.SGList = native.Address(unsafe.SliceData(request.Gather))
		wr.NumSGE = int32(len(request.Gather))
		wr.Opcode = uint32(request.Op)
		wr.Flags = bit(request.Signal)*abi.SendSignaled | bit(request.Inline)*abi.SendInline
		wr.Imm = request.Imm
		wr.Target = request.Remote.Addr
		wr.RKeyOrQP = request.Remote.RKey
		if request.Op > verbs.OpRead {
			fillAtomic((*abi.AtomicWR)(unsafe.Pointer(wr)), request)
		}
	}
}

func fillAtomic(wr *abi.AtomicWR, request *verbs.SendRequest) {
	wr.Add, wr.Swap, wr.RKey = uint64(request.Add), 0, request.Remote.RKey
	if request.Op == verbs.OpCompareSwap {
		wr.Add, wr.Swap = request.Compare, request.Swap
	}
}

// beforeFetch is how many requests come before the first read or atomic. Providers take
// one on UC, and the device then fails the queue pair.
func beforeFetch(requests []verbs.SendRequest) int {
	for i := range requests {
		if requests[i].Op.Fetches() {
			return i
		}
	}
	return len(requests)
}

func bit(set bool) uint32 {
	if set {
		return 1
	}
	return 0
}

// addressDatagrams stops at the first request that a provider would crash on,
// and returns how many came before it.
func addressDatagrams(wrs []abi.SendWR, requests []verbs.SendRequest) int {
	for i := range requests {
		request, wr := &requests[i], &wrs[i]
		ah, ok := request.AH.(*addressHandle)
		if !ok || ah.handle == 0 || request.Op != verbs.OpSend && request.Op != verbs.OpSendImm {
			return i
		}
		wr.Target, wr.RKeyOrQP, wr.QKey = uint64(ah.handle), request.PeerQP, datagramKey
	}
	return len(requests)
}

// sendError tells a full queue from a request that can never fit, since mlx5
// answers ENOMEM to both.
func (q *queuePair) sendError(request *verbs.SendRequest, status int32) error {
	if len(request.Gather) > int(q.granted.MaxSendSGE) {
		return fmt.Errorf("ibv_post_send: %d gather pieces, and the queue pair takes %d", len(request.Gather), q.granted.MaxSendSGE)
	}
	if request.Inline {
		var length uint64
		for _, piece := range request.Gather {
			length += uint64(piece.Length)
		}
		if length > uint64(q.granted.MaxInline) {
			return fmt.Errorf("ibv_post_send: %d bytes inline, and the queue pair takes %d", length, q.granted.MaxInline)
		}
	}
	return postError("ibv_post_send", status)
}
