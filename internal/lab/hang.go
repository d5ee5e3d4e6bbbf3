package lab

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/threads"
)

// inquestTimeout is how long each question about a hung agent may take.
const inquestTimeout = 15 * time.Second

// inspectable is a process that is the agent itself, and not a program such as ssh that leads to one.
type inspectable interface {
	// Threads says where the kernel has its threads.
	Threads(context.Context) string
	// Quit has it print its goroutines and exit.
	Quit() error
}

// hung reports whether an agent's start failed because the agent did not answer.
func hung(ctx context.Context, err error) bool {
	return errors.Is(context.Cause(ctx), errSlowStart) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, control.ErrLost)
}

// whereabouts says where a hung agent is, which ends the agent. It is empty if the
// agent has ended already, or is out of reach.
func (r *remote) whereabouts(patience time.Duration) string {
	p, ok := r.process.(inspectable)
	if !ok || r.endsWithin(lastWordsTimeout) {
		return ""
	}
	// The kernel is asked first, since the signal disturbs the threads.
	text := "The agent's threads:\n" + indent(askKernel(p.Threads))
	var dump strings.Builder
	r.stderr.divert(&dump)
	go func() { _ = p.Quit() }() // it blocks if the guest hangs too, and the silence tells
	r.endsWithin(patience)
	r.stderr.divert(nil)
	if dump.Len() == 0 {
		return text + "\nIt did not answer SIGQUIT, so its goroutines are not known."
	}
	return text + "\nIts goroutines:\n" + indent(dump.String())
}

func (r *remote) endsWithin(d time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	_, _ = r.process.Wait(ctx)
	return ctx.Err() == nil
}

func askKernel(describe func(context.Context) string) string {
	ctx, cancel := context.WithTimeout(context.Background(), inquestTimeout)
	defer cancel()
	return describe(ctx)
}

func indent(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")
}

// localAgent is an agent that is this process's own child.
type localAgent struct{ *child }

func (a localAgent) Threads(ctx context.Context) string {
	return threads.Describe(ctx, a.cmd.Process.Pid)
}

func (a localAgent) Quit() error { return a.cmd.Process.Signal(syscall.SIGQUIT) }
