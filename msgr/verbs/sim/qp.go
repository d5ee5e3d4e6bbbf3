package sim

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const (
	psnBits = 24
	psnMask = 1<<psnBits - 1

	// eventLastReceive says that a broken queue pair will take no more from its SRQ.
	eventLastReceive verbs.EventKind = 16
)

type queuePair struct {
	device         *Device
	number         uint32
	transport      verbs.Transport
	state          verbs.QPState
	closed         bool
	sendCQ, recvCQ *completionQueue
	srq            *sharedQueue
	rq             *recvQueue // its own, or the SRQ's
	sq             sendQueue

	path verbs.Path
	peer *Device
	pace *pace // nil on an ideal device

	flow
	wiring
	requester
	responder
}

// CreateQP implements [verbs.Device]. It grants exactly what is asked.
func (d *Device) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	if config.SRQ != nil {
		config.RecvDepth = 0
	}
	err := d.admit("create QP",
		limit{"the transport", int(config.Transport), int(verbs.RC), int(verbs.UC)},
		limit{"the send depth", config.SendDepth, 0, maxQueueDepth},
		limit{"the receive depth", config.RecvDepth, 0, maxQueueDepth},
		limit{"the gather limit", config.MaxSGE, 0, maxSGE},
		limit{"the inline limit", config.MaxInline, 0, d.inlineLimit()})
	if err == nil {
		err = d.admitToModel(&config)
	}
	if err != nil {
		return nil, err
	}
	sendCQ, recvCQ := d.ownCQ(config.SendCQ), d.ownCQ(config.RecvCQ)
	if sendCQ == nil || recvCQ == nil {
		return nil, fmt.Errorf("create QP on %s: both CQs must be open CQs of this device", d.name)
	}
	q := &queuePair{
		device:    d,
		number:    d.firstQP + uint32(len(d.qps)),
		transport: config.Transport,
		state:     verbs.StateInit,
		sendCQ:    sendCQ,
		recvCQ:    recvCQ,
		sq:        newSendQueue(config),
	}
	if config.SRQ == nil {
		q.rq = newRecvQueue(config.RecvDepth)
	} else {
		q.srq, _ = config.SRQ.(*sharedQueue)
		if q.srq == nil || q.srq.device != d || q.srq.closed {
			return nil, fmt.Errorf("create QP on %s: the SRQ must be an open SRQ of this device", d.name)
		}
		q.rq = q.srq.rq
		q.srq.users++
	}
	if q.transport == verbs.UD {
		q.state = verbs.StateReady
	}
	q.hold = d.fabric.NewTimer(q.wake)
	q.retryTimer = d.fabric.NewTimer(q.retryTimerFired)
	if d.nic != nil {
		q.pace = &pace{timer: d.fabric.NewTimer(q.wake)}
	}
	sendCQ.users++
	recvCQ.users++
	d.qps = append(d.qps, q)
	d.open++
	return q, nil
}

func (d *Device) ownCQ(cq verbs.CQ) *completionQueue {
	if own, ok := cq.(*completionQueue); ok && own.device == d && !own.closed {
		return own
	}
	return nil
}

// readyQP finds the queue pair that a packet is for, if it can take packets.
func (d *Device) readyQP(number uint32, transport verbs.Transport) *queuePair {
	if i := number - d.firstQP; i < uint32(len(d.qps)) {
		if q := d.qps[i]; q != nil && q.state == verbs.StateReady && q.transport == transport {
			return q
		}
	}
	return nil
}

func (q *queuePair) Number() uint32 { return q.number }

