package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/runner/result"
)

type showFlags struct {
	outputFlags
	list, partial, noColor bool
}

func newShow() *cobra.Command {
	var f showFlags
	cmd := &cobra.Command{
		Use:   "show [flags] [RUN...]",
		Short: "Print a result again, in any format",
		Long:  "Print a result again. RUN is a result file or the number of a kept run, and by default the last.\nSeveral, such as the shards of one run, are merged. A file named - is standard output.",
		RunE:  f.run,
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.list, "list", false, "list the kept runs")
	cmd.Flags().BoolVar(&f.partial, "partial", false, "show a result although some of its shards are missing")
	registerNoColor(cmd, &f.noColor)
	return cmd
}

func (f *showFlags) run(cmd *cobra.Command, args []string) error {
	stdout := cmd.OutOrStdout()
	if f.list {
		if len(args) > 0 || f.partial || len(f.wanted()) > 0 {
			return errors.New("-list takes no run and no format but -json")
		}
		return listRuns(stdout, store.Default(), f.json)
	}
	r, err := f.merge(cmd, args)
	if err != nil {
		return err
	}
	var errs []error
	for _, o := range f.wanted() {
		errs = append(errs, o.save(stdout, r))
	}
	if f.json {
		events := report.NewEvents(escaped(stdout))
		events.Start(r)
		replay(events, r)
		errs = append(errs, events.Err())
	} else if len(f.wanted()) == 0 {
		replay(newPrinter(stdout, f.noColor), r)
		if r.Error != "" {
			fmt.Fprintln(escaped(stdout), "The lab failed:", r.Error)
		}
	}
	return errors.Join(errs...)
}

func openRun(name string) (path string, r *result.Result, err error) {
	if path, err = store.Default().Find(name); err == nil {
		r, err = result.Open(path)
	}
	return path, r, err
}

// merge opens the runs as one. It refuses outputs that would overwrite any of them.
func (f *showFlags) merge(cmd *cobra.Command, names []string) (*result.Result, error) {
	if len(names) == 0 {
		names = []string{"last"}
	}
	var parts []apply.Part
	partial := f.partial
	for _, name := range names {
		run, err := openNamed(name)
		if err == nil {
			err = f.check("the result being shown", run.path, nil)
		}
		if err != nil {
			return nil, err
		}
		switch run.state() {
		case store.Live:
			cmd.PrintErrf("Run %d is still running. This is what it has saved so far.\n", run.number)
		case store.Dead:
			cmd.PrintErrf("Run %d was killed. To go on with it, repeat its command with -resume %[1]d.\n", run.number)
		}
		// A lone file may be all that a shell's pattern found. A lone kept run is what was asked for.
		parts, partial = append(parts, apply.Part{Name: run.name, Result: run.Result}), partial || len(names) == 1 && run.number > 0
	}
	r, err := apply.Merge(parts)
	if err != nil {
		return nil, err
	}
	if missing := apply.MissingShards(r); len(missing) > 0 && !partial {
		return nil, fmt.Errorf("the result is not whole: it lacks shard %s. To show what there is, add -partial", strings.Join(missing, " and "))
	}
	warnOfUnlikeCommits(cmd, parts)
	warnOfOldShard(cmd, parts)
	return r, nil
}

// warnOfUnlikeCommits notices a file that an earlier night left among the shards.
func warnOfUnlikeCommits(cmd *cobra.Command, parts []apply.Part) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p apply.Part) bool { return p.Commit == nil })
	if at := slices.IndexFunc(parts, func(p apply.Part) bool { return p.Commit.ID != parts[0].Commit.ID }); at >= 0 {
		fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: %s is of commit %.10s, and %s of %.10s. Check that neither is left from an earlier run.\n",
			parts[0].Name, parts[0].Commit.ID, parts[at].Name, parts[at].Commit.ID)
	}
}

// warnOfOldShard does so where the commit is the same, or unknown.
func warnOfOldShard(cmd *cobra.Command, parts []apply.Part) {
	const hours = 12
	byStart := func(a, b apply.Part) int { return a.Started.Compare(b.Started) }
	first, last := slices.MinFunc(parts, byStart), slices.MaxFunc(parts, byStart)
	if apply.IsShard(first.Result) && last.Started.Sub(first.Started) > hours*time.Hour {
		fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: %s started more than %d hours before %s. Check that it is not left from an earlier run.\n", first.Name, hours, last.Name)
	}
}
