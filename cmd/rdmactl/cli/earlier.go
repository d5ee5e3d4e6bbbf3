package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/internal/provenance"
	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// namedRun is a kept run or a result file, as the command line names it.
type namedRun struct {
	*result.Result
	name   string // for people
	path   string
	number int // 0 for a file
}

func openNamed(name string) (namedRun, error) {
	path, r, err := openRun(name)
	run := namedRun{Result: r, name: path, path: path}
	if err == nil && path != name {
		run.number = store.Default().Number(path)
		run.name = fmt.Sprintf("run %d", run.number)
	}
	return run, err
}

func (r namedRun) state() store.State {
	if r.number == 0 {
		return store.Ended
	}
	return store.Default().State(r.number)
}

// openEarlier opens the run that -resume or -failed names, and takes its seed unless one is given.
func (f *applyFlags) openEarlier(cmd *cobra.Command, flag, name string) (namedRun, error) {
	if name == "" || specName.MatchString(name) || strings.HasPrefix(name, "-") || strings.HasSuffix(name, "...") {
		return namedRun{}, fmt.Errorf(`-%s takes a kept run's number, "last" or a result file, not %q`, flag, name)
	}
	earlier, err := openNamed(name)
	if err != nil {
		return earlier, fmt.Errorf("-%s: %w", flag, err)
	}
	if earlier.state() == store.Live {
		return earlier, fmt.Errorf("-%s: %s is still running", flag, earlier.name)
	}
	if sameRegularFile(f.trace, earlier.path) {
		return earlier, fmt.Errorf("-trace would overwrite %s, which -%s reads", earlier.path, flag)
	}
	for _, o := range f.wanted() {
		if goesOn := flag == "resume" && o.flag == "result"; !goesOn && sameRegularFile(o.path, earlier.path) {
			return earlier, fmt.Errorf("-%s would overwrite %s, which -%s reads", o.flag, earlier.path, flag)
		}
	}
	if !cmd.Flags().Changed("seed") {
		f.seed = earlier.Seed
	}
	return earlier, nil
}

// loadResumed also gives the number of the kept run that goes on, or 0.
func (f *applyFlags) loadResumed(cmd *cobra.Command, paths []string) (*apply.Batch, int, error) {
	earlier, err := f.openEarlier(cmd, "resume", f.resume)
	if err != nil {
		return nil, 0, err
	}
	refusal := func(err error) error { return fmt.Errorf("cannot resume %s: %w", earlier.name, err) }
	choice, err := apply.ChoiceOf(earlier.Result)
	if err != nil {
		return nil, 0, refusal(err)
	}
	if len(f.Targets) == 0 {
		f.Targets = choice.Targets
	}
	if len(f.tags) == 0 {
		f.tags = choice.Tags
	}
	f.shard = cmp.Or(f.shard, choice.Shard)
	batch, err := f.loadBatch(cmd, paths, f.seed)
	if err != nil {
		return nil, 0, err
	}
	all := batch.RunsLeft()
	if err := batch.Resume(earlier.Result); err != nil {
		return nil, 0, refusal(err)
	}
	if !f.json {
		cmd.PrintErrf("Resuming %s, which has %d of its %d runs.\n", termtext.Line(earlier.name), all-batch.RunsLeft(), all)
	}
	return batch, earlier.number, nil
}

var errNothingFailed = errors.New("nothing failed")

// loadFailed narrows the specs to what an earlier run leaves in doubt.
func (f *applyFlags) loadFailed(cmd *cobra.Command, paths []string) (*apply.Batch, error) {
	earlier, err := f.openEarlier(cmd, "failed", f.failed)
	if err != nil {
		return nil, err
	}
	if f.shard.Count > 1 { // a job that repeats its own command would rerun only a part of its own failures
		return nil, fmt.Errorf("-failed takes no -shard, which would leave out some failures of %s. To rerun a shard's failures, name its result alone", earlier.name)
	}
	plans, err := f.readSuite(cmd, paths)
	if err != nil {
		return nil, err
	}
	failures, narrowed := apply.FailuresOf(earlier.Result, plans), len(f.Targets)+len(f.tags) > 0
	switch {
	case len(failures.Missing) > 0 && (!narrowed || len(failures.Targets) == 0):
		return nil, fmt.Errorf("-failed: %s did not pass in %s, and is not among the cases that would run now. To rerun only some failures, select them with -target", failures.Missing[0], earlier.name)
	case len(failures.Targets) == 0 && exitStatus(earlier.Status) != exitPassed:
		return nil, fmt.Errorf("-failed: %s has the status %s, and no case of it failed. %s", earlier.name, earlier.Status, earlier.Error)
	case len(failures.Targets) == 0:
		cmd.PrintErrf("Nothing failed in %s, so nothing is run or written.\n", termtext.Line(earlier.name))
		return nil, errNothingFailed
	}
	f.Targets, f.tags = failures.Targets, nil
	batch, err := f.loadBatch(cmd, paths, f.seed)
	if err != nil {
		return nil, err
	}
	return batch, f.checkRerunIsAlike(cmd, earlier, batch.Result)
}

// checkRerunIsAlike keeps a forgotten flag from making a failure look mended.
func (f *applyFlags) checkRerunIsAlike(cmd *cobra.Command, earlier namedRun, rerun *result.Result) error {
	if was, is := earlier.Lab, rerun.Lab; f.Lab == "" && was.Kind != is.Kind {
		return fmt.Errorf("-failed: %s ran on the lab %q, and this would run on %q. Say which is meant with -lab", earlier.name, was.Name, is.Name)
	}
	if changes := provenance.VariableChanges(earlier.Variables, rerun.Variables); len(changes) > 0 {
		fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: the variables differ from those of %s: %s.\n", earlier.name, strings.Join(changes, "; "))
	}
	return nil
}
