package connect

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"
)

// tcpCourier makes a short TCP connection for each note.
type tcpCourier struct {
	directory
	listeners []*net.TCPListener
	open      context.Context // it ends at Close
	stop      context.CancelFunc
	workers   sync.WaitGroup
	errands   []tcpErrand // by end: the latest. Only Send uses them
}

type tcpErrand struct {
	note    Note
	running context.Context
	abandon context.CancelFunc
}

func newTCPCourier(desk *Desk) (Courier, error) {
	c := &tcpCourier{directory: directory{Desk: desk}, errands: make([]tcpErrand, len(desk.ends))}
	c.open, c.stop = context.WithCancel(context.Background())
	err := c.listenAtEach(func(ip netip.Addr) (uint16, error) {
		listener, port, err := listenTCP(ip)
		if err == nil {
			c.listeners = append(c.listeners, listener)
		}
		return port, err
	})
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *tcpCourier) Start(peers []uint16) {
	c.learn(peers)
	for _, listener := range c.listeners {
		c.workers.Go(func() { c.serve(listener) })
	}
}

// Send keeps to one socket for each end: a new note replaces the last, and a repeat leaves it to run.
func (c *tcpCourier) Send(end int, note Note) {
	errand := &c.errands[end]
	if errand.running != nil {
		if errand.note == note && errand.running.Err() == nil {
			return
		}
		errand.abandon()
	}
	ctx, abandon := context.WithTimeout(c.open, notePatience)
	*errand = tcpErrand{note, ctx, abandon}
	c.workers.Go(func() {
		defer abandon()
		if err := c.carry(ctx, Letter{end, note}); !errors.Is(ctx.Err(), context.Canceled) {
			c.setSetback(end, err)
		}
	})
}

func (c *tcpCourier) carry(ctx context.Context, l Letter) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.to[l.End].String())
	if err != nil {
		return err
	}
	_, err = conn.Write(c.seal(l)) // it fits the socket's buffer
	return errors.Join(err, conn.Close())
}

func (c *tcpCourier) serve(listener net.Listener) {
	for c.open.Err() == nil {
		if conn, err := listener.Accept(); err == nil {
			c.workers.Go(func() { c.receive(conn) })
			continue
		}
		select {
		case <-c.open.Done():
		case <-time.After(retryPause): // the descriptors may have run out
		}
	}
}

// receive drops whatever is not a note for this desk.
func (c *tcpCourier) receive(conn net.Conn) {
	defer bound(c.open, conn, notePatience)()
	wire := make([]byte, envelopeSize)
	if _, err := io.ReadFull(conn, wire); err != nil {
		return
	}
	if letter, err := c.unseal(wire); err == nil {
		c.Deliver(letter)
	}
}

func (c *tcpCourier) Close() (err error) {
	c.stop()
	for _, listener := range c.listeners {
		err = errors.Join(err, listener.Close())
	}
	c.workers.Wait()
	return err
}
