// Package keeper runs a command so that neither it nor anything that it starts
// can outlive the agent.
//
// A process that is killed cannot clean up, so each command gets a second one:
// the agent's executable, run again as the command's parent. It adopts the
// command's orphans. When its input ends it kills them all, and removes the
// command's working directory.
package keeper

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// variable marks a keeper, and names the directory. The command does not get it.
const variable = "RDMACTL_KEEPER"

// Command is what to run.
type Command struct {
	Argv, Env []string
	Cores     bool // it may dump one as large as the hard limit allows
}

// Outcome is how a command ended.
type Outcome struct {
	Error    string // why it could not be run; if set, nothing else is
	ExitCode int    // 128 and the signal's number if one killed it
	Signal   string
	Elapsed  time.Duration
	CPU      time.Duration
}

// Process is a keeper.
type Process struct {
	keeper  *exec.Cmd
	orders  io.WriteCloser // the Command, then signals, as JSON
	outcome *os.File
}

// Start makes the keeper of a directory. The caller may then close the files that
// the command will print to.
func Start(dir string, stdout, stderr *os.File) (*Process, error) {
	outcome, outcomeWriter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outcomeWriter.Close()
	keeper := again("rdmactl-keeper", variable+"="+dir)
	keeper.Stdout, keeper.Stderr, keeper.ExtraFiles = stdout, stderr, []*os.File{outcomeWriter}
	p := &Process{keeper: keeper, outcome: outcome}
	if p.orders, err = keeper.StdinPipe(); err == nil {
		err = startHelper(keeper)
	}
	if err != nil {
		_ = outcome.Close()
		return nil, fmt.Errorf("starting its keeper: %w", err)
	}
	return p, nil
}

// Run starts the keeper's one command.
func (p *Process) Run(c Command) { p.order(c) }

// order can fail only if the keeper has ended, and Wait tells of that.
func (p *Process) order(what any) { _ = json.NewEncoder(p.orders).Encode(what) }

// Signal goes to the command's process group.
func (p *Process) Signal(s syscall.Signal) { p.order(s) }

// Wait returns once the command and all that it started have ended.
func (p *Process) Wait() (o Outcome) {
	if err := json.NewDecoder(p.outcome).Decode(&o); err != nil {
		o.Error = "its keeper was killed"
	}
	return o
}

// Replace ends a keeper whose command is over, and leaves its directory to another.
func (p *Process) Replace() { _ = p.keeper.Process.Kill() }

// Descendants are the command's process, and all that it has started.
func (p *Process) Descendants() (pids []int) {
	pids = children(p.keeper.Process.Pid)
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children(pids[i])...)
	}
	return pids
}

// Close dismisses the keeper, and does not wait for it to exit.
func (p *Process) Close() {
	_ = p.orders.Close()
	go func() {
		_ = p.keeper.Wait()
		_ = p.outcome.Close()
	}()
}

// RunIfKeeper does not return in a process that Start made.
func RunIfKeeper() {
	dir := os.Getenv(variable)
	if dir == "" {
		return
	}
	const outcomeFD = 3
	syscall.CloseOnExec(outcomeFD)
	_ = os.Unsetenv(variable)
	outliveSignals()

	orders := json.NewDecoder(os.Stdin)
	var c Command
	if orders.Decode(&c) == nil {
		signals := make(chan syscall.Signal)
		go func() {
			defer close(signals)
			for s := syscall.Signal(0); orders.Decode(&s) == nil; {
				signals <- s
			}
		}()
		o, err := keep(c, dir, signals)
		if err != nil {
			o.Error = err.Error()
		}
		_, _ = os.Stdout.Close(), os.Stderr.Close()
		_ = json.NewEncoder(os.NewFile(outcomeFD, "outcome")).Encode(o) // the agent may be gone
		for open := true; open; {
			_, open = <-signals
		}
	}
	_ = os.RemoveAll(dir)
	os.Exit(0)
}

// again is the agent's executable, under another name and with one more variable.
func again(name, variable string) *exec.Cmd {
	// This path holds even if the file has been replaced since the agent started.
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Args[0], cmd.Env = name, append(os.Environ(), variable)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // so that a kill of the agent's group spares it
	return cmd
}

// startHelper starts what again made. A helper, like an agent, asks to be continued when
// its parent ends. To the kernel that parent is a thread, and any of the pool's may become
// a poller's and end with it.
func startHelper(cmd *exec.Cmd) error {
	started := make(chan error)
	lastingThread() <- func() { started <- cmd.Start() }
	return <-started
}

// lastingThread runs what it is sent on a thread that ends only with the process.
var lastingThread = sync.OnceValue(func() chan<- func() {
	calls := make(chan func())
	go func() {
		runtime.LockOSThread()
		for call := range calls {
			call()
		}
	}()
	return calls
})

// outliveSignals is because whatever tells the agent to end may tell its helpers
// too. They wait for the agent.
func outliveSignals() {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
}