func (q *queuePair) Connect(path verbs.Path) error {
	switch {
	case q.closed:
		return fmt.Errorf("connect QP %d: %w", q.number, errClosed)
	case q.state != verbs.StateInit:
		return fmt.Errorf("connect QP %d: only a new RC or UC queue pair can be connected", q.number)
	case path.MTU < 256 || path.MTU > portMTU || path.MTU&(path.MTU-1) != 0:
		return fmt.Errorf("connect QP %d: the MTU is %d, and must be 256, 512, 1024, 2048 or 4096", q.number, path.MTU)
	}
	err := q.device.admit("connect QP",
		limit{"the peer's QP number", int(path.PeerQP), 0, 1<<24 - 1},
		limit{"the send PSN", int(path.SendPSN), 0, psnMask},
		limit{"the receive PSN", int(path.RecvPSN), 0, psnMask},
		limit{"the ack timeout code", int(path.AckTimeout), 0, 31},
		limit{"the RNR delay code", int(path.RNRDelay), 0, 31},
		limit{"the retry count", int(path.Retry), 0, 7},
		limit{"the RNR retry count", int(path.RNRRetry), 0, 7},
		limit{"the read and atomic limit", int(max(path.MaxRdAtomic, path.PeerRdAtomic)), 0, maxRdAtomic})
	if err != nil {
		return err
	}
	if q.peer, err = q.device.resolve(path.Route); err == nil && q.isWired() {
		err = q.openFlow(&path)
	}
	if err != nil {
		return fmt.Errorf("connect QP %d: %w", q.number, err)
	}
	if q.transport == verbs.UC {
		path = verbs.Path{Route: path.Route, PeerQP: path.PeerQP, SendPSN: path.SendPSN, RecvPSN: path.RecvPSN, MTU: path.MTU}
	}
	q.path, q.state = path, verbs.StateReady
	q.retriesLeft, q.rnrRetriesLeft = path.Retry, path.RNRRetry
	q.expectedPSN = path.RecvPSN
	return nil
}

func (q *queuePair) Query() (verbs.QPAttributes, error) {
	if q.closed {
		return verbs.QPAttributes{}, fmt.Errorf("query QP %d: %w", q.number, errClosed)
	}
	attributes := verbs.QPAttributes{
		State:     q.state,
		SendDepth: q.sq.work.capacity,
		MaxSGE:    q.sq.maxSGE,
		MaxInline: q.sq.maxInline,
	}
	if q.srq == nil {
		attributes.RecvDepth = q.rq.posted.capacity
	}
	if q.transport != verbs.UD {
		attributes.Path = q.path
		attributes.Path.SendPSN, attributes.Path.RecvPSN = q.psn(q.next), q.expectedPSN
	}
	return attributes, nil
}

func (q *queuePair) Break() error {
	if q.closed {
		return fmt.Errorf("break QP %d: %w", q.number, errClosed)
	}
	q.fail()
	return nil
}

// fail enters the error state and flushes all work.
func (q *queuePair) fail() {
	if q.state == verbs.StateError {
		return
	}
	q.halt()
	q.flushSends()
	q.flushReceives()
	if q.srq != nil {
		q.device.raise(eventLastReceive, q.number)
	}
}

func (q *queuePair) halt() {
	q.state = verbs.StateError
	q.hold.Stop()
	q.retryTimer.Stop()
}

func (q *queuePair) flushSends() {
	for q.sq.work.len > 0 {
		q.completeSend(verbs.Flushed)
	}
}

// flushReceives leaves an SRQ's receives for its other queue pairs.
func (q *queuePair) flushReceives() {
	if q.filling {
		q.failReceive(verbs.Flushed)
	}
	for q.srq == nil && q.takeReceive() {
		q.failReceive(verbs.Flushed)
	}
}

// Close drops unfinished work without completing it.
func (q *queuePair) Close() error {
	if q.closed {
		return fmt.Errorf("close QP %d: %w", q.number, errClosed)
	}
	q.halt()
	q.closed = true
	if q.filling {
		q.rq.free++
	}
	if q.srq != nil {
		q.srq.users--
	}
	q.sendCQ.users--
	q.recvCQ.users--
	q.device.qps[q.number-q.device.firstQP] = nil
	q.device.open--
	return nil
}
