package control

import (
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// oneConnection is a listener that has a single connection to give.
type oneConnection struct {
	conn  *pipes
	given bool
}

func (l *oneConnection) Accept() (net.Conn, error) {
	if l.given {
		<-l.conn.closed
		return nil, net.ErrClosed
	}
	l.given = true
	return l.conn, nil
}

func (l *oneConnection) Close() error { return nil }

func (l *oneConnection) Addr() net.Addr { return stdioAddr{} }

// pipes is a net.Conn that notices when its peer is gone or silent.
type pipes struct {
	io.Reader
	io.Writer
	heard  atomic.Bool
	closed chan struct{}
	once   sync.Once
}

func newPipes(r io.Reader, w io.Writer) *pipes {
	return &pipes{Reader: r, Writer: w, closed: make(chan struct{})}
}

func (p *pipes) Read(b []byte) (int, error) {
	n, err := p.Reader.Read(b)
	p.heard.Store(true)
	if err != nil {
		_ = p.Close()
	}
	return n, err
}

// Close only marks the connection closed. The pipes are their owner's to close.
func (p *pipes) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

// awaitLoss returns when the connection closes, or with true when it falls silent.
func (p *pipes) awaitLoss() (silent bool) {
	for missed := 0; missed < silentBeats; missed++ {
		select {
		case <-p.closed:
			return false
		case <-time.After(beatInterval):
		}
		if p.heard.Swap(false) {
			missed = -1
		}
	}
	return true
}

func (*pipes) LocalAddr() net.Addr { return stdioAddr{} }

func (*pipes) RemoteAddr() net.Addr { return stdioAddr{} }

func (*pipes) SetDeadline(time.Time) error { return nil }

func (*pipes) SetReadDeadline(time.Time) error { return nil }

func (*pipes) SetWriteDeadline(time.Time) error { return nil }

type stdioAddr struct{}

func (stdioAddr) Network() string { return "stdio" }

func (stdioAddr) String() string { return "stdio" }
