package ibv

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

type completionQueue struct {
	caller          native.Caller
	handle, channel uintptr
	poll, notify    uintptr
	polled          []abi.WC
	fd              int
	bursts          burstChain
	// ibv_get_cq_event insists on saying which queue the event is for.
	eventCQ, eventContext uintptr
}

func (d *device) CreateCQ(depth int) (verbs.CQ, error) {
	if err := d.checkLimit("the CQ depth", depth, 1, d.info.MaxCQDepth); err != nil {
		return nil, err
	}
	cq := &completionQueue{poll: d.provider().PollCQ, notify: d.provider().ReqNotifyCQ}
	if err := cq.create(d, depth); err != nil {
		return nil, errors.Join(fmt.Errorf("create a CQ of %d on %s: %w", depth, d.info.Name, blameMemlock(err)), cq.Close())
	}
	return cq, nil
}

func (c *completionQueue) create(d *device, depth int) (err error) {
	// Devices round the depth up, to a power of two at most. Pages that no poll
	// reaches cost nothing.
	if c.polled, err = mapArray[abi.WC](2 * depth); err != nil {
		return err
	}
	if c.channel, err = ibvCreateCompChannel.New(d.context); err != nil {
		return err
	}
	c.fd = int(native.At[abi.CompChannel](c.channel).FD)
	if err := unix.SetNonblock(c.fd, true); err != nil {
		return err
	}
	vector := (d.cqs.Add(1) - 1) % uint32(max(d.provider().CompVectors, 1))
	c.handle, err = ibvCreateCQ.New(d.context, uintptr(depth), 0, c.channel, uintptr(vector))
	return err
}

func (c *completionQueue) Poll(dst []verbs.Completion) (int, error) {
	if c.handle == 0 {
		return 0, errClosed
	}
	room := min(len(dst), len(c.polled))
	n := int(c.caller.Call(c.poll, c.handle, uintptr(room), native.Address(unsafe.SliceData(c.polled))))
	if n < 0 {
		return 0, fmt.Errorf("ibv_poll_cq returned %d", n)
	}
	polled, dst := c.polled[:n], dst[:n]
	for i := range polled {
		from, to := &polled[i], &dst[i]
		to.ID = from.ID
		to.Status = verbs.Status(from.Status)
		to.Kind = verbs.CompletionKind(from.Opcode)
		to.HasImm = from.Flags&abi.WCWithImm != 0
		to.Imm = from.Imm
		to.Length = from.Length
		to.QP = from.QP
		to.VendorError = from.VendorError
	}
	return n, nil
}

func (c *completionQueue) Arm() error {
	if c.handle == 0 {
		return errClosed
	}
	if status := c.caller.Call(c.notify, c.handle, 0, 0); status != 0 {
		return fmt.Errorf("ibv_req_notify_cq: %w", native.Errno(status))
	}
	return nil
}

func (c *completionQueue) TakeEvent() bool {
	if c.handle == 0 || !ibvGetCQEvent.Try(c.channel, uintptr(unsafe.Pointer(&c.eventCQ)), uintptr(unsafe.Pointer(&c.eventContext))) {
		return false
	}
	ibvAckCQEvents.Void(c.handle, 1)
	return true
}

func (c *completionQueue) FD() int { return c.fd }

func (c *completionQueue) Close() error {
	if err := release(ibvDestroyCQ, &c.handle); err != nil {
		return err
	}
	return errors.Join(release(ibvDestroyCompChannel, &c.channel), unmapArray(&c.polled), unmapArray(&c.bursts.requests))
}
