package guest

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"
)

// Process is a process in a guest. Reading gives its stdout, and writing feeds its stdin.
// Each of its streams has its own back-pressure, so one that nobody reads holds up no other.
type Process struct {
	guest   *Guest
	streams streams
	pid     int

	sending  sync.Mutex
	requests *gob.Encoder

	ended  chan struct{} // closed once status and err are set
	status int
	err    error
}

// startError is the guest's refusal to start a command.
type startError struct {
	command string
	startReply
}

func (e *startError) Error() string {
	return fmt.Sprintf("cannot run %q in the guest: %s", e.command, e.Failure)
}

// Start runs a process as the guest's root, in the current directory and with the caller's environment.
// argv[0] is looked up in PATH. The process's stderr is copied to stderr, which may be nil.
// The context governs only the start.
func (g *Guest) Start(ctx context.Context, argv []string, stderr io.Writer) (*Process, error) {
	if len(argv) == 0 {
		return nil, errNoCommand
	}
	dir, err := workingDirectory()
	if err != nil {
		return nil, err
	}
	s, err := g.openStreams()
	if err != nil {
		return nil, g.explain(err)
	}

	p := &Process{guest: g, streams: s, requests: gob.NewEncoder(s.control), ended: make(chan struct{})}
	replies := gob.NewDecoder(s.control)
	reply, err := p.request(ctx, startRequest{Argv: argv, Env: os.Environ(), Dir: dir}, replies)
	if err != nil {
		s.close()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, g.explain(err)
	}
	if reply.Failure != "" {
		s.close()
		return nil, &startError{argv[0], reply}
	}
	p.pid = reply.PID
	go p.follow(replies, stderr)
	return p, nil
}

func (g *Guest) openStreams() (streams, error) {
	g.opening.Lock()
	defer g.opening.Unlock()
	return nextStreams(g.session.OpenStream)
}

var errNoCommand = errors.New("no command to run in the guest")

func (p *Process) request(ctx context.Context, r startRequest, replies *gob.Decoder) (reply startReply, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerLimit, os.ErrDeadlineExceeded)
	defer cancel()
	disarm := context.AfterFunc(ctx, func() { _ = p.streams.control.SetDeadline(time.Now()) })
	if err = p.requests.Encode(r); err == nil {
		err = replies.Decode(&reply)
	}
	if !disarm() {
		return reply, context.Cause(ctx)
	}
	return reply, err
}

// follow copies stderr, and then collects the exit status.
func (p *Process) follow(replies *gob.Decoder, stderr io.Writer) {
	defer close(p.ended)
	defer p.streams.close()
	if stderr == nil {
		stderr = io.Discard
	}
	if _, err := io.Copy(stderr, p.streams.stderr); err != nil {
		_, _ = io.Copy(io.Discard, p.streams.stderr) // a broken writer must not block the process
	}
	var report exitReport
	if err := replies.Decode(&report); err != nil {
		p.err = p.guest.explain(err)
	}
	p.status = report.Status
}

// Read reads the process's stdout. It returns io.EOF once the process has ended or the guest has died.
func (p *Process) Read(b []byte) (int, error) {
	n, err := p.streams.stdio.Read(b)
	if err != nil {
		err = io.EOF // Wait tells the two apart
	}
	return n, err
}

// Write writes to the process's stdin. It fails once the process has ended.
func (p *Process) Write(b []byte) (int, error) { return p.streams.stdio.Write(b) }

// CloseStdin gives the process the end of its input. Its output can still be read.
func (p *Process) CloseStdin() error { return p.streams.stdio.Close() }

// Kill sends SIGKILL to the process and its process group. Killing one that has ended is no error.
func (p *Process) Kill() error { return p.signal(killRequest{}) }

func (p *Process) signal(r killRequest) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	err := p.requests.Encode(r)
	if err == nil {
		return nil
	}
	select {
	case <-p.ended:
		return nil
	case <-time.After(time.Second):
		return p.guest.explain(err)
	}
}

// Wait waits until the process has ended and its stderr has been copied. It returns the exit status,
// which is 128 plus the signal if one killed it. An error means that the guest or the context ended first.
func (p *Process) Wait(ctx context.Context) (exitStatus int, err error) {
	select {
	case <-p.ended:
		return p.status, p.err
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}
