package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/history"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

type historyFlags struct {
	history.Options
	metrics       []string
	html          string
	json, noColor bool
}

func newHistory() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history [flags] [RUN...]",
		Short: "Follow figures across runs, and mark where they shifted",
		Long: "Follow figures across runs, and mark where they shifted.\n" +
			"Each RUN is a result file, a directory of them, or the number of a kept run. None means every kept run.",
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.metrics, "metric", nil, "follow only this figure, as `PATH`, PATH=higher or PATH=lower")
	flags.StringArrayVar(&f.Targets, "target", nil, "take only this scenario or `case`")
	flags.StringVar(&f.Lab, "lab", "", "take only the runs on the lab of this `name`")
	registerLabel(cmd, &f.Labels, "take only the runs with this label, as `NAME` or NAME=VALUE")
	flags.IntVar(&f.Last, "last", 0, "take only the last `N` runs of each case")
	flags.Float64Var(&f.Tolerance, "tolerance", spec.DefaultTolerance, "the `fraction` of change that counts as none")
	flags.StringVar(&f.html, "html", "", "write a page with charts to this `file`")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	registerNoColor(cmd, &f.noColor)
	return cmd
}

func (f *historyFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.parse(cmd); err != nil {
		return err
	}
	warnOfOpposedMetrics(cmd, f.Metrics)
	sources, err := findResults(store.Default(), args)
	if err != nil {
		return err
	}
	if err := f.checkHTML(sources); err != nil {
		return err
	}
	h, err := f.collect(sources)
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.html != "" { // first, since a closed pipe ends the process
		err = saveReport("html", f.html, out, func(w io.Writer) error { return report.HistoryHTML(w, h) })
	}
	if f.json {
		return errors.Join(err, json.NewEncoder(escaped(out)).Encode(h))
	}
	if f.html != standardOutput {
		newPrinter(out, f.noColor).History(h)
	}
	return err
}

func (f *historyFlags) parse(cmd *cobra.Command) error {
	if err := checkTolerance(f.Tolerance); err != nil {
		return err
	}
	if cmd.Flags().Changed("last") && f.Last < 1 {
		return fmt.Errorf("-last is %d, and must be 1 or more", f.Last)
	}
	for _, flag := range f.metrics {
		path, better := flag, ""
		if at := strings.LastIndex(flag, "="); at > strings.LastIndex(flag, "]") {
			path, better = flag[:at], flag[at+1:]
		}
		metric, err := spec.ParseMetric(path, cmp.Or(better, "higher"))
		if err != nil {
			return fmt.Errorf("-metric: %w", err)
		}
		metric.Better = better
		f.Metrics = append(f.Metrics, metric)
	}
	return nil
}

func (f *historyFlags) checkHTML(sources []resultSource) error {
	switch {
	case f.html == standardOutput && f.json:
		return errors.New("-html cannot share standard output with -json")
	case f.html == "" || f.html == standardOutput:
		return nil
	case strings.EqualFold(filepath.Ext(f.html), ".json") || // as in -html *.json, which takes the first
		slices.ContainsFunc(sources, func(s resultSource) bool { return sameRegularFile(s.path, f.html) }):
		return fmt.Errorf("-html would overwrite the result %s: it takes the name of a file to write", f.html)
	}
	return checkOutputFile("html", f.html, nil)
}

// collect goes on past a damaged result, since a year of runs will have some.
func (f *historyFlags) collect(sources []resultSource) (*history.History, error) {
	collector := history.NewCollector(f.Options)
	var unreadable []error
	for _, s := range sources {
		r, err := result.Open(s.path)
		if err != nil {
			unreadable = append(unreadable, err)
			collector.Warnf("A run is left out: %v.", err)
			continue
		}
		collector.Add(s.name, r)
	}
	if len(unreadable) == len(sources) {
		return nil, errors.Join(unreadable...)
	}
	h, err := collector.History()
	if err != nil {
		return nil, errors.Join(append([]error{err}, unreadable...)...)
	}
	return h, nil
}

// resultSource is a result file, with the name that a history gives it.
type resultSource struct{ name, path string }

// findResults gives each file once, however often it is named.
func findResults(kept store.Store, args []string) (sources []resultSource, err error) {
	if len(args) == 0 {
		return keptResults(kept, "")
	}
	for _, arg := range args {
		path, err := kept.Find(arg)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		named := []resultSource{{arg, path}}
		if info.IsDir() {
			if named, err = resultsIn(path); err != nil {
				return nil, err
			}
		}
		sources = append(sources, named...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(sources, func(s resultSource) (again bool) {
		path := canonical(s.path)
		again, seen[path] = seen[path], true
		return again
	}), nil
}

func keptResults(kept store.Store, prefix string) (sources []resultSource, err error) {
	runs, err := kept.Runs()
	for _, run := range slices.Compact(runs) {
		sources = append(sources, resultSource{filepath.Join(prefix, strconv.Itoa(run)), kept.Path(run)})
	}
	return sources, err
}

// resultsIn takes a directory of result files, or one of kept runs.
func resultsIn(dir string) ([]resultSource, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	sources, _ := keptResults(store.Store(dir), dir) // it need not have any
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".json") && !specName.MatchString(path) {
			sources = append(sources, resultSource{path, path})
		}
	}
	if len(sources) == 0 {
		return nil, fmt.Errorf("%s has no result file and no kept run", dir)
	}
	return sources, nil
}
