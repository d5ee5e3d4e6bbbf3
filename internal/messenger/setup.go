package messenger

import (
	"errors"
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/ondemand"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// New allocates everything that an endpoint needs and posts its
// receives. Each link is then attached and connected.
func New(device verbs.Device, config Config) (*Endpoint, error) {
	e := &Endpoint{device: device, byQP: map[uint32]*link{}, bursts: config.Bursts, nextTimer: msgr.Never, lastActive: -msgr.Never / 2}
	b := builder{Endpoint: e, config: &config, info: device.Info(), onDemand: ondemand.Of(device)}
	if err := b.build(); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.Wake()
	return e, nil
}

// QP is the queue pair of link i. Datagram links share one.
func (e *Endpoint) QP(i int) verbs.QP { return e.links[i].qp }

// BareInline is the size up to which bare link i sends inline.
func (e *Endpoint) BareInline(i int) int { return e.bare[i].sends.inline }

// Memory is what the peer of connection i may reach.
func (e *Endpoint) Memory(i int) verbs.RemoteAddr { return e.links[i].memory }

// SetPeerMemory gives connection i its peer's Memory.
func (e *Endpoint) SetPeerMemory(i int, memory verbs.RemoteAddr) { e.links[i].peerMemory = memory }

// SetDatagramPeer says where the datagrams of link i go.
func (e *Endpoint) SetDatagramPeer(i int, route verbs.Route, peerQP uint32) error {
	ah, err := e.device.CreateAH(route)
	if err != nil {
		return err
	}
	// Sends in flight use the handle, so it has to outlive the queue pair.
	e.closers = slices.Insert(e.closers, 0, ah.Close)
	x := e.links[i].transport.(*exchange)
	x.ah, x.peerQP = ah, peerQP
	return nil
}

// Close frees everything, and reports every error on the way.
func (e *Endpoint) Close() error {
	var errs []error
	for _, closer := range slices.Backward(e.closers) {
		errs = append(errs, closer())
	}
	e.closers = nil
	return errors.Join(errs...)
}

// builder holds what is needed only while an endpoint is made.
type builder struct {
	*Endpoint
	config           *Config
	info             verbs.Info
	private, exposed span
	onDemand         ondemand.Memory // if set, it takes the place of private
	controllers      []msgr.Controller
}

func (b *builder) build() (err error) {
	if err := b.config.Fits(&b.info); err != nil {
		return err
	}
	private, exposed := b.config.regionSizes()
	if b.onDemand != nil {
		private = 0
	}
	if b.private, err = b.register(private, verbs.LocalOnly); err != nil {
		return err
	}
	if b.exposed, err = b.register(exposed, b.config.Access); err != nil {
		return err
	}
	if err := b.createQueues(); err != nil {
		return err
	}
	switch b.config.Carrier {
	case Connections:
		err = b.createConns()
	case Datagrams:
		err = b.createSocket()
	case BareVerbs:
		err = b.createBareLinks()
	}
	if err == nil && b.trouble != nil {
		err = errors.New(b.trouble.Message)
	}
	return err
}

func (b *builder) register(size int, access verbs.Access) (span, error) {
	if size == 0 {
		return span{}, nil
	}
	region, err := b.device.Register(size, access|b.config.RegionFlags())
	if err != nil {
		return span{}, err
	}
	return b.own(region), nil
}

// own has a region deregistered with the endpoint.
func (b *builder) own(region *verbs.Region) span {
	device := b.device
	b.closers = append(b.closers, func() error { return device.Deregister(region) })
	return span{region: region}
}

// createQueues makes the send CQ and then, if they are split, the receive CQ.
func (b *builder) createQueues() error {
	polling := b.config.shared().Polling
	newStrategy, ok := msgr.LookupStrategy(polling.Mode)
	if !ok {
		return fmt.Errorf("polling mode %q is not registered in this program", polling.Mode)
	}
	for _, depth := range b.config.CQDepths() {
		cq, err := b.device.CreateCQ(depth)
		if err != nil {
			return err
		}
		b.closers = append(b.closers, cq.Close)
		b.queues = append(b.queues, &queue{
			endpoint: b.Endpoint, cq: cq, strategy: newStrategy(polling), polled: make([]verbs.Completion, polling.Batch),
			builtIn: polling.Mode == msgr.PollBusy || polling.Mode == msgr.PollEvent || polling.Mode == msgr.PollAdaptive,
		})
	}
	return nil
}

func (b *builder) createQP(config verbs.QPConfig, s *msgr.QPSettings) (verbs.QP, error) {
	config.SendCQ, config.RecvCQ = b.queues[0].cq, b.queues[len(b.queues)-1].cq
	config.SendDepth, config.MaxInline = s.SendDepth, s.Inline
	qp, err := b.device.CreateQP(config)
	if err != nil {
		return nil, err
	}
	if b.config.reconnects() {
		qp = &renewableQP{QP: qp, config: config}
	}
	b.closers = append(b.closers, qp.Close)
	return qp, nil
}

func (b *builder) createPool(queue verbs.ReceiveQueue, count, size int) (*recvPool, error) {
	memory, err := b.newBuffers(count, size)
	if err != nil {
		return nil, err
	}
	pool := newRecvPool(b.Endpoint, queue, memory, count)
	pool.repost()
	return pool, nil
}

// addLink returns the size bytes of the link's memory that its peer may reach.
func (b *builder) addLink(l *link, t transport, qp verbs.QP, size int) span {
	*l = link{endpoint: b.Endpoint, transport: t, qp: qp, index: len(b.links), wakeAt: msgr.Never}
	b.links = append(b.links, l)
	if b.byQP[qp.Number()] == nil {
		b.byQP[qp.Number()] = l
	}
	exposed := b.exposed.cut(size)
	if size > 0 {
		l.memory = exposed.region.Remote(exposed.offset)
	}
	return exposed
}

func (b *builder) createBareLinks() error {
	b.batch = newBatch(1)
	srq, shared, err := b.createSRQ()
	for i := 0; i < len(b.config.Links) && err == nil; i++ {
		err = b.createBareLink(&b.config.Links[i], srq, shared)
	}
	return err
}

func (b *builder) createBareLink(config *LinkConfig, srq verbs.SRQ, pool *recvPool) error {
	settings := new(config.Local.QP)
	qpConfig := verbs.QPConfig{Transport: settings.Transport, SRQ: srq, MaxSGE: 1}
	if srq == nil {
		qpConfig.RecvDepth = config.receives()
	}
	qp, err := b.createQP(qpConfig, settings)
	// No device reports its limit on inline data, so the only way to know is to try.
	for smaller := config.SmallerInlines; err != nil && len(smaller) > 0; smaller = smaller[1:] {
		settings.Inline = smaller[0]
		qp, err = b.createQP(qpConfig, settings)
	}
	if err != nil {
		return err
	}
	if pool == nil {
		if pool, err = b.createPool(qp, config.receives(), b.config.bufferSize(config)); err != nil {
			return err
		}
	}
	r := &bareLink{
		sends: newSendQueue(b.Endpoint, qp, len(b.links), settings), burst: b.config.burstSize(settings),
		arriving: Request, unreliable: settings.Transport == verbs.UC,
	}
	if config.Asks {
		r.arriving = Reply
	}
	r.pool, r.numbered = pool, r.unreliable && !b.config.Bursts
	if r.longestRun, r.inBursts = b.config.longestRun(settings), b.config.inBursts(settings); r.inBursts {
		r.burster = bursterOf(qp)
	}
	target := b.addLink(&r.link, r, qp, config.TargetSize)
	b.bare = append(b.bare, r)
	r.target = target.bytes(0, config.TargetSize)
	if b.config.Watches {
		w := newWatchedLink(r, target, b.config.LargestMessage)
		r.transport, b.watched = w, append(b.watched, w)
	}
	return nil
}

// createSRQ makes the receive queue that connections share, if they do, with its buffers.
func (b *builder) createSRQ() (verbs.SRQ, *recvPool, error) {
	count, size := b.config.sharedPool()
	if count == 0 {
		return nil, nil, nil
	}
	srq, err := b.device.CreateSRQ(count)
	if err != nil {
		return nil, nil, err
	}
	b.closers = append(b.closers, srq.Close)
	pool, err := b.createPool(srq, count, size)
	return srq, pool, err
}

func (b *builder) createSocket() error {
	settings := &b.config.shared().QP
	count, size := b.config.sharedPool()
	qp, err := b.createQP(verbs.QPConfig{Transport: verbs.UD, RecvDepth: count, MaxSGE: 1, PKeyIndex: b.config.PKeyIndex}, settings)
	if err != nil {
		return err
	}
	pool, err := b.createPool(qp, count, size)
	if err != nil {
		return err
	}
	b.batch = newBatch(1)
	b.socket = &socket{
		endpoint: b.Endpoint, sends: newSendQueue(b.Endpoint, qp, 0, settings),
		pool: pool, exchanges: map[uint32]*exchange{},
	}
	for _, config := range b.config.Links {
		x := &exchange{
			socket: b.socket, id: config.ID, timeout: settings.AckTimeout.Duration(), maxRetries: settings.Retry,
			attempts: make([]attempt, b.config.Depth), retryAt: msgr.Never,
		}
		x.pool = b.socket.pool
		b.addLink(&x.link, x, qp, 0)
		b.socket.exchanges[x.id] = x
	}
	return nil
}

func (b *builder) createConns() error {
	srq, shared, err := b.createSRQ()
	if err != nil {
		return err
	}
	maxSGE := 0
	for i := range b.config.Links {
		c, err := b.createConn(&b.config.Links[i], srq, shared)
		if err != nil {
			return err
		}
		maxSGE = max(maxSGE, c.maxSGE)
	}
	if b.batch = newBatch(maxSGE); b.config.reconnects() {
		return b.createFences()
	}
	return nil
}

func (b *builder) createConn(config *LinkConfig, srq verbs.SRQ, pool *recvPool) (*conn, error) {
	settings := &config.Local.QP
	policy, ok := msgr.LookupPolicy(config.Local.FlowControl.Policy)
	if !ok {
		return nil, fmt.Errorf("policy %q is not registered in this program", config.Local.FlowControl.Policy)
	}
	qpConfig := verbs.QPConfig{SRQ: srq, MaxSGE: gatherLimit(&b.info, settings)}
	if srq == nil {
		qpConfig.RecvDepth = config.receives()
	}
	qp, err := b.createQP(qpConfig, settings)
	if err != nil {
		return nil, err
	}
	if pool == nil {
		if pool, err = b.createPool(qp, config.receives(), b.config.bufferSize(config)); err != nil {
			return nil, err
		}
	}
	staging, err := b.newBuffers(settings.SendDepth, config.stageSize())
	if err != nil {
		return nil, err
	}

	controller := policy.New(msgr.Terms{
		Local: config.Local.FlowControl, Peer: config.Peer.FlowControl,
		Receives: settings.RecvDepth, PeerReceives: config.Peer.QP.RecvDepth, Siblings: slices.Clip(b.controllers),
	})
	b.controllers = append(b.controllers, controller)

	c := &conn{
		controller: controller, pool: pool, inRing: ring{size: config.inRingSize()},
		sender: sender{
			sends:       newSendQueue(b.Endpoint, qp, len(b.links), settings),
			segmentSize: config.segmentSize(), maxSGE: qpConfig.MaxSGE,
			staging:           staging,
			outRing:           ring{size: config.outRingSize()},
			messagesPerSignal: max(1, b.config.Depth/4),
		},
	}
	exposed := b.addLink(&c.link, c, qp, c.inRing.size+config.TargetSize)
	c.inRingData, c.target = exposed.bytes(0, c.inRing.size), exposed.bytes(c.inRing.size, config.TargetSize)
	if renewable, ok := qp.(*renewableQP); ok {
		c.transport = newReconnector(c, renewable, config)
	}
	return c, nil
}
