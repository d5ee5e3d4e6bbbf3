package rdmatest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/provenance"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/safefile"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Report has Apply write the result to these files, even if it fails. A name's ending picks
// the format: .json for the result file, .html, .xml for JUnit, .md, .csv, .hosts.csv or .flows.csv.
func Report(paths ...string) Option {
	return func(a *application) { a.reports = append(a.reports, paths...) }
}

// Label gives the result a label, as -label does. The value may be empty.
func Label(name, value string) Option {
	return func(a *application) {
		ginkgo.GinkgoHelper()
		name, value, err := provenance.ParseLabel(name + "=" + value)
		succeed(err)
		if a.labels == nil {
			a.labels = map[string]string{}
		}
		a.labels[name] = value
	}
}

type format struct {
	ending string
	write  func(io.Writer, *result.Result) error
}

var formats = []format{
	{".json", func(w io.Writer, r *result.Result) error { return r.Encode(w) }},
	{".html", report.HTML},
	{".xml", report.JUnit},
	{".md", report.Markdown},
	{".hosts.csv", report.HostsCSV},
	{".flows.csv", report.FlowsCSV},
	{".csv", report.CSV},
}

// formatOf is an index into formats, or -1.
func formatOf(path string) int {
	return slices.IndexFunc(formats, func(f format) bool { return strings.HasSuffix(strings.ToLower(path), f.ending) })
}

// checkReports finds out before a run what would keep its reports from being written.
func (a *application) checkReports(p *plan.Plan) error {
	inputs := slices.Concat(a.spec.Paths, plan.DataFiles(p))
	for _, v := range a.spec.Vars {
		inputs = append(inputs, v.File)
	}
	for _, path := range a.reports {
		isInput := func(input string) bool {
			read, errRead := os.Stat(input)
			written, errWritten := os.Stat(path)
			return errRead == nil && errWritten == nil && os.SameFile(read, written)
		}
		switch {
		case strings.HasSuffix(strings.ToLower(path), ".hcl.json") || slices.ContainsFunc(inputs, isInput):
			return fmt.Errorf("the report %s would overwrite a spec, or a file that it reads", path)
		case formatOf(path) < 0:
			return fmt.Errorf("the name of the report %q must end in .json, .html, .xml, .md or .csv", path)
		}
		if err := safefile.Check(path, 0); err != nil {
			return err
		}
	}
	return nil
}

// origin gives a function that completes a result. Only a result that is written needs its commit.
func (a *application) origin(ctx context.Context) func(*result.Result) {
	var commit *result.Commit
	if len(a.reports) > 0 {
		var err error
		// Text that was given to HCL is in a temporary file, and belongs to the suite's own directory.
		paths := slices.DeleteFunc(slices.Clone(a.spec.Paths), func(path string) bool { return slices.Contains(a.inline, path) })
		if commit, err = provenance.Commit(ctx, paths); err != nil {
			fmt.Fprintf(a.runner.Log, "Warning: the result has no commit: %v.\n", err)
		}
	}
	return func(r *result.Result) { r.Commit, r.Labels = commit, a.labels }
}

// writeReports escapes each, as the command does.
func (a *application) writeReports(r *result.Result) error {
	var errs []error
	for _, path := range a.reports {
		errs = append(errs, safefile.Write(path, func(w io.Writer) error {
			var document bytes.Buffer
			if err := formats[formatOf(path)].write(&document, r); err != nil {
				return err
			}
			_, err := termtext.Writer{Out: w}.Write(document.Bytes())
			return err
		}))
	}
	return errors.Join(errs...)
}
