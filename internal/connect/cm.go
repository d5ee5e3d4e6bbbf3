package connect

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/rdmacm"
)

// cmWait is how long the event loop may go without a look at its context.
const cmWait = 20 * time.Millisecond

// cmManager connects through rdma_cm, with the hellos as private data. The
// protocol chooses the PSNs. The queue pairs stay in the caller's own device
// context, since librdmacm would give them timers of its own.
type cmManager struct {
	roster
	channel *rdmacm.Channel

	// The rest is Connect's.
	queue      []call // not yet dialled
	resumeAt   time.Time
	dialling   map[rdmacm.ID]call
	awaited    map[uint32]*Joint
	accepted   map[rdmacm.ID]acceptance
	joined     map[*Joint]bool
	turnedAway error
}

// acceptance is a request that was accepted, and that its dialler has yet to
// confirm. The queue pair is left alone until then, as the dialler may start over.
type acceptance struct {
	end     *Joint
	peer    hello
	sendPSN uint32
}

func (m *cmManager) Offer(ends []*Joint) (offers []Offer, err error) {
	if m.channel, err = rdmacm.Open(); err != nil {
		return nil, err
	}
	return m.offerPorts(ends, m.channel.Listen)
}

func (m *cmManager) Connect(ctx context.Context, offers []Offer) (err error) {
	if m.queue, m.awaited, err = m.sortEnds(offers); err != nil {
		return err
	}
	m.dialling, m.accepted, m.joined = map[rdmacm.ID]call{}, map[rdmacm.ID]acceptance{}, map[*Joint]bool{}
	for len(m.joined) < len(m.ends) {
		if ctx.Err() != nil {
			return m.unfinished(ctx, m.joined, m.turnedAway)
		}
		if err := m.startCalls(); err != nil {
			return err
		}
		event, ok, err := m.channel.Next(cmWait)
		if ok && err == nil {
			err = m.handle(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *cmManager) startCalls() error {
	for len(m.queue) > 0 && len(m.dialling) < maxDialling && time.Now().After(m.resumeAt) {
		c := m.queue[0]
		id, err := m.channel.Resolve(c.from, c.to)
		if err != nil {
			return m.failure(c.Joint, err)
		}
		m.queue, m.dialling[id] = m.queue[1:], c
	}
	return nil
}

// handle ignores the events of finished connections: a queue pair reports its
// own failures.
func (m *cmManager) handle(event rdmacm.Event) error {
	if c, ok := m.dialling[event.ID]; ok {
		if err := m.advanceCall(c, event); err != nil {
			return m.failure(c.Joint, err)
		}
	} else if a, ok := m.accepted[event.ID]; ok {
		if err := m.confirm(a, event); err != nil {
			return m.failure(a.end, err)
		}
	} else if event.Kind == rdmacm.Request {
		return m.answer(event)
	}
	return nil
}

func (m *cmManager) advanceCall(c call, event rdmacm.Event) error {
	switch event.Kind {
	case rdmacm.AddrResolved:
		return event.ID.ResolveRoute()
	case rdmacm.RouteResolved:
		return event.ID.Connect(c.QP.Number(), c.Path, helloFrom(m.run, c.Joint).encode())
	}
	delete(m.dialling, event.ID)
	if event.Transient() {
		m.queue, m.resumeAt = append(m.queue, c), time.Now().Add(retryPause)
		return m.channel.Destroy(event.ID)
	}
	peer, err := decodeHello(event.Data, m.run)
	if event.Kind != rdmacm.Response && (err == nil || errors.Is(err, errNotHello)) {
		return event.Err()
	} else if err != nil {
		return err
	}
	if c.Path.SendPSN, peer.PSN, err = event.ID.PSNs(); err != nil {
		return err
	}
	if err := c.join(peer); err != nil {
		return err
	}
	m.joined[c.Joint] = true
	return event.ID.Establish()
}

func (m *cmManager) answer(request rdmacm.Event) error {
	peer, err := decodeHello(request.Data, m.run)
	a := acceptance{end: m.awaited[peer.ID], peer: peer}
	if err == nil && (a.end == nil || m.joined[a.end]) {
		err = unexpected
	}
	if err != nil {
		m.turnedAway = err
		_ = request.ID.Reject(refusal(err).encode()) // a courtesy
		return m.channel.Destroy(request.ID)
	}
	if a.sendPSN, a.peer.PSN, err = request.ID.PSNs(); err == nil {
		err = request.ID.Accept(a.end.QP.Number(), a.end.Path, helloFrom(m.run, a.end).encode())
	}
	if err != nil {
		return m.failure(a.end, fmt.Errorf("accept: %w", err))
	}
	m.accepted[request.ID] = a
	return nil
}

func (m *cmManager) confirm(a acceptance, event rdmacm.Event) error {
	delete(m.accepted, event.ID)
	switch {
	case event.Transient():
		return m.channel.Destroy(event.ID)
	case event.Kind != rdmacm.Established:
		return event.Err()
	}
	a.end.Path.SendPSN = a.sendPSN
	m.joined[a.end] = true
	return a.end.join(a.peer)
}

func (m *cmManager) Close() error {
	channel := m.channel
	if m.channel = nil; channel == nil {
		return nil
	}
	return channel.Close()
}
