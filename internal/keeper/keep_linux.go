package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/claim"
)

// programMark, beside a run's name, tells that run's guard that a process is a program's.
const programMark = claim.ProgramMark

// keep runs the command to its end, and passes on the signals. Their end kills it.
func keep(c Command, dir string, signals <-chan syscall.Signal) (o Outcome, err error) {
	if err := errors.Join(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), os.Chdir(dir)); err != nil {
		return o, err
	}
	// Set here, a PATH among them also decides where the command is found.
	for _, entry := range append(c.Env, programMark) {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return o, fmt.Errorf("env %s: %w", name, err)
		}
	}

	if limit := new(unix.Rlimit); c.Cores && unix.Getrlimit(unix.RLIMIT_CORE, limit) == nil {
		_ = unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{Cur: limit.Max, Max: limit.Max}) // a soft limit can always be raised so far
	}

	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	// Pdeathsig is for when the keeper itself is killed. It is tied to this thread.
	runtime.LockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		if _, statErr := os.Stat(c.Argv[0]); statErr == nil && !strings.Contains(c.Argv[0], "/") {
			err = fmt.Errorf("%w; write ./%s for the file that was shipped", err, c.Argv[0])
		}
		return o, err
	}
	pid := cmd.Process.Pid
	over := make(chan struct{})
	defer close(over) // from then on, the ID may be another's
	go forward(signals, pid, over)

	var status syscall.WaitStatus
	for ended := 0; ended != pid; { // orphans end here too
		if ended, err = syscall.Wait4(-1, &status, 0, nil); err != nil && !errors.Is(err, syscall.EINTR) {
			return o, fmt.Errorf("waiting for it: %w", err)
		}
	}
	o.Elapsed, o.ExitCode = time.Since(began), status.ExitStatus()
	if status.Signaled() {
		o.ExitCode, o.Signal = 128+int(status.Signal()), unix.SignalName(status.Signal())
	}
	killOrphans()
	var usage syscall.Rusage
	err = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage)
	o.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	return o, err
}

func forward(signals <-chan syscall.Signal, group int, over <-chan struct{}) {
	for open := true; open; {
		var s syscall.Signal
		select {
		case <-over:
			return
		case s, open = <-signals:
		}
		_ = syscall.Kill(-group, cmp.Or(s, syscall.SIGKILL))
	}
}

// killOrphans goes a generation at a time, as each death hands down more of them.
// It gives up on those that it may not kill, such as what sudo started.
func killOrphans() {
	const patience = 3 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		ended, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if ended > 0 {
			continue
		}
		for _, child := range children(os.Getpid()) {
			_ = syscall.Kill(child, syscall.SIGKILL)
		}
		time.Sleep(5 * time.Millisecond)
	}
}
