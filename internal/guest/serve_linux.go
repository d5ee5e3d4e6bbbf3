package guest

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/threads"
)

// server is the part of init that runs processes for the host.
type server struct {
	mu      sync.Mutex
	running map[int]chan<- int // where each child's exit status goes, by process ID
}

// serve answers the host until the link closes. It reaps every child of this process.
func serve(link io.ReadWriteCloser) error {
	session, err := yamux.Server(link, multiplexing())
	if err != nil {
		return err
	}
	s := &server{running: map[int]chan<- int{}}
	childEnded := make(chan os.Signal, 1)
	signal.Notify(childEnded, unix.SIGCHLD)
	go func() {
		for range childEnded {
			s.reap()
		}
	}()
	for {
		streams, err := nextStreams(session.AcceptStream)
		if err != nil {
			return fmt.Errorf("the link to the host closed: %w", err)
		}
		go s.run(streams)
	}
}

// reap collects every child that has ended, including the orphans that init inherits.
func (s *server) reap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		exit, ours := s.running[pid]
		if !ours {
			continue
		}
		delete(s.running, pid)
		if status.Signaled() {
			exit <- 128 + int(status.Signal())
		} else {
			exit <- status.ExitStatus()
		}
	}
}

// child is a started process, with init's ends of its pipes.
type child struct {
	pid                   int
	exit                  chan int
	stdin, stdout, stderr *os.File
}

// run sees one process through. A send fails only when the host has gone, and then nobody is left to tell.
func (s *server) run(streams streams) {
	defer streams.control.Close()
	requests, replies := gob.NewDecoder(streams.control), gob.NewEncoder(streams.control)
	var request startRequest
	if requests.Decode(&request) != nil {
		streams.close()
		return
	}
	if request.Inspect != 0 {
		ctx, cancel := context.WithTimeout(context.Background(), stuckAfter)
		defer cancel()
		_ = replies.Encode(inspectReply{threads.Describe(ctx, request.Inspect)})
		streams.close()
		return
	}
	if request.Fabric != nil {
		_ = replies.Encode(serveFabric(request.Fabric))
		streams.close()
		return
	}
	c, err := s.start(request)
	if err != nil {
		_ = replies.Encode(refusal(err))
		streams.close()
		return
	}
	_ = replies.Encode(startReply{PID: c.pid})

	go func() {
		for r := (killRequest{}); requests.Decode(&r) == nil; r = (killRequest{}) {
			s.kill(c.pid, r)
		}
	}()
	go func() {
		_, _ = io.Copy(c.stdin, streams.stdio)
		c.stdin.Close()
		_, _ = io.Copy(io.Discard, streams.stdio)
	}()
	go forward(streams.stdio, c.stdout)
	go forward(streams.stderr, c.stderr)

	status := <-c.exit
	c.stdin.Close()
	_ = c.stdout.SetReadDeadline(time.Now()) // tells forward; fails if it has finished already
	_ = c.stderr.SetReadDeadline(time.Now())
	_ = replies.Encode(exitReport{Status: status})
}

func refusal(err error) startReply {
	if lookup, ok := errors.AsType[*exec.Error](err); ok {
		err = lookup.Err // the host names the command
	}
	return startReply{
		Failure:  err.Error(),
		NotFound: errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist),
	}
}

// forward copies a child's output until the pipe ends or its read deadline says that the child has.
// A daemon that the child left may hold the pipe open for ever, so in that case only what
// the pipe holds is sent, and the daemon's later output is dropped rather than left to block it.
func forward(stream *yamux.Stream, pipe *os.File) {
	defer pipe.Close()
	if _, err := io.Copy(stream, pipe); errors.Is(err, os.ErrDeadlineExceeded) {
		_ = pipe.SetReadDeadline(time.Time{})
		_, _ = io.CopyN(stream, pipe, unread(pipe))
	}
	stream.Close()
	_, _ = io.Copy(io.Discard, pipe)
}

// unread is the number of bytes waiting in a pipe.
func unread(pipe *os.File) int64 {
	var n uint32
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = unix.IoctlGetUint32(int(fd), unix.TIOCINQ) })
	}
	return int64(n)
}

func (s *server) start(r startRequest) (_ *child, err error) {
	// Holding the lock keeps reap from seeing a child that is not yet listed,
	// and lets the lookup borrow this process's directory and PATH.
	s.mu.Lock()
	defer s.mu.Unlock()
	path, err := lookPath(r)
	if err != nil {
		return nil, err
	}

	var ours, theirs [3]*os.File
	defer func() {
		for i := range theirs {
			theirs[i].Close()
			if err != nil {
				ours[i].Close()
			}
		}
	}()
	if theirs[0], ours[0], err = os.Pipe(); err != nil {
		return nil, err
	}
	for i := 1; i < len(ours); i++ {
		if ours[i], theirs[i], err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	pid, err := syscall.ForkExec(path, r.Argv, &syscall.ProcAttr{
		Env:   r.Env,
		Files: []uintptr{theirs[0].Fd(), theirs[1].Fd(), theirs[2].Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return nil, err
	}
	c := &child{pid: pid, exit: make(chan int, 1), stdin: ours[0], stdout: ours[1], stderr: ours[2]}
	s.running[pid] = c.exit
	return c, nil
}

// lookPath enters the request's directory, and finds its command as the caller's shell would.
func lookPath(r startRequest) (string, error) {
	if err := os.Chdir(r.Dir); err != nil {
		return "", err
	}
	if err := os.Setenv("PATH", searchPath(r.Env)); err != nil {
		return "", err
	}
	path, err := exec.LookPath(r.Argv[0])
	if errors.Is(err, exec.ErrDot) {
		err = nil
	}
	return path, err
}

func searchPath(env []string) string {
	for _, entry := range env {
		if path, ok := strings.CutPrefix(entry, "PATH="); ok {
			return path
		}
	}
	return "/usr/local/bin:/usr/bin:/bin"
}

// kill signals a child, unless it has ended and its ID may be another's.
func (s *server) kill(pid int, r killRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch _, alive := s.running[pid]; {
	case alive && r.Quit:
		_ = unix.Kill(pid, unix.SIGQUIT)
	case alive:
		_ = unix.Kill(-pid, unix.SIGKILL)
		time.AfterFunc(stuckAfter, func() { s.reportIfStuck(pid) })
	}
}

// stuckAfter is how long a killed process may take to end.
const stuckAfter = 5 * time.Second

// reportIfStuck writes to the console where in the kernel each thread of a child waits.
func (s *server) reportIfStuck(pid int) {
	s.mu.Lock()
	_, alive := s.running[pid]
	s.mu.Unlock()
	if !alive {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stuckAfter)
	defer cancel()
	fmt.Fprintf(os.Stderr, "init: process %d outlives SIGKILL:\n%s\n", pid, threads.Describe(ctx, pid))
}
