package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// child is a process that this one started.
type child struct {
	io.Reader
	stdin  io.WriteCloser
	cmd    *exec.Cmd
	exited chan struct{}
}

func startChild(cmd *exec.Cmd, stderr io.Writer) (*child, error) {
	// In a group of its own it misses the terminal's Ctrl-C, and the controller
	// stops it in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, stdoutWriter := io.Pipe()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = stdoutWriter, stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	c := &child{Reader: stdout, stdin: stdin, cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells
		_ = stdoutWriter.Close()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) Write(p []byte) (int, error) { return c.stdin.Write(p) }

// CloseStdin also discards whatever the child still prints, or it could not exit.
func (c *child) CloseStdin() error {
	go func() { _, _ = io.Copy(io.Discard, c.Reader) }()
	return c.stdin.Close()
}

func (c *child) Kill() error {
	if err := c.cmd.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

func (c *child) Wait(ctx context.Context) (int, error) {
	select {
	case <-c.exited:
		return c.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

// stop ends a child that has gone wrong, after letting it finish its standard error.
func stop(p process) { _ = (&remote{process: p}).end(lastWordsTimeout) }

func command(argv ...string) *exec.Cmd { return exec.Command(argv[0], argv[1:]...) }

// runTool runs a command to its end, where and how the run did, and returns the
// words that it printed.
func (r *record) runTool(ctx context.Context, input string, argv ...string) ([]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, toolTimeout, fmt.Errorf("it took more than %v", toolTimeout))
	defer cancel()
	var stdout bytes.Buffer
	var stderr tail
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	if _, err := os.Stat(r.Dir); err == nil {
		cmd.Dir = r.Dir
	}
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(entry string) bool { return isToolVariable(entry) || isJobFilter(entry) }), r.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), &stdout, &stderr, time.Second
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, withLines(fmt.Errorf("%s: %w", argv[0], err), stderr.String())
	}
	return strings.Fields(stdout.String()), nil
}
