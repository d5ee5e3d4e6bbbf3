package fault

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/rdmactl/rdmactl/internal/claim"
)

// Command runs the user's start command on the host, and their stop command to heal.
const Command Kind = "command"

// CommandTimeout bounds each of the two.
const CommandTimeout = 30 * time.Second

type command struct{ alwaysFelt }

func (command) Traits() Traits {
	return Traits{Kind: Command, Target: Anything, Needs: []string{"start"}, Takes: []string{"stop"}, HealedBy: "stop"}
}

// Impose adds nothing: the Board runs the Start and Stop of any fault that has them.
func (command) Impose(*Fault, *Effects) {}

// RunCommand runs one of the two, and says what it printed if it fails.
func RunCommand(argv []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), CommandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	// What a fault starts, such as a daemon that it restores, is not the run's.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == claim.RunVariable || name == claim.ShareVariable
	})
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%q did not end within %v", argv, CommandTimeout)
	case cmd.ProcessState != nil && cmd.ProcessState.Success():
		return nil // even if something that it started still holds its output open
	}
	const keep = 1000
	if output = bytes.TrimSpace(output); len(output) > 0 {
		err = fmt.Errorf("%w: %s", err, output[max(0, len(output)-keep):])
	}
	return fmt.Errorf("%q: %w", argv, err)
}
