package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/doctor"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/specfile"
	"github.com/rdmactl/rdmactl/spec"
)

type doctorFlags struct {
	specFlags
	formats[doctor.Checkup]
	options doctor.Options
	faults  string
}

func newDoctor() *cobra.Command {
	var f doctorFlags
	cmd := &cobra.Command{Use: "doctor [flags] [PATH...]", Short: "Check a lab's hosts, probe its fabric, and name what is at fault", RunE: f.run}
	f.register(cmd)
	f.offer(cmd, "print the checkup as JSON", []*output[doctor.Checkup]{
		{flag: "html", usage: "a report with the fabric drawn", write: report.CheckupHTML},
		{flag: "junit-xml", usage: "a JUnit report", write: report.CheckupJUnit},
		{flag: "markdown", usage: "a summary in Markdown", write: report.CheckupMarkdown},
	})
	flags := cmd.Flags()
	flags.Func("median-share", "the `fraction` of the median NIC's rate that a transfer must reach (default 0.9, and 0.4 on Soft-RoCE)", setShare(&f.options.MedianShare))
	flags.Func("link-share", "the `fraction` of its link's rate that a transfer must reach (default 0.8, and 0 on Soft-RoCE)", setShare(&f.options.LinkShare))
	flags.Uint64Var(&f.options.Seed, "seed", 1, "the `number` that decides which pairs are sampled, and the simulator")
	flags.StringVar(&f.faults, "faults", "", "rehearse with the faults of this `scenario` in force, on sim or vm")
	flags.BoolVar(&f.options.Untraced, "no-paths", false, "do not ask a sim or vm lab which path a probe takes, as with real switches")
	return cmd
}

func setShare(share **float64) func(string) error {
	return func(text string) error {
		if value, err := strconv.ParseFloat(text, 64); err == nil && value >= 0 && value <= 1 {
			*share = &value
			return nil
		}
		return errors.New("it must be a fraction from 0 to 1, such as 0.9")
	}
}

func (f *doctorFlags) run(cmd *cobra.Command, paths []string) error {
	plan, err := f.prepare(cmd, paths)
	if err != nil {
		return err
	}
	f.options.Log = escaped(cmd.ErrOrStderr())
	checkup, err := doctor.Examine(cmd.Context(), plan, f.options)
	if cmd.Context().Err() != nil {
		return exitError{status: exitInterrupted}
	}
	if checkup != nil {
		err = errors.Join(err, f.deliver(cmd, checkup))
	}
	if err != nil || !checkup.Healthy() {
		return exitError{exitLabError, err}
	}
	return nil
}

// prepare finds every mistake of the command line before a lab is started.
func (f *doctorFlags) prepare(cmd *cobra.Command, paths []string) (*spec.Plan, error) {
	if err := f.check("", "", f.inputs(paths)); err != nil {
		return nil, err
	}
	plan, err := f.loadOrHere(cmd, paths, "a", "b")
	if err != nil {
		return nil, err
	}
	if f.faults != "" {
		if f.options.Faults, err = doctor.FaultsOf(plan, f.faults); err != nil {
			return nil, fmt.Errorf("-faults: %w", err)
		}
	}
	const room = 64 << 10
	return plan, f.checkRoom(room)
}

func (f *doctorFlags) deliver(cmd *cobra.Command, checkup *doctor.Checkup) (err error) {
	for _, o := range f.wanted() {
		err = errors.Join(err, o.save(cmd.OutOrStdout(), checkup))
	}
	if f.json {
		return errors.Join(err, json.NewEncoder(escaped(cmd.OutOrStdout())).Encode(checkup))
	}
	if !f.takesStdout() {
		f.printer(cmd).Checkup(checkup)
	}
	return err
}

// loadOrHere is load, or the named hosts on this machine, or in a guest, where there is no spec at all.
func (f *specFlags) loadOrHere(cmd *cobra.Command, paths []string, hosts ...string) (*spec.Plan, error) {
	kind := spec.LabLocal
	if f.Lab != "" {
		kind = spec.LabKind(f.Lab)
	}
	here, _ := specfile.In(".") // a directory that cannot be listed shows no spec
	if len(paths)+len(specfile.Specs(here))+len(f.Vars)+len(f.Targets) > 0 || kind != spec.LabLocal && kind != spec.LabVM {
		return f.loadWith(blocks.LoadLab, cmd, paths)
	}
	plan := &spec.Plan{Lab: spec.Lab{Kind: kind, Name: string(kind)}}
	for _, name := range hosts {
		plan.Hosts = append(plan.Hosts, spec.Host{Name: name})
	}
	return plan, nil
}
