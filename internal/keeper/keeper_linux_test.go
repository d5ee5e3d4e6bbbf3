package keeper

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A keeper starts as an agent does, by asking to be continued when its parent ends.
// The lock also keeps the tests off the main thread, which Go never ends.
func init() {
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGCONT), 0, 0, 0); err != nil {
		panic(err)
	}
}

func TestMain(m *testing.M) {
	RunIfKeeper()
	os.Exit(m.Run())
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func TestTheEndOfAThreadIsNotTheAgentsEnd(t *testing.T) {
	var p *Process
	var thread int
	dir, started, endThread := t.TempDir(), make(chan error), make(chan struct{})
	go func() {
		runtime.LockOSThread() // so the thread ends with the goroutine, as a poller's does
		thread = unix.Gettid()
		var err error
		p, err = Start(dir, os.Stdout, os.Stderr)
		started <- err
		<-endThread
	}()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = p.keeper.Process.Signal(syscall.SIGCONT)
		p.Signal(syscall.SIGKILL)
		p.Wait()
		p.Close()
	}()
	isStopped := func() bool {
		state, _ := stateAndParent(p.keeper.Process.Pid)
		return state == "T"
	}

	p.Run(Command{Argv: []string{"sh", "-c", "kill -STOP $PPID; exec sleep 60"}})
	await(t, "the keeper to stop", isStopped)
	close(endThread)
	await(t, "the thread to end", func() bool {
		_, err := os.Stat(fmt.Sprint("/proc/self/task/", thread))
		return err != nil
	})
	if !isStopped() {
		t.Error("the keeper was continued when the thread that had asked for it ended")
	}
}
