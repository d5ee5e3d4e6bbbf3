package sim

import (
	"errors"
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var errUsesSRQ = errors.New("post receive: the queue pair takes its receives from a shared queue")

// recvQueue holds posted receives. A slot is free again only once its
// completion has been polled.
type recvQueue struct {
	posted ring[verbs.RecvRequest]
	free   int
}

func newRecvQueue(depth int) *recvQueue {
	return &recvQueue{posted: newRing[verbs.RecvRequest](depth), free: depth}
}

func (rq *recvQueue) post(requests []verbs.RecvRequest) (int, error) {
	n := min(len(requests), rq.free)
	rq.posted.reserve(n)
	for _, request := range requests[:n] {
		*rq.posted.push() = request
	}
	rq.free -= n
	if n < len(requests) {
		return n, verbs.ErrQueueFull
	}
	return n, nil
}

func (q *queuePair) PostRecv(requests []verbs.RecvRequest) (int, error) {
	switch {
	case q.closed:
		return 0, fmt.Errorf("post receive: queue pair %w", errClosed)
	case q.srq != nil:
		return 0, errUsesSRQ
	}
	n, err := q.rq.post(requests)
	if q.state == verbs.StateError {
		q.flushReceives()
	}
	return n, err
}

type sharedQueue struct {
	device *Device
	rq     *recvQueue
	users  int
	closed bool
}

// CreateSRQ implements [verbs.Device].
func (d *Device) CreateSRQ(depth int) (verbs.SRQ, error) {
	if err := d.admit("create SRQ", limit{"the depth", depth, 1, d.limits().MaxSRQDepth}); err != nil {
		return nil, err
	}
	d.open++
	return &sharedQueue{device: d, rq: newRecvQueue(depth)}, nil
}

func (s *sharedQueue) PostRecv(requests []verbs.RecvRequest) (int, error) {
	if s.closed {
		return 0, fmt.Errorf("post receive: SRQ %w", errClosed)
	}
	return s.rq.post(requests)
}

func (s *sharedQueue) Close() error {
	switch {
	case s.closed:
		return fmt.Errorf("close SRQ: %w", errClosed)
	case s.users > 0:
		return fmt.Errorf("close SRQ on %s: a queue pair still uses it", s.device.name)
	}
	s.closed = true
	s.device.open--
	return nil
}
