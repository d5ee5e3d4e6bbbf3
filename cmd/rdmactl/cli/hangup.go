package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
)

var errOutputClosed = errors.New("the output was closed")

// outlivingOutput makes a command take a closed output as a hang-up. It is for those
// that have work to save or a lab to shut down, which SIGPIPE would not let them do.
func outlivingOutput(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The signal itself says nothing, since the pipe to a lost agent raises it too.
		// To ignore it instead would have every child ignore it.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, hangUp := context.WithCancelCause(cmd.Context())
		defer hangUp(nil)
		cmd.SetContext(ctx)
		cmd.SetOut(closable{cmd.OutOrStdout(), hangUp})
		cmd.SetErr(closable{cmd.ErrOrStderr(), hangUp})

		err := run(cmd, args)
		if errors.Is(context.Cause(ctx), errOutputClosed) && exitOf(err).status == exitPassed {
			return exitError{status: exitInterrupted}
		}
		return err
	}
	return cmd
}

// closable is an output whose reader may go away. What is written after that is dropped.
type closable struct {
	out    io.Writer
	hangUp context.CancelCauseFunc
}

func (c closable) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		c.hangUp(errOutputClosed)
		return len(p), nil
	}
	return n, err
}

// checked is an output that remembers a failed write, so that a full disk does not pass for success.
type checked struct {
	out   io.Writer
	first atomic.Pointer[error]
}

func (c *checked) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	if err != nil {
		c.first.CompareAndSwap(nil, &err)
	}
	return n, err
}

func (c *checked) failure() error {
	if err := c.first.Load(); err != nil {
		return *err
	}
	return nil
}
