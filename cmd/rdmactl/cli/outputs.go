package cli

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/safefile"
	"github.com/rdmactl/rdmactl/runner/result"
)

// standardOutput stands for a file's name.
const standardOutput = "-"

// output is a flag that asks for a result, or a checkup, in some format.
type output[T any] struct {
	flag, usage string
	write       func(io.Writer, *T) error
	path        string
}

// formats are a command's outputs.
type formats[T any] struct {
	outputs []*output[T]
	json    bool
}

// outputFlags are the formats that apply and show have in common.
type outputFlags struct{ formats[result.Result] }

func (f *outputFlags) register(cmd *cobra.Command) {
	f.offer(cmd, "print events as JSON, one a line", []*output[result.Result]{
		{flag: "result", usage: "the result, as JSON", write: func(w io.Writer, r *result.Result) error { return r.Encode(w) }},
		{flag: "html", usage: "a report with charts", write: report.HTML},
		{flag: "junit-xml", usage: "a JUnit report", write: report.JUnit},
		{flag: "csv", usage: "a row for each traffic of each run", write: report.CSV},
		{flag: "csv-hosts", usage: "a row for each host of each run", write: report.HostsCSV},
		{flag: "csv-flows", usage: "a row for each flow of each run", write: report.FlowsCSV},
		{flag: "markdown", usage: "a summary in Markdown", write: report.Markdown},
	})
}

func (f *formats[T]) offer(cmd *cobra.Command, jsonUsage string, outputs []*output[T]) {
	f.outputs = outputs
	for _, o := range f.outputs {
		cmd.Flags().StringVar(&o.path, o.flag, "", "write "+o.usage+" to this `file`")
	}
	cmd.Flags().BoolVar(&f.json, "json", false, jsonUsage)
}

// wanted puts standard output last, so that the files are safe if it blocks or closes.
func (f *formats[T]) wanted() []*output[T] {
	var files, printed []*output[T]
	for _, o := range f.outputs {
		if o.path == standardOutput {
			printed = append(printed, o)
		} else if o.path != "" {
			files = append(files, o)
		}
	}
	return append(files, printed...)
}

// takesStdout reports whether a format for programs leaves no room for the one for people.
func (f *formats[T]) takesStdout() bool {
	return f.json || slices.ContainsFunc(f.outputs, func(o *output[T]) bool { return o.path == standardOutput })
}

// check refuses outputs that would overwrite a spec, each other, or the file
// that something else uses.
func (f *formats[T]) check(otherUser, otherPath string, inputs []string) error {
	users := map[string]string{}
	if otherPath != "" {
		users[canonical(otherPath)] = otherUser
	}
	if f.json {
		users[standardOutput] = "-json"
	}
	for _, o := range f.wanted() {
		if o.path != standardOutput {
			if err := checkOutputFile(o.flag, o.path, inputs); err != nil {
				return err
			}
		}
		if user, taken := users[canonical(o.path)]; taken {
			return fmt.Errorf("-%s and %s cannot both use %s", o.flag, user, o.path)
		}
		users[canonical(o.path)] = "-" + o.flag
	}
	return nil
}

func canonical(path string) string {
	if path == standardOutput {
		return path
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// probe finds out before a run whether its outputs can be written, and have room.
func (f *outputFlags) probe(unstarted *result.Result) error {
	const perRun, most = 16 << 10, 16 << 20
	var skeleton bytes.Buffer
	if err := unstarted.Encode(&skeleton); err != nil {
		return err
	}
	size := skeleton.Len()
	for i := range unstarted.Cases {
		if s := unstarted.Cases[i].Settings; s != nil {
			size += perRun * s.Repeat * max(1, len(s.Traffic))
		}
	}
	return f.checkRoom(int64(min(size, most)))
}

func (f *formats[T]) checkRoom(size int64) error {
	for _, o := range f.wanted() {
		if o.path == standardOutput {
			continue
		}
		if err := safefile.Check(o.path, size); err != nil {
			return fmt.Errorf("-%s: %w", o.flag, err)
		}
	}
	return nil
}

func (o *output[T]) save(stdout io.Writer, r *T) error {
	return saveReport(o.flag, o.path, stdout, func(w io.Writer) error { return o.write(w, r) })
}

// saveReport escapes a file too, which is only one `cat` from a terminal.
func saveReport(flag, path string, stdout io.Writer, write func(io.Writer) error) (err error) {
	if path == standardOutput {
		err = writeEscaped(stdout, write)
	} else {
		err = safefile.Write(path, func(w io.Writer) error { return writeEscaped(w, write) })
	}
	if err != nil {
		return fmt.Errorf("-%s: %w", flag, err)
	}
	return nil
}
