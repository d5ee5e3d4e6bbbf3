package guest

import (
	"context"
	"encoding/gob"
	"time"
)

// initPID is the process ID of the guest's init, which starts every other process.
const initPID = 1

// Threads says where the guest's kernel has the threads of init and of all that init has started.
func (g *Guest) Threads(ctx context.Context) string { return g.threads(ctx, initPID) }

// Threads says where the guest's kernel has the process's threads.
func (p *Process) Threads(ctx context.Context) string { return p.guest.threads(ctx, p.pid) }

// Quit sends SIGQUIT, at which a Go program prints its goroutines and exits.
func (p *Process) Quit() error { return p.signal(killRequest{Quit: true}) }

func (g *Guest) threads(ctx context.Context, pid int) string {
	const silent = "the guest's init does not answer either"
	answer := make(chan string, 1)
	go func() { // opening a stream heeds no context
		s, err := g.openStreams()
		if err != nil {
			answer <- silent
			return
		}
		defer s.close()
		_ = s.control.SetDeadline(time.Now().Add(answerLimit))
		var reply inspectReply
		if gob.NewEncoder(s.control).Encode(startRequest{Inspect: pid}) != nil || gob.NewDecoder(s.control).Decode(&reply) != nil {
			reply.Threads = silent
		}
		answer <- reply.Threads
	}()
	select {
	case text := <-answer:
		return text
	case <-ctx.Done():
		return silent
	}
}
