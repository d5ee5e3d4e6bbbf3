package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

type compareFlags struct {
	metrics, failOn         []string
	html                    string
	tolerance               float64
	markdown, json, noColor bool
}

func newCompare() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare [flags] OLD NEW",
		Short: "Compare two results, and exit 1 on a regression",
		Long: "Compare two results. Each is a result file, the number of a kept run, or \"last\".\n" +
			"Exit 1 on a regression, and 2 if the results are not enough to judge by.",
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.metrics, "metric", nil, "compare only this figure, as `PATH=higher` or PATH=lower")
	flags.Float64Var(&f.tolerance, "tolerance", spec.DefaultTolerance, "the `fraction` of change that counts as none")
	flags.StringSliceVar(&f.failOn, "fail-on", []string{string(result.Worse)}, "exit 1 on these `verdicts`: better, worse, equivalent or inconclusive")
	flags.StringVar(&f.html, "html", "", "write a page to this `file`")
	flags.BoolVar(&f.markdown, "markdown", false, "print Markdown, for a pull request")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	registerNoColor(cmd, &f.noColor)
	cmd.MarkFlagsMutuallyExclusive("markdown", "json")
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, args []string) error {
	options, err := f.options()
	if err != nil {
		return err
	}
	warnOfOpposedMetrics(cmd, options.Metrics)
	oldPath, older, err := openRun(args[0])
	if err != nil {
		return err
	}
	newPath, newer, err := openRun(args[1])
	if err != nil {
		return err
	}
	if err := f.checkHTML(oldPath, newPath); err != nil {
		return err
	}
	difference, err := compare.Results(older, newer, options)
	if err != nil {
		return err
	}
	err = f.report(cmd, difference)
	switch difference.Outcome {
	case compare.Failed:
		return exitError{exitFailed, err}
	case compare.NotJudged:
		if f.markdown || f.json || f.html == standardOutput { // nobody may be reading those
			err = errors.Join(err, errors.New(strings.Join(difference.NotJudged, "\n")))
		}
		return exitError{exitWrongInput, err}
	}
	return err
}

// report saves the page before it prints, since a closed pipe ends the process.
func (f *compareFlags) report(cmd *cobra.Command, d *compare.Difference) (err error) {
	out := cmd.OutOrStdout()
	if f.html != "" {
		err = saveReport("html", f.html, out, func(w io.Writer) error { return report.DifferenceHTML(w, d) })
	}
	switch {
	case f.markdown:
		err = errors.Join(err, report.DifferenceMarkdown(escaped(out), d))
	case f.json:
		err = errors.Join(err, json.NewEncoder(escaped(out)).Encode(d))
	case f.html != standardOutput:
		newPrinter(out, f.noColor).Difference(d)
	}
	return err
}

func (f *compareFlags) checkHTML(results ...string) error {
	switch {
	case f.html == standardOutput && (f.markdown || f.json):
		return errors.New("-html cannot share standard output with -markdown or -json")
	case f.html == "" || f.html == standardOutput:
		return nil
	case slices.ContainsFunc(results, func(path string) bool { return sameRegularFile(path, f.html) }):
		return fmt.Errorf("-html would overwrite the result %s: it takes the name of a file to write", f.html)
	}
	return checkOutputFile("html", f.html, nil)
}

func checkTolerance(tolerance float64) error {
	if valid := tolerance >= 0 && tolerance < 1; !valid { // NaN is neither
		return fmt.Errorf("-tolerance is %v, and must be a fraction from 0 to below 1, such as 0.03 for 3%%", tolerance)
	}
	return nil
}

func (f *compareFlags) options() (o compare.Options, err error) {
	if err := checkTolerance(f.tolerance); err != nil {
		return o, err
	}
	const choices = "better, worse, equivalent or inconclusive"
	if len(f.failOn) == 0 { // as from a variable that was never set, which must not open the gate
		return o, errors.New("-fail-on needs a verdict: " + choices)
	}
	for _, name := range f.failOn {
		verdict := result.Verdict(name)
		if !slices.Contains([]result.Verdict{result.Better, result.Worse, result.Equivalent, result.Inconclusive}, verdict) {
			return o, fmt.Errorf("-fail-on takes %s, not %q", choices, name)
		}
		o.FailOn = append(o.FailOn, verdict)
	}
	o.Tolerance = f.tolerance
	o.Metrics, err = f.parseMetrics()
	return o, err
}

func (f *compareFlags) parseMetrics() (metrics []spec.Metric, err error) {
	for _, flag := range f.metrics {
		at := strings.LastIndex(flag, "=")
		if at < 0 {
			return nil, fmt.Errorf("-metric %s: say which is better, as in %[1]s=higher or %[1]s=lower", flag)
		}
		metric, err := spec.ParseMetric(flag[:at], flag[at+1:])
		if err != nil {
			return nil, fmt.Errorf("-metric: %w", err)
		}
		metrics = append(metrics, metric)
	}
	return metrics, nil
}

func warnOfOpposedMetrics(cmd *cobra.Command, metrics []spec.Metric) {
	for _, m := range metrics {
		opposes := func(other spec.Metric) bool { return other.Better == "lower" && slices.Equal(other.Path, m.Path) }
		if m.Better == "higher" && slices.ContainsFunc(metrics, opposes) {
			fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: -metric gives %s as both higher and lower, and only one can be better.\n", m.Name())
		}
	}
}
