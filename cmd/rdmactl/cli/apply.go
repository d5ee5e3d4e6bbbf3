package cli

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
)

const (
	mostParallel  = 1024
	snapshotEvery = 10 * time.Second
)

type applyFlags struct {
	suiteFlags
	outputFlags
	seed           uint64
	trace          string
	parallel       int
	resume, failed string
	labels         map[string]string
}

func newApply() *cobra.Command {
	var f applyFlags
	cmd := &cobra.Command{Use: "apply [flags] [PATH...]", Short: "Run a spec", RunE: f.run}
	f.suiteFlags.register(cmd)
	f.outputFlags.register(cmd)
	cmd.Flags().Uint64Var(&f.seed, "seed", 1, "the `number` that decides sizes, payloads, arrivals, the order of compared runs and the simulator")
	cmd.Flags().StringVar(&f.trace, "trace", "", "log every verbs call of every host to this `file`")
	cmd.Flags().IntVar(&f.parallel, "parallel", 0, "the most simulated runs at once, as a `number` (default: one for each CPU)")
	cmd.Flags().StringVar(&f.resume, "resume", "", "go on from this `run`: a kept one's number, last, or a result file")
	cmd.Flags().StringVar(&f.failed, "failed", "", "take only the cases that did not pass in this `run`")
	cmd.MarkFlagsMutuallyExclusive("resume", "failed")
	registerLabel(cmd, &f.labels, "record a label with the run, as `NAME` or NAME=VALUE")
	return cmd
}

func (f *applyFlags) run(cmd *cobra.Command, paths []string) error {
	inputs := f.inputs(paths)
	if err := cmp.Or(checkTrace(f.trace, inputs), f.check("-trace", f.trace, inputs)); err != nil {
		return err
	}
	if cmd.Flags().Changed("parallel") && (f.parallel < 1 || f.parallel > mostParallel) {
		return fmt.Errorf("-parallel is %d, and must be from 1 to %d", f.parallel, mostParallel)
	}
	batch, keptAs, err := f.prepare(cmd, paths)
	if errors.Is(err, errNothingFailed) {
		return nil
	} else if err != nil {
		return err
	}
	if err := f.probe(batch.Result); err != nil {
		return err
	}
	recordOrigin(cmd, batch.Result, paths, f.labels)
	s := f.newRecorder(cmd, batch.Result.Lab.Simulated)
	batch.Parallel, batch.Save, batch.SnapshotEvery = cmp.Or(f.parallel, runtime.GOMAXPROCS(0)), s.checkpoint, snapshotEvery
	options := runner.Options{
		Log: s, OnStart: s.start, OnProgress: s.progress, OnCase: s.endCase, CollectIn: s.filesDir,
		Rerun: func(name string, seed uint64) string {
			return f.commandLine("apply", "-target", name, "-seed", strconv.FormatUint(seed, 10))
		},
	}
	var closeTrace func() error
	if options.Trace, closeTrace, err = createTrace(f.trace); err != nil {
		return err
	}
	if err := s.begin(batch.Result, keptAs); err != nil {
		return errors.Join(err, closeTrace())
	}

	r := batch.Run(cmd.Context(), options)
	if r.Error != "" {
		err = errors.New(r.Error)
	}
	status := exitStatus(r.Status)
	if err = errors.Join(err, s.finish(r), closeTrace()); err != nil && status == exitPassed {
		status = exitLabError
	}
	return exitError{status, err}
}

// prepare also gives the number of the kept run that the batch goes on with, or 0.
func (f *applyFlags) prepare(cmd *cobra.Command, paths []string) (batch *apply.Batch, keptAs int, err error) {
	switch {
	case cmd.Flags().Changed("resume"):
		return f.loadResumed(cmd, paths)
	case cmd.Flags().Changed("failed"):
		batch, err = f.loadFailed(cmd, paths)
	default:
		batch, err = f.loadBatch(cmd, paths, f.seed)
	}
	return batch, 0, err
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
