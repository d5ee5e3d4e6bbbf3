package cli

import (
	"cmp"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
)

type applyFlags struct {
	specFlags
	outputFlags
	seed  uint64
	trace string
}

func newApply() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{Use: "apply [flags] [PATH...]", Short: "Run a spec", RunE: f.run}
	f.specFlags.register(cmd)
	f.outputFlags.register(cmd)
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the `number` that decides sizes, payloads, arrivals, the order of compared runs and the simulator")
	cmd.Flags().StringVar(&f.trace, "trace", "", "log every verbs call of every host to this `file`")
	return cmd
}

func (f *applyFlags) run(cmd *cobra.Command, paths []string) error {
	inputs := f.inputs(paths)
	if err := cmp.Or(checkTrace(f.trace, inputs), f.check("-trace", f.trace, inputs)); err != nil {
		return err
	}
	plan, err := f.load(cmd, paths)
	if err != nil {
		return err
	}
	unstarted := draft.Result(plan)
	if err := f.probe(unstarted); err != nil {
		return err
	}
	s := f.newRecorder(cmd, unstarted.Lab.Simulated)
	options := runner.Options{
		Seed: f.seed, Log: s, OnStart: s.start, OnProgress: s.progress, OnCase: s.endCase, CollectIn: s.filesDir,
		Rerun: func(name string, seed uint64) string {
			return f.commandLine("apply", "-target", name, "-seed", strconv.FormatUint(seed, 10))
		},
	}
	var closeTrace func() error
	if options.Trace, closeTrace, err = createTrace(f.trace); err != nil {
		return err
	}

	r := runner.Apply(cmd.Context(), plan, options)
	if r.Error != "" {
		err = errors.New(r.Error)
	}
	status := exitStatus(r.Status)
	if err = errors.Join(err, s.finish(r), closeTrace()); err != nil && status == exitPassed {
		status = exitLabError
	}
	return exitError{status, err}
}

func exitStatus(s result.Status) int {
	switch s {
	case result.Fail:
		return exitFailed
	case result.Error:
		return exitLabError
	case result.Interrupted:
		return exitInterrupted
	}
	return exitPassed
}
