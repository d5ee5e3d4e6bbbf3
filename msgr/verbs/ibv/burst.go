package ibv

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// burstChain holds copies of one queue pair's request. The queue pairs of a send CQ take
// turns with it, so that it stays in the cache however many they are.
type burstChain struct {
	chain[abi.SendWR]
	holder *burst
	piece  verbs.SGE
}

// burst is the request that a queue pair repeats.
type burst struct {
	chain   *burstChain
	length  int
	piece   [1]verbs.SGE
	request [1]abi.SendWR
}

// SetBurst says what PostBursts posts: lists of length copies of a request with at most one piece.
// Both are for the goroutine that polls the send CQ.
func (q *queuePair) SetBurst(request *verbs.SendRequest, length int) (err error) {
	switch {
	case q.handle == 0:
		return errClosed
	case q.transport == verbs.UD || len(request.Gather) > 1:
		return errors.New("a burst needs a connection, and requests of one piece")
	case q.transport == verbs.UC && request.Op.Fetches():
		return fmt.Errorf("UC has no %v", request.Op)
	}
	b, c := &q.burst, q.burst.chain
	if c.holder = nil; len(c.requests) < length {
		if err := unmapArray(&c.requests); err != nil {
			return err
		}
		if c.chain, err = newSendChain(q.sends.post, length); err != nil {
			return err
		}
	}
	b.length, b.request = length, [1]abi.SendWR{}
	copy(b.piece[:], request.Gather)
	fillSends(b.request[:], unsafe.Slice(request, 1))
	return nil
}

// PostBursts posts count requests, in a call for each list. It signals the last of each, and adds
// the number of requests before that one to the low half of id for its ID.
func (q *queuePair) PostBursts(id uint64, count int) error {
	b, c := &q.burst, q.burst.chain
	if q.handle == 0 || b.length == 0 {
		return errors.New("there is no burst to post")
	}
	if c.holder != b {
		c.hold(b)
	}
	flags := b.request[0].Flags
	for posted := 0; posted < count; {
		length := min(b.length, count-posted)
		posted += length
		last := &c.requests[length-1]
		last.ID, last.Flags = id>>32<<32|uint64(uint32(id)+uint32(posted-1)), flags|abi.SendSignaled
		status := c.submit(q.handle, &last.Next)
		if last.Flags = flags; status != 0 {
			return q.sendError(&verbs.SendRequest{Gather: b.piece[:b.request[0].NumSGE], Inline: flags&abi.SendInline != 0}, status)
		}
	}
	return nil
}

// hold changes only the destination where that is enough, as it is among the connections of one traffic.
func (c *burstChain) hold(b *burst) {
	from, list := &b.request[0], c.requests[:b.length]
	if h := c.holder; h != nil && h.length == b.length && h.isLike(b) {
		id, target, key := from.ID, from.Target, from.RKeyOrQP
		for i := range list {
			list[i].ID, list[i].Target, list[i].RKeyOrQP = id, target, key
		}
	} else {
		for i := range list {
			next := list[i].Next
			list[i] = *from
			list[i].Next, list[i].SGList = next, native.Address(&c.piece)
		}
	}
	c.holder, c.piece = b, b.piece[0]
}

func (b *burst) isLike(other *burst) bool {
	x, y := &b.request[0], &other.request[0]
	return x.Opcode == y.Opcode && x.Opcode <= uint32(verbs.OpRead) && x.Flags == y.Flags && x.NumSGE == y.NumSGE && x.Imm == y.Imm
}
