package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rdmactl/rdmactl/internal/plan"
)

var specName = regexp.MustCompile(`(?i)\.hcl(\.json)?$`)

// checkOutputFile guards every flag that names a file to write. A flag whose value
// was left out takes the next word, which is a spec or another flag.
func checkOutputFile(flag, path string, inputs []string) error {
	if strings.HasPrefix(path, "-") {
		return fmt.Errorf("-%s takes the name of a file to write, not %s; for a file of that name, write ./%[2]s", flag, path)
	}
	isInput := func(input string) bool { return sameRegularFile(input, path) }
	if specName.MatchString(path) || specName.MatchString(canonical(path)) || slices.ContainsFunc(inputs, isInput) {
		return fmt.Errorf("-%s would overwrite the spec %s: it takes the name of a file to write", flag, path)
	}
	return nil
}

// checkDataFiles keeps a report, such as -csv, from replacing the inventory. Only loading the spec tells which files it reads.
func checkDataFiles(cmd *cobra.Command, p *plan.Plan) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		path := flag.Value.String()
		isInput := func(input string) bool { return sameRegularFile(input, path) }
		if takes, _ := pflag.UnquoteUsage(flag); takes == "file" && slices.ContainsFunc(plan.DataFiles(p), isInput) {
			err = fmt.Errorf("-%s would overwrite %s, which the spec reads: it takes the name of a file to write", flag.Name, path)
		}
	})
	return err
}

// outputPaths is the value of a flag that names one file to write. It remembers each name, of which the last wins.
type outputPaths struct {
	pflag.Value
	given []string
}

func (o *outputPaths) Set(path string) error {
	if path != "" && !slices.Contains(o.given, path) {
		o.given = append(o.given, path)
	}
	return o.Value.Set(path)
}

func rememberOutputs(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if takes, _ := pflag.UnquoteUsage(flag); takes == "file" && flag.Value.Type() == "string" {
			flag.Value = &outputPaths{Value: flag.Value}
		}
	})
}

func warnOfReplacedOutputs(cmd *cobra.Command) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		paths, is := flag.Value.(*outputPaths)
		if !is || paths.String() == "" {
			return
		}
		for _, path := range paths.given {
			if path != paths.String() {
				fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: -%s takes one file, so it writes %s and not %s.\n", flag.Name, paths, path)
			}
		}
	})
}

func checkTrace(path string, inputs []string) error {
	if path == "" {
		return nil
	}
	return checkOutputFile("trace", path, inputs)
}

// createTrace gives a nil writer if no trace is asked for.
func createTrace(path string) (w io.Writer, closeTrace func() error, err error) {
	if path == "" {
		return nil, func() error { return nil }, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, nil, fmt.Errorf("-trace: %w", err)
	}
	return file, file.Close, nil
}

func sameRegularFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && first.Mode().IsRegular() && os.SameFile(first, second)
}
