package messenger

import (
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// recvPool is the buffers behind one receive queue, a connection's own or shared.
type recvPool struct {
	endpoint *Endpoint
	queue    verbs.ReceiveQueue
	memory   buffers // of size 0 if no payload is received
	posted   int
	freed    []verbs.RecvRequest
}

// newRecvPool makes a pool whose buffers all go out at the first repost.
func newRecvPool(e *Endpoint, queue verbs.ReceiveQueue, memory buffers, count int) *recvPool {
	p := &recvPool{endpoint: e, queue: queue, memory: memory, freed: make([]verbs.RecvRequest, 0, count)}
	for buffer := range count {
		p.free(uint32(buffer))
	}
	return p
}

// take is find, and counts the receive as used.
func (p *recvPool) take(c *verbs.Completion) (buffer uint32, data []byte, ok bool) {
	if buffer, data, ok = p.find(c); ok {
		p.posted--
	}
	return buffer, data, ok
}

// find gives the buffer that a completion names, and the bytes that it holds.
// It reports false if the device named no buffer, or more than fits one.
func (p *recvPool) find(c *verbs.Completion) (buffer uint32, data []byte, ok bool) {
	length := int(c.Length)
	if c.Kind == verbs.WriteArrived {
		length = 0
	}
	if c.ID >= uint64(cap(p.freed)) || length > p.memory.size {
		return 0, nil, false
	}
	return uint32(c.ID), p.memory.bytes(int(c.ID)*p.memory.size, length), true
}

func (p *recvPool) free(buffer uint32) {
	p.memory.release(int(buffer))
	request := verbs.RecvRequest{ID: uint64(buffer)}
	if p.memory.size > 0 {
		request.Buffer = p.memory.sge(int(buffer)*p.memory.size, p.memory.size)
	}
	p.freed = append(p.freed, request)
}

// recycle posts a receive again that has just completed.
func (p *recvPool) recycle(buffer uint32) {
	p.posted--
	p.free(buffer)
	p.postFreed()
}

// repost must come before every send, because a send may advertise the buffers.
func (p *recvPool) repost() {
	if len(p.freed) > 0 {
		p.postFreed()
	}
}

func (p *recvPool) postFreed() {
	n, err := p.queue.PostRecv(p.freed)
	if err != nil {
		p.endpoint.fail(Failf(msgr.CauseWorkRequestError, "posting a receive failed: %v", err))
	}
	p.posted += n
	p.freed = p.freed[:0]
}
