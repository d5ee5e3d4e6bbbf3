package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/selftest"
)

type selftestFlags struct {
	specFlags
	json bool
}

func newSelftest() *cobra.Command {
	var f selftestFlags
	cmd := &cobra.Command{Use: "selftest [flags] [PATH...]", Short: "Show where a lab's devices differ from the simulator", RunE: f.run}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the differences as JSON")
	return cmd
}

func (f *selftestFlags) run(cmd *cobra.Command, paths []string) error {
	plan, err := f.loadOrHere(cmd, paths, "here")
	if err != nil {
		return err
	}
	report, err := selftest.Run(cmd.Context(), plan, escaped(cmd.ErrOrStderr()))
	switch {
	case cmd.Context().Err() != nil:
		return exitError{status: exitInterrupted}
	case errors.Is(err, selftest.ErrSimulated):
		return err
	case report == nil:
	case f.json:
		err = errors.Join(err, json.NewEncoder(escaped(cmd.OutOrStdout())).Encode(report))
	default:
		f.printer(cmd).Selftest(report)
	}
	if err != nil || !report.Complete() {
		return exitError{exitLabError, err}
	}
	return nil
}
