package control

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// The control plane is gRPC over a pair of pipes. Both ends are built from the
// same source, so its messages are this package's own types, as JSON.
const (
	service = "rdmactl.Agent"
	// greeting opens the agent's output. What comes before it is a shell's.
	greeting = "rdmactl agent protocol "
	// protocolRevision is raised when the meaning of a call changes and its types do not.
	protocolRevision = "1"

	maxMessageSize = 1 << 30
	// A fixed window saves the pings with which gRPC would size one.
	windowSize = 16 << 20

	// An end gives the other up after this many beats without a word. Beats are
	// counted, not timed, so that a pause of its own is not held against the other.
	beatInterval = 500 * time.Millisecond
	silentBeats  = 20
)

// protocolVersion changes whenever a call, or a type that crosses the wire, does.
// JSON would drop a field that one end lacks without a word.
var protocolVersion = protocolRevision + "-" + fingerprint(reflect.TypeFor[*Client]())

// fingerprint sums up the methods of a type, and every field that they can carry.
func fingerprint(client reflect.Type) string {
	sum, seen := sha256.New(), map[reflect.Type]bool{}
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		fmt.Fprintln(sum, t.Kind())
		if seen[t] {
			return
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Func:
			for _, passed := range slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()) {
				add(passed)
			}
		case reflect.Struct:
			for field := range t.Fields() {
				if field.IsExported() {
					fmt.Fprintln(sum, field.Name, field.Tag)
					add(field.Type)
				}
			}
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			add(t.Elem())
		}
	}
	for method := range client.Methods() {
		fmt.Fprintln(sum, method.Name)
		add(method.Type)
	}
	return hex.EncodeToString(sum.Sum(nil)[:4])
}

type jsonCodec struct{}

func (jsonCodec) Name() string                       { return "json" }
func (jsonCodec) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (jsonCodec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

type nothing struct{}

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

func (*pipes) LocalAddr() net.Addr              { return stdioAddr{} }
func (*pipes) RemoteAddr() net.Addr             { return stdioAddr{} }
func (*pipes) SetDeadline(time.Time) error      { return nil }
func (*pipes) SetReadDeadline(time.Time) error  { return nil }
func (*pipes) SetWriteDeadline(time.Time) error { return nil }

type stdioAddr struct{}

func (stdioAddr) Network() string { return "stdio" }
func (stdioAddr) String() string  { return "stdio" }
