package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/spec"
)

type compareFlags struct {
	metrics                 []string
	tolerance               float64
	markdown, json, noColor bool
}

func newCompare() *cobra.Command {
	var f compareFlags
	cmd := &cobra.Command{
		Use:   "compare [flags] OLD NEW",
		Short: "Compare two results, and exit 1 on a regression",
		Long:  "Compare two results, and exit 1 on a regression. Each is a result file, the number of a kept run, or \"last\".",
		Args:  cobra.ExactArgs(2),
		RunE:  f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.metrics, "metric", nil, "compare only this figure, as `PATH=higher` or PATH=lower")
	flags.Float64Var(&f.tolerance, "tolerance", spec.DefaultTolerance, "the `fraction` of change that counts as none")
	flags.BoolVar(&f.markdown, "markdown", false, "print Markdown, for a pull request")
	flags.BoolVar(&f.json, "json", false, "print JSON")
	registerNoColor(cmd, &f.noColor)
	cmd.MarkFlagsMutuallyExclusive("markdown", "json")
	return cmd
}

func (f *compareFlags) run(cmd *cobra.Command, args []string) error {
	if valid := f.tolerance >= 0 && f.tolerance < 1; !valid { // NaN is neither
		return fmt.Errorf("-tolerance is %v, and must be a fraction from 0 to below 1, such as 0.03 for 3%%", f.tolerance)
	}
	metrics, err := f.parseMetrics()
	if err != nil {
		return err
	}
	_, older, err := openRun(args[0])
	if err != nil {
		return err
	}
	_, newer, err := openRun(args[1])
	if err != nil {
		return err
	}
	difference, err := compare.Results(older, newer, metrics, f.tolerance)
	if err != nil {
		return err
	}
	switch out := cmd.OutOrStdout(); {
	case f.markdown:
		err = report.DifferenceMarkdown(out, difference)
	case f.json:
		err = json.NewEncoder(out).Encode(difference)
	default:
		newPrinter(out, f.noColor).Difference(difference)
	}
	if difference.Regressed() {
		return exitError{exitFailed, err}
	}
	return err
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
