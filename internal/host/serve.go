package host

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/keeper"
)

// cleanUpTimeout leaves time for a fault's stop command.
const cleanUpTimeout = fault.CommandTimeout + 5*time.Second

// Serve is a real agent's whole life. It answers the controller on standard input
// and output until that ends or falls silent, then cleans up.
func Serve() error {
	keeper.RunIfKeeper()
	keeper.RunIfUndoer(fault.RunCommand)
	in, err := pollable(os.Stdin) // first, since standard output may be the same socket
	if err != nil {
		return err
	}
	out, err := takeStdout()
	if err != nil {
		return err
	}
	// The handlers last until the process exits, or a broken stderr would kill it as it reports.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)

	p := &process{epoch: time.Now()}
	go p.watchPauses()
	return control.Serve(ctx, &host{platform: p}, in, out, cleanUpTimeout)
}

// pollable has the runtime's poller wait for a pipe or a socket. Each read that waits
// in the kernel instead wakes the runtime's monitor some fifty times, which takes
// the processor from the traffic.
func pollable(f *os.File) (*os.File, error) {
	if info, err := f.Stat(); err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 {
		return f, err // a terminal's mode is its shell's too
	}
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.SetNonblock(fd, true)
	}
	if err != nil {
		return nil, fmt.Errorf("making %s non-blocking: %w", f.Name(), err)
	}
	return os.NewFile(uintptr(fd), "control"), nil
}

// takeStdout moves standard output to a private descriptor and points the usual
// one at standard error, so that a C library's print cannot corrupt the stream.
func takeStdout() (*os.File, error) {
	fd, err := unix.FcntlInt(os.Stdout.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		err = unix.Dup2(unix.Stderr, unix.Stdout)
	}
	if err != nil {
		return nil, fmt.Errorf("moving standard output: %w", err)
	}
	return os.NewFile(uintptr(fd), "control"), nil
}
