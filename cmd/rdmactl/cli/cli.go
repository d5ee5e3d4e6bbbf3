// Package cli is the rdmactl command. A program that registers its own policies
// and then calls Main is an rdmactl that has them.
//
// cli.go lists the commands and maps errors to exit statuses. Each command has a file of
// its name, which turns flags into a call of package runner or spec. specflags.go has the
// flags that shape a plan, and recorder.go and outputs.go keep a run and write its reports.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner"
)

// The exit statuses.
const (
	exitPassed      = 0
	exitFailed      = 1
	exitWrongInput  = 2
	exitLabError    = 3
	exitInterrupted = 130
)

// exitError ends the command with a status. Any other error is wrong input.
type exitError struct {
	status int
	err    error // nil if all has been said
}

func (e exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

func exitOf(err error) exitError {
	if err == nil {
		return exitError{status: exitPassed}
	}
	exit := exitError{exitWrongInput, err}
	errors.As(err, &exit)
	return exit
}

// Main runs the command line, or serves as an agent, and exits.
func Main() {
	runner.ServeIfAgent()
	boundGarbage()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends the process at once. Agents and guests end with it.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:]))
}

func run(ctx context.Context, args []string) int {
	root := newRoot()
	root.SetArgs(doubleDashes(root, args))
	out := &checked{out: os.Stdout}
	root.SetOut(out)
	exit := exitOf(root.ExecuteContext(ctx))
	if err := out.failure(); err != nil && exit.status == exitPassed {
		exit = exitOf(fmt.Errorf("the output is incomplete: %w", err))
	}
	if exit.err != nil {
		message := strings.TrimRight(exit.err.Error(), "\n")
		if !strings.HasPrefix(message, "Error: ") { // as a spec's diagnostics do
			message = "Error: " + message
		}
		fmt.Fprintln(os.Stderr, termtext.Escape(message))
	}
	return exit.status
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "rdmactl",
		Short:         "Run RDMA test scenarios that are described in HCL",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			warnOfReplacedOutputs(cmd)
			return changeDirectory(cmd)
		},
	}
	root.PersistentFlags().String("chdir", "", "go to this `directory` before anything else")
	_ = root.MarkPersistentFlagDirname("chdir")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s -help' for usage", err, cmd.CommandPath())
	})
	root.AddCommand(newCompare(), newShow(), newHistory(), newAgent(), newVersion())
	for _, cmd := range []*cobra.Command{newApply(), newFmt(), newDoctor(), newSelftest(), newExplore(), newDestroy(), newPrune(), newVM()} {
		root.AddCommand(outlivingOutput(cmd))
	}
	root.AddCommand(newValidate(), newPlan(), newLSP())
	for _, cmd := range root.Commands() {
		rememberOutputs(cmd)
	}
	addBuiltins(root)
	return root
}

func changeDirectory(cmd *cobra.Command) error {
	if dir := cmd.Flag("chdir").Value.String(); dir != "" {
		if err := os.Chdir(dir); err != nil {
			return fmt.Errorf("-chdir: %w", err)
		}
	}
	return nil
}

// doubleDashes lets long flags take one dash, which pflag would read as a run of
// short ones. Flags' values and a guest's command are left as they are.
func doubleDashes(root *cobra.Command, args []string) []string {
	cmd, out := root, append([]string{}, args...)
	for i := 0; i < len(out) && out[i] != "--"; i++ {
		name, isFlag := strings.CutPrefix(out[i], "-")
		if !isFlag || name == "" {
			if sub, _, err := cmd.Find(out[i : i+1]); err == nil && sub != cmd {
				cmd = sub
			} else if cmd.Name() == "vm" {
				break
			}
			continue
		}
		name, _, hasValue := strings.Cut(strings.TrimPrefix(name, "-"), "=")
		flag := cmd.Flag(name)
		if len(name) == 1 {
			flag = cmd.Flags().ShorthandLookup(name)
		} else if !strings.HasPrefix(out[i], "--") {
			out[i] = "-" + out[i]
		}
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++
		}
	}
	return out
}
