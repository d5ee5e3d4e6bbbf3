package ibv

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// datagramKey is the Q_Key of every UD queue pair. One with its top bit set
// would need privileges.
const datagramKey = 0x52444d41

// connectMasks has the attributes that each step of a connection sets.
func (q *queuePair) connectMasks() (rtr, rts uintptr) {
	rtr, rts = abi.MaskAV|abi.MaskPathMTU|abi.MaskDestQP|abi.MaskRQPSN, abi.MaskSQPSN
	if q.transport == verbs.RC {
		rtr |= abi.MaskMaxDestRdAtomic | abi.MaskMinRNRTimer
		rts |= abi.MaskTimeout | abi.MaskRetryCount | abi.MaskRNRRetry | abi.MaskMaxRdAtomic
	}
	return rtr, rts
}

const psnMask = 1<<24 - 1

type queuePair struct {
	handle    uintptr
	transport verbs.Transport
	sends     chain[abi.SendWR]
	burst     burst
	posting   []verbs.SendRequest
	receives  receiveChain
	shared    bool // whether receives come from a shared queue

	device    *device
	number    uint32
	granted   abi.QPCap
	route     verbs.Route
	pkeyIndex int // until it is connected
}

func (d *device) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	attr, err := d.initAttr(config)
	if err != nil {
		return nil, err
	}
	asked := attr // the driver may change it, even as it refuses
	handle, err := ibvCreateQP.New(d.pd, uintptr(unsafe.Pointer(&attr)))
	if err != nil {
		return nil, fmt.Errorf("create a queue pair on %s (%v, %d sends, %d receives, %d gather pieces, %d bytes inline): %w",
			d.info.Name, config.Transport, config.SendDepth, config.RecvDepth, config.MaxSGE, config.MaxInline, d.explainRefusal(asked, err))
	}
	q := &queuePair{
		handle: handle, transport: config.Transport, shared: config.SRQ != nil,
		device: d, number: native.At[abi.QP](handle).Number, granted: attr.Cap,
		pkeyIndex: d.info.Addresses[0].PKeyIndex, burst: burst{chain: &config.SendCQ.(*completionQueue).bursts},
	}
	if config.Transport == verbs.UD {
		q.pkeyIndex = d.usablePKeyIndex(config.PKeyIndex)
	}
	if err := q.start(); err != nil {
		return nil, errors.Join(err, q.Close())
	}
	return q, nil
}

func (d *device) initAttr(config verbs.QPConfig) (abi.QPInitAttr, error) {
	attr := abi.QPInitAttr{Type: abi.QPTypeRC, Cap: abi.QPCap{
		MaxSendWR:  uint32(config.SendDepth),
		MaxSendSGE: uint32(max(config.MaxSGE, 1)),
		MaxInline:  uint32(config.MaxInline),
	}}
	switch config.Transport {
	case verbs.UD:
		attr.Type = abi.QPTypeUD
	case verbs.UC:
		attr.Type = abi.QPTypeUC
	}
	sendCQ, _ := config.SendCQ.(*completionQueue)
	recvCQ, _ := config.RecvCQ.(*completionQueue)
	if sendCQ == nil || recvCQ == nil || sendCQ.handle == 0 || recvCQ.handle == 0 {
		return attr, errors.New("a queue pair needs open send and receive CQs from its own device")
	}
	attr.SendCQ, attr.RecvCQ = sendCQ.handle, recvCQ.handle
	if config.SRQ == nil {
		attr.Cap.MaxRecvWR, attr.Cap.MaxRecvSGE = uint32(config.RecvDepth), 1
	} else if srq, ok := config.SRQ.(*sharedQueue); ok && srq.handle != 0 {
		attr.SRQ, config.RecvDepth = srq.handle, 0
	} else {
		return attr, errors.New("a queue pair's shared receive queue must be open, and from its own device")
	}
	if nic.Named(d.info.Driver).Requests.NoEmptyQueue {
		attr.Cap.MaxSendWR, attr.Cap.MaxRecvWR = max(attr.Cap.MaxSendWR, 1), max(attr.Cap.MaxRecvWR, 1)
	}
	return attr, cmp.Or(
		d.checkLimit("the send depth", config.SendDepth, 0, d.info.MaxQueueDepth),
		d.checkLimit("the receive depth", config.RecvDepth, 0, d.info.MaxQueueDepth),
		d.checkLimit("the gather list's length", config.MaxSGE, 0, d.info.MaxSGE),
		d.checkLimit("the inline size", config.MaxInline, 0, math.MaxInt32),
	)
}

