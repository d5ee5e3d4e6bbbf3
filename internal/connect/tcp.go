package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"
)

const (
	// handshakeTimeout bounds one TCP connection, from its start to its end.
	handshakeTimeout = 30 * time.Second
	// retryPause is the wait before something that may pass is tried again.
	retryPause = 100 * time.Millisecond
)

// tcpManager makes a short TCP connection for each queue pair. The dialler
// sends its hello, and the acceptor answers with its own or with a refusal.
type tcpManager struct {
	roster
	patience  time.Duration
	listeners []*net.TCPListener

	// The rest is Connect's. Queue pairs are connected under the lock, so a
	// device never sees two calls at once.
	stop       context.CancelCauseFunc
	mu         sync.Mutex
	awaited    map[uint32]*Joint
	joined     map[*Joint]bool
	failed     error
	turnedAway error
}

func (m *tcpManager) Offer(ends []*Joint) ([]Offer, error) {
	return m.offerPorts(ends, func(ip netip.Addr) (uint16, error) {
		listener, port, err := listenTCP(ip)
		if err == nil {
			m.listeners = append(m.listeners, listener)
		}
		return port, err
	})
}

// listenTCP listens on a free port.
func listenTCP(ip netip.Addr) (_ *net.TCPListener, port uint16, _ error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(ip, 0)))
	if err != nil {
		return nil, 0, err
	}
	return listener, uint16(listener.Addr().(*net.TCPAddr).Port), nil
}

func (m *tcpManager) Connect(ctx context.Context, offers []Offer) error {
	calls, awaited, err := m.sortEnds(offers)
	if err != nil || len(m.ends) == 0 {
		return err
	}
	m.awaited, m.joined = awaited, map[*Joint]bool{}
	ctx, m.stop = context.WithCancelCause(ctx)

	var workers sync.WaitGroup
	for _, listener := range m.listeners {
		workers.Go(func() { m.serve(ctx, listener, &workers) })
	}
	queue := make(chan call, len(calls))
	for _, c := range calls {
		queue <- c
	}
	close(queue)
	for range min(maxDialling, len(calls)) {
		workers.Go(func() {
			for c := range queue {
				if ctx.Err() == nil {
					m.settle(ctx, c.Joint, m.dial(ctx, c))
				}
			}
		})
	}
	<-ctx.Done()
	closeErr := m.Close()
	workers.Wait()
	if m.failed != nil {
		return errors.Join(m.failed, closeErr)
	}
	return errors.Join(m.unfinished(ctx, m.joined, m.turnedAway), closeErr)
}

// settle records how an end fared, and stops Connect at the last or a failure.
func (m *tcpManager) settle(ctx context.Context, end *Joint, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case err == nil:
		if m.joined[end] = true; len(m.joined) == len(m.ends) {
			m.stop(nil)
		}
	case ctx.Err() == nil && !expired(ctx): // otherwise err is only the echo of that
		m.failed = m.failure(end, err)
		m.stop(m.failed)
	}
}

// expired sees a deadline that a socket has met before ctx's own timer fired.
func expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && !time.Now().Before(deadline)
}

// bound makes conn's I/O end with ctx or with patience. The function
// that it returns closes conn.
func bound(ctx context.Context, conn net.Conn, patience time.Duration) func() {
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only once conn is closed
	release := context.AfterFunc(ctx, func() { conn.Close() })
	return func() {
		release()
		conn.Close()
	}
}

func (m *tcpManager) dial(ctx context.Context, c call) error {
	dialer := net.Dialer{Timeout: m.patience}
	conn, err := dialer.DialContext(ctx, "tcp", c.to.String())
	if err != nil {
		return err
	}
	defer bound(ctx, conn, m.patience)()
	if _, err := conn.Write(helloFrom(m.run, c.Joint).encode()); err != nil {
		return err
	}
	peer, err := readHello(conn, m.run)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return c.join(peer)
}

func (m *tcpManager) serve(ctx context.Context, listener net.Listener, workers *sync.WaitGroup) {
	for {
		conn, err := listener.Accept()
		if err == nil {
			workers.Go(func() { m.answer(ctx, conn) })
			continue
		}
		// Strangers may have used up the descriptors, but not for long.
		m.noteStranger(ctx, err)
		select {
		case <-ctx.Done():
			return
		case <-time.After(retryPause):
		}
	}
}

func (m *tcpManager) answer(ctx context.Context, conn net.Conn) {
	defer bound(ctx, conn, m.patience)()
	var end *Joint
	peer, err := readHello(conn, m.run)
	if err == nil {
		end, err = m.admit(peer)
	}
	if err != nil {
		_, _ = conn.Write(refusal(err).encode()) // a courtesy
	} else {
		_, err = conn.Write(helloFrom(m.run, end).encode())
	}
	if end == nil {
		m.noteStranger(ctx, fmt.Errorf("%s: %w", conn.RemoteAddr(), err))
		return
	}
	m.settle(ctx, end, err)
}

// admit connects the end that the peer asks for. It returns none to a stranger.
func (m *tcpManager) admit(peer hello) (*Joint, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	end := m.awaited[peer.ID]
	if end == nil {
		return nil, unexpected
	}
	delete(m.awaited, peer.ID)
	if err := end.join(peer); err != nil {
		return end, fmt.Errorf("%w: %w", queuePairFailed, err)
	}
	return end, nil
}

func (m *tcpManager) noteStranger(ctx context.Context, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ctx.Err() == nil {
		m.turnedAway = err
	}
}

func (m *tcpManager) Close() error {
	var err error
	for _, listener := range m.listeners {
		err = errors.Join(err, listener.Close())
	}
	m.listeners = nil
	return err
}
