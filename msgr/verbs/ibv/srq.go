package ibv

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

type sharedQueue struct {
	handle   uintptr
	receives receiveChain
}

func (d *device) CreateSRQ(depth int) (verbs.SRQ, error) {
	if err := d.checkLimit("the shared receive queue's depth", depth, 1, d.info.MaxSRQDepth); err != nil {
		return nil, err
	}
	attr := abi.SRQInitAttr{MaxWR: uint32(depth), MaxSGE: 1}
	handle, err := ibvCreateSRQ.New(d.pd, uintptr(unsafe.Pointer(&attr)))
	if err != nil {
		return nil, fmt.Errorf("create a shared receive queue of %d on %s: %w", depth, d.info.Name, blameMemlock(err))
	}
	s := &sharedQueue{handle: handle}
	if err := s.receives.create(d.provider().PostSRQRecv, int(attr.MaxWR)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *sharedQueue) PostRecv(requests []verbs.RecvRequest) (int, error) {
	return s.receives.postTo(s.handle, "ibv_post_srq_recv", requests)
}

func (s *sharedQueue) Close() error {
	if err := release(ibvDestroySRQ, &s.handle); err != nil {
		return err
	}
	return unmapArray(&s.receives.requests)
}
