package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/explore"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

type exploreFlags struct {
	specFlags
	options runner.ExploreOptions
	trace   string
}

func newExplore() *cobra.Command {
	var f exploreFlags
	cmd := &cobra.Command{
		Use:   "explore [flags] [PATH...]",
		Short: "Run a spec under many schedules, and shrink a failure",
		Long: `Run each case on the simulator under many schedules, which vary timing, completion
batches and short pauses, and break the connections that have reconnect = true.
A schedule also fails if credits are not conserved, if a policy
that promises no RNR meets one, or if the traffic does not fall silent. The spec's
assert and compare blocks are not evaluated. A failure is shrunk, and printed with
the command that replays it.

On a real lab, a schedule disturbs the programs that have observe = true: it pauses
them where races need it, and shortens their polls.`,
		RunE: f.run,
	}
	f.register(cmd)
	flags := cmd.Flags()
	flags.Lookup("lab").Usage = "the `name` of a lab (default: the built-in simulator)"
	flags.IntVar(&f.options.Schedules, "schedules", 1000, "the `number` of schedules for each case; 20 by default on a real lab")
	flags.Uint64Var(&f.options.Seed, "seed", 1, "the `number` of the first schedule")
	flags.StringVar(&f.options.Replay, "replay", "", "run only this `schedule`, as a failure printed it")
	flags.StringVar(&f.trace, "trace", "", "log every verbs call of a replay to this `file`")
	cmd.MarkFlagsMutuallyExclusive("replay", "schedules")
	cmd.MarkFlagsMutuallyExclusive("replay", "seed")
	return cmd
}

func (f *exploreFlags) run(cmd *cobra.Command, paths []string) (err error) {
	if f.trace != "" && f.options.Replay == "" {
		return errors.New("-trace needs -replay")
	}
	if err := checkTrace(f.trace, f.inputs(paths)); err != nil {
		return err
	}
	if f.Lab == "" {
		f.Lab = "sim"
	}
	plan, err := f.load(cmd, paths)
	if err != nil {
		return err
	}
	where := "the simulator"
	if plan.Lab.Kind != spec.LabSim {
		where, f.options.Log = fmt.Sprintf("the lab %q", plan.Lab.Name), cmd.ErrOrStderr()
		if !cmd.Flags().Changed("schedules") {
			f.options.Schedules = explore.UsualOnRealLabs
		}
	}
	var closeTrace func() error
	if f.options.Trace, closeTrace, err = createTrace(f.trace); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeTrace()) }()
	passed, failed := 0, 0
	f.options.Rerun = func(name, schedule string) string {
		return f.commandLine("explore", "-target", name, "-replay", schedule)
	}
	f.options.OnCase = func(x runner.Exploration) {
		c := result.Case{Name: x.Case, Run: result.Run{Status: result.Pass, Failure: x.Failure}}
		if passed += x.Passed; x.Failure != nil {
			failed++
			c.Status = result.Fail
			x.Failure.Message += "\nIt takes no more than: " + x.Summary + "."
		}
		f.printer(cmd).Case(&c)
		if x.Breaks > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "  Breaks: %d, of which %d came during a reconnection.\n", x.Breaks, x.BreaksWhileReconnecting)
		}
	}
	explored, err := runner.Explore(cmd.Context(), plan, f.options)
	switch {
	case cmd.Context().Err() != nil:
		return exitError{exitInterrupted, nil}
	case errors.As(err, new(explore.LabError)):
		return exitError{exitLabError, err}
	case err != nil:
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "\n%d passed, %d failed, on %s. Schedules that passed: %d. Assertions were not evaluated.\n", len(explored)-failed, failed, where, passed)
	if failed > 0 {
		return exitError{exitFailed, nil}
	}
	return nil
}
