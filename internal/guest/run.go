package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// The statuses that a shell gives a command it cannot start.
const (
	statusCannotExecute = 126
	statusNotFound      = 127
)

// Run boots a guest, runs one command in it and closes it. It returns the command's exit status:
// 128 plus the signal if one killed it, 127 if it was not found and 126 if it could not be executed.
// An error means that the guest failed, the output could not be written or the context ended.
func Run(ctx context.Context, o Options, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	if len(argv) == 0 {
		return 0, errNoCommand
	}
	g, err := Boot(ctx, o)
	if err != nil {
		return 0, err
	}
	status, err := g.run(ctx, argv, stdin, stdout, stderr)
	return status, errors.Join(err, g.Close())
}

func (g *Guest) run(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) (int, error) {
	if stdout == nil {
		stdout = io.Discard
	}
	if stderr == nil {
		stderr = io.Discard
	}
	defer context.AfterFunc(ctx, func() { g.Close() })()

	p, err := g.Start(ctx, argv, stderr)
	if refusal, ok := errors.AsType[*startError](err); ok {
		fmt.Fprintln(stderr, refusal)
		if refusal.NotFound {
			return statusNotFound, nil
		}
		return statusCannotExecute, nil
	}
	status := 0
	if err == nil {
		status, err = p.relay(ctx, stdin, stdout)
	}
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return status, err
}

// relay connects the process's stdin and stdout, and waits for its end.
func (p *Process) relay(ctx context.Context, stdin io.Reader, stdout io.Writer) (int, error) {
	// Nothing waits for this copy, since a read from a terminal cannot be interrupted.
	go func() {
		if stdin != nil {
			_, _ = io.Copy(p, stdin) // a command need not read all its input
		}
		_ = p.CloseStdin() // fails only if the guest has died, which Wait reports
	}()
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(stdout, p)
		copied <- err
	}()
	select {
	case err := <-copied:
		if err != nil {
			return 0, fmt.Errorf("writing the command's output: %w", err)
		}
		return p.Wait(ctx)
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

// workingDirectory is the current directory with no symbolic link in it, as a mount point needs.
func workingDirectory() (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("finding the current directory: %w", err)
	}
	return dir, nil
}