// start takes a new queue pair as far as it can go without a peer.
func (q *queuePair) start() (err error) {
	provider := q.device.provider()
	q.sends, err = newSendChain(provider.PostSend, int(q.granted.MaxSendWR))
	if err != nil {
		return err
	}
	if !q.shared {
		if err := q.receives.create(provider.PostRecv, int(q.granted.MaxRecvWR)); err != nil {
			return err
		}
	}
	// Each region says what a peer may do to it, so the queue pair allows it all.
	const access = abi.AccessRemoteWrite | abi.AccessRemoteRead
	attr := &abi.QPAttr{Port: uint8(q.device.info.Port), PKeyIndex: uint16(q.pkeyIndex), Access: access, QKey: datagramKey}
	if !q.device.info.NoAtomics { // or else mlx5 refuses the queue pair
		attr.Access |= abi.AccessRemoteAtomic
	}
	if q.transport == verbs.UC {
		attr.Access = abi.AccessRemoteWrite
	}
	if q.transport != verbs.UD {
		return q.modify(abi.StateInit, attr, abi.MaskPKeyIndex|abi.MaskPort|abi.MaskAccess)
	}
	if err := q.modify(abi.StateInit, attr, abi.MaskPKeyIndex|abi.MaskPort|abi.MaskQKey); err != nil {
		return err
	}
	if err := q.modify(abi.StateRTR, attr, 0); err != nil {
		return err
	}
	return q.modify(abi.StateRTS, attr, abi.MaskSQPSN)
}

func (q *queuePair) modify(state int32, attr *abi.QPAttr, mask uintptr) error {
	if q.handle == 0 {
		return errClosed
	}
	attr.State = state
	return ibvModifyQP.Do(q.handle, uintptr(unsafe.Pointer(attr)), mask|abi.MaskState)
}

func (q *queuePair) Number() uint32 { return q.number }

func (q *queuePair) Connect(path verbs.Path) error {
	if err := q.connect(path); err != nil {
		return fmt.Errorf("connect queue pair %d on %s from %s to %s: %w", q.number, q.device.info.Name, path.Local, path.Peer, err)
	}
	q.route = path.Route
	return nil
}

func (q *queuePair) connect(path verbs.Path) error {
	if q.transport == verbs.UD {
		return errors.New("only RC and UC queue pairs connect")
	}
	d := q.device
	vector, vectorErr := d.addressVector(path.Route)
	mtu, mtuErr := mtuCode(path.MTU)
	// Drivers cut these down to their fields' widths without a word.
	if err := cmp.Or(vectorErr, mtuErr,
		d.checkLimit("the MTU", path.MTU, 256, d.info.MTU),
		d.checkLimit("the ack timeout's code", int(path.AckTimeout), 0, 31),
		d.checkLimit("the RNR delay's code", int(path.RNRDelay), 0, 31),
		d.checkLimit("the retry count", int(path.Retry), 0, 7),
		d.checkLimit("the RNR retry count", int(path.RNRRetry), 0, 7),
		d.checkLimit("the number of outstanding reads", int(max(path.MaxRdAtomic, path.PeerRdAtomic)), 0, d.info.MaxRdAtomic),
	); err != nil {
		return err
	}
	attr := &abi.QPAttr{
		AH: vector, PathMTU: mtu, DestQP: path.PeerQP,
		RQPSN: path.RecvPSN & psnMask, SQPSN: path.SendPSN & psnMask,
		MaxDestRdAtomic: path.PeerRdAtomic, MaxRdAtomic: path.MaxRdAtomic,
		MinRNRTimer: uint8(path.RNRDelay), Timeout: uint8(path.AckTimeout),
		RetryCount: path.Retry, RNRRetry: path.RNRRetry,
	}
	maskRTR, maskRTS := q.connectMasks()
	var partition uintptr
	if path.Local.PKeyIndex != q.pkeyIndex {
		partition, attr.PKeyIndex = abi.MaskPKeyIndex, uint16(path.Local.PKeyIndex)
	}
	if err := q.modify(abi.StateRTR, attr, maskRTR|partition); err != nil {
		return err
	}
	return q.modify(abi.StateRTS, attr, maskRTS)
}

