package cli

import (
	"encoding/json"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/specfile"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/spec"
)

type doctorFlags struct {
	specFlags
	json bool
}

func newDoctor() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{Use: "doctor [flags] [PATH...]", Short: "Check a lab's hosts and probe every pair of them", RunE: f.run}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.json, "json", false, "print the checkup as JSON")
	return cmd
}

func (f *doctorFlags) run(cmd *cobra.Command, paths []string) error {
	plan, err := f.plan(cmd, paths)
	if err != nil {
		return err
	}
	checkup, err := runner.Doctor(cmd.Context(), plan, escaped(cmd.ErrOrStderr()))
	switch {
	case cmd.Context().Err() != nil:
		return exitError{status: exitInterrupted}
	case checkup == nil:
	case f.json:
		err = errors.Join(err, json.NewEncoder(escaped(cmd.OutOrStdout())).Encode(checkup))
	default:
		f.printer(cmd).Checkup(checkup)
	}
	if err != nil || !checkup.Healthy() {
		return exitError{exitLabError, err}
	}
	return nil
}

// plan is two hosts on this machine, or in a guest, where there is no spec at all.
func (f *doctorFlags) plan(cmd *cobra.Command, paths []string) (*spec.Plan, error) {
	kind := spec.LabLocal
	if f.Lab != "" {
		kind = spec.LabKind(f.Lab)
	}
	here, _ := specfile.In(".") // a directory that cannot be listed shows no spec
	if len(paths)+len(specfile.Specs(here))+len(f.Vars)+len(f.Targets) > 0 || kind != spec.LabLocal && kind != spec.LabVM {
		return f.load(cmd, paths)
	}
	return &spec.Plan{Lab: spec.Lab{Kind: kind, Name: string(kind)}, Hosts: []spec.Host{{Name: "a"}, {Name: "b"}}}, nil
}
