package agent

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/agent/internal/keeper"
	"github.com/rdmactl/rdmactl/internal/agent/control"
)

// cleanUpTimeout leaves time for a fault's stop command.
const cleanUpTimeout = commandTimeout + 5*time.Second

// Serve is the agent's whole life. It answers the controller on standard input
// and output until that ends or falls silent, then cleans up. It is all that
// the main of a lab's agent_binary or agent_path has to call.
func Serve() error {
	keeper.RunIfKeeper()
	keeper.RunIfUndoer(runCommand)
	out, err := takeStdout()
	if err != nil {
		return err
	}
	// The handlers last until the process exits, or a broken stderr would kill it as it reports.
	ctx, _ := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)

	p := &process{epoch: time.Now()}
	go p.watchPauses()
	return control.Serve(ctx, &host{platform: p}, os.Stdin, out, cleanUpTimeout)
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
