package program

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"

	"github.com/rdmactl/rdmactl/internal/keeper"
	"github.com/rdmactl/rdmactl/internal/observe"
)

const (
	// endGrace is the time between SIGTERM and SIGKILL. An agent that has lost
	// its controller may spend it twice: on its programs, then on its services.
	endGrace = 3 * time.Second
	// killGrace is how long SIGKILL has to work while the faults are still in force.
	killGrace = time.Second
	// drainTimeout bounds the wait for output that a survivor holds open.
	drainTimeout = 5 * time.Second
)

// killTimeout is how long a program has to die of SIGKILL once they have healed. Only a test changes it.
var killTimeout = 20 * time.Second

// running is a program's working directory and its keeper and, once it has
// been launched, the program.
type running struct {
	Program
	dir     string
	life    atomic.Pointer[life]
	output  output
	stopped atomic.Bool
	done    chan struct{} // closed once exit is set and the output is read
	exit    Exit

	survival string // the warning, once it has been given up for outliving SIGKILL
	heldOpen bool   // its output had not ended when done was closed

	pausing sync.Mutex // so that a new life gets no SIGSTOP after the SIGCONT
	paused  bool

	listens   bool            // on its ready_port, now or earlier
	ledger    *observe.Ledger // nil unless it is observed
	outage    outage
	collector *collector
}

// life is one start of a program. It has another each time that a fault kills it and heals.
type life struct {
	keeper  *keeper.Process
	streams []*os.File // its standard output and error
}

func (p *running) keeper() *keeper.Process { return p.life.Load().keeper }

func newRunning() (*running, error) {
	dir, err := os.MkdirTemp("", "rdmactl-program-")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("making a working directory: %w", err)
	}
	p := &running{dir: dir}
	first, err := newLife(dir)
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	p.life.Store(first)
	return p, nil
}

// newLife starts a keeper, which waits for its command.
func newLife(dir string) (*life, error) {
	// C's stdio holds back what it prints to a pipe, and a ready line or progress
	// would come only at the exit. To a terminal it prints each line at once.
	stdout, stdoutWriter, err := pty.Open()
	if err != nil {
		if stdout, stdoutWriter, err = os.Pipe(); err != nil {
			return nil, err
		}
	}
	defer stdoutWriter.Close()
	stderr, stderrWriter, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	defer stderrWriter.Close()
	process, err := keeper.Start(dir, stdoutWriter, stderrWriter)
	if err != nil {
		return nil, errors.Join(err, stdout.Close(), stderr.Close())
	}
	return &life{process, []*os.File{stdout, stderr}}, nil
}

func (l *life) close() {
	for _, stream := range l.streams {
		_ = stream.Close()
	}
	l.keeper.Close()
}

func (p *running) launch() {
	p.done = make(chan struct{})
	p.keeper().Run(p.command())
	go p.await()
}

func (p *running) command() keeper.Command {
	return keeper.Command{Argv: p.Command, Env: append([]string{"TERM=dumb", "PWD=" + p.dir}, p.Env...), Cores: len(p.Collect) > 0}
}

func (p *running) restart() error {
	next, err := newLife(p.dir)
	if err != nil {
		return err
	}
	next.keeper.Run(p.command()) // before others can signal it, since a keeper's first order is its command
	earlier := p.life.Swap(next)
	earlier.keeper.Replace()
	earlier.close()

	// A fault, or the end of the case, may have come while there was nothing to signal.
	p.pausing.Lock()
	defer p.pausing.Unlock()
	if p.stopped.Load() || p.outage.hasBegun() {
		next.keeper.Signal(syscall.SIGKILL)
	} else if p.paused {
		next.keeper.Signal(syscall.SIGSTOP)
	}
	return nil
}

func (p *running) close() error {
	p.collector.close()
	err := os.RemoveAll(p.dir)
	if l := p.life.Load(); l != nil {
		l.close()
	}
	if p.ledger != nil {
		err = errors.Join(err, p.ledger.Close())
	}
	return err
}

// await starts the program again each time that a fault has killed it and healed.
func (p *running) await() {
	defer close(p.done)
	for {
		p.awaitExit()
		killed, again := p.outage.await()
		if p.exit.Stopped = p.exit.Stopped || killed; !again || p.stopped.Load() {
			return
		}
		if err := p.restart(); err != nil {
			p.exit = Exit{Error: "it could not be started again: " + err.Error()}
			return
		}
	}
}

func (p *running) awaitExit() {
	var readers sync.WaitGroup
	for _, stream := range p.life.Load().streams {
		readers.Go(func() { p.output.read(stream) })
	}
	drained := make(chan struct{})
	go func() {
		readers.Wait()
		close(drained)
	}()
	o := p.keeper().Wait()
	p.exit = Exit{Error: o.Error, Code: o.ExitCode, Signal: o.Signal, Stopped: p.stopped.Load(), Elapsed: o.Elapsed, CPU: o.CPU}
	p.heldOpen = !endsWithin(drained, drainTimeout)
}

func endsWithin(done <-chan struct{}, d time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

func (p *running) pause(paused bool) {
	p.pausing.Lock()
	defer p.pausing.Unlock()
	switch p.paused = paused; {
	case !paused:
		p.keeper().Signal(syscall.SIGCONT)
	case !p.stopped.Load():
		p.keeper().Signal(syscall.SIGSTOP)
	}
}

// end asks the program to go, and then kills it. The kernel may hold it for as long as a
// fault lasts, so only a second call waits long, and then gives it up.
func (p *running) end() {
	if p.stopped.Swap(true) {
		p.awaitDeath()
		return
	}
	p.outage.endForGood()
	p.keeper().Signal(syscall.SIGTERM)
	p.keeper().Signal(syscall.SIGCONT)
	if !endsWithin(p.done, endGrace) {
		p.keeper().Signal(syscall.SIGKILL)
		endsWithin(p.done, killGrace)
	}
}

func (p *running) awaitDeath() {
	if p.survival != "" || endsWithin(p.done, killTimeout) {
		return
	}
	p.survival = fmt.Sprintf("had not ended %v after SIGKILL, and was left behind. What it holds, such as a port, may disturb later cases.", killTimeout)
	for _, whereabouts := range p.keeper().Whereabouts() {
		p.survival += " " + whereabouts
	}
}

func (p *running) sample() Sample {
	// In this order, a sample with an exit has all that the program printed.
	var exit *Exit
	select {
	case <-p.done:
		exit = &p.exit
	default:
	}
	if exit.Failed() {
		p.output.noteFailure()
	}
	s := p.output.sample()
	if p.survival != "" {
		s.Warnings = append(s.Warnings, p.survival)
	}
	if exit != nil && p.heldOpen {
		s.Warnings = append(s.Warnings, "ended, but something still held its output open. What that printed later may be missing.")
	}
	s.Exit, s.Restarts = exit, p.outage.count()
	if p.ReadyPort != 0 {
		p.listens = p.listens || exit == nil && listensOn(p.ReadyPort, p.keeper().Descendants())
		s.Ready = p.listens && (s.Ready || p.Ready == "")
	}
	if p.ledger != nil {
		s.Verbs = p.ledger.Summary()
	}
	return s
}
