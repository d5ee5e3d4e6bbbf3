package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

type showFlags struct {
	outputFlags
	list, noColor bool
}

func newShow() *cobra.Command {
	var f showFlags
	cmd := &cobra.Command{
		Use:   "show [flags] [RUN]",
		Short: "Print a result again, in any format",
		Long:  "Print a result again. RUN is a result file or the number of a kept run, and by default the last.\nA file named - is standard output.",
		Args:  cobra.MaximumNArgs(1),
		RunE:  f.run,
	}
	f.register(cmd)
	cmd.Flags().BoolVar(&f.list, "list", false, "list the kept runs")
	registerNoColor(cmd, &f.noColor)
	return cmd
}

func (f *showFlags) run(cmd *cobra.Command, args []string) error {
	stdout := cmd.OutOrStdout()
	if f.list {
		if len(args) > 0 || f.json || len(f.wanted()) > 0 {
			return errors.New("-list takes no run and no format")
		}
		return listRuns(stdout, store.Default())
	}
	path, r, err := openRun(append(args, "last")[0])
	if err == nil {
		err = f.check("the result being shown", path, nil)
	}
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

func listRuns(out io.Writer, kept store.Store) error {
	runs, err := kept.Runs()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Run\tStarted\tLab\tStatus\tCases\tScenarios")
	for _, run := range runs {
		r, err := result.Open(kept.Path(run))
		if err != nil {
			fmt.Fprintf(table, "%d\t\t\tunreadable\t\t%s\n", run, termtext.Line(err.Error()))
			continue
		}
		var scenarios []string
		for i := range r.Cases {
			scenarios = append(scenarios, r.Cases[i].Scenario)
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%d\t%.60s\n",
			run, r.Started.Local().Format(time.DateTime), termtext.Line(r.Lab.Name), termtext.Line(string(r.Status)),
			len(r.Cases), termtext.Line(strings.Join(slices.Compact(scenarios), ", ")))
	}
	return table.Flush()
}