func (q *queuePair) Query() (verbs.QPAttributes, error) {
	if q.handle == 0 {
		return verbs.QPAttributes{}, errClosed
	}
	mask := uintptr(abi.MaskState | abi.MaskCap)
	if q.transport != verbs.UD {
		maskRTR, maskRTS := q.connectMasks()
		mask |= maskRTR | maskRTS
	}
	var attr abi.QPAttr
	var created abi.QPInitAttr
	if err := ibvQueryQP.Do(q.handle, uintptr(unsafe.Pointer(&attr)), mask, uintptr(unsafe.Pointer(&created))); err != nil {
		return verbs.QPAttributes{}, err
	}
	attributes := verbs.QPAttributes{
		State:     verbs.QPState(attr.State),
		SendDepth: int(attr.Cap.MaxSendWR),
		RecvDepth: int(attr.Cap.MaxRecvWR),
		MaxSGE:    int(attr.Cap.MaxSendSGE),
		MaxInline: int(attr.Cap.MaxInline),
	}
	if q.route != (verbs.Route{}) {
		attributes.Path = q.heldPath(&attr)
	}
	return attributes, nil
}

// heldPath is the path in attr. The parts of an address that a device does not
// hold, such as its subnet, are those given to Connect.
func (q *queuePair) heldPath(attr *abi.QPAttr) verbs.Path {
	if q.transport == verbs.UC { // it has none of these, and a driver may report anything
		attr.Timeout, attr.MinRNRTimer, attr.RetryCount, attr.RNRRetry, attr.MaxRdAtomic, attr.MaxDestRdAtomic = 0, 0, 0, 0, 0, 0
	}
	route := q.route
	route.ServiceLevel, route.TrafficClass = attr.AH.SL, 0
	if q.device.info.InfiniBand {
		route.Peer.LID = attr.AH.DLID
	}
	if attr.AH.IsGlobal != 0 {
		route.Local.GIDIndex = int(attr.AH.SGIDIndex)
		route.Peer.GID = netip.AddrFrom16(attr.AH.DGID)
		route.TrafficClass = attr.AH.TrafficClass
		if route.FlowLabel != 0 { // a driver may make one up for a path that has none
			route.FlowLabel = attr.AH.FlowLabel
		}
	}
	return verbs.Path{
		Route: route, PeerQP: attr.DestQP, MTU: mtuBytes(attr.PathMTU),
		SendPSN: attr.SQPSN, RecvPSN: attr.RQPSN,
		AckTimeout: verbs.AckTimeout(attr.Timeout), RNRDelay: verbs.RNRDelay(attr.MinRNRTimer),
		Retry: attr.RetryCount, RNRRetry: attr.RNRRetry,
		MaxRdAtomic: attr.MaxRdAtomic, PeerRdAtomic: attr.MaxDestRdAtomic,
	}
}

func (q *queuePair) Break() error { return q.modify(abi.StateError, &abi.QPAttr{}, 0) }

func (q *queuePair) Close() error {
	if err := release(ibvDestroyQP, &q.handle); err != nil {
		return err
	}
	return errors.Join(unmapArray(&q.sends.requests), unmapArray(&q.receives.requests))
}
