package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/hcleval"
)

var release = flag.Bool("release", false, "add today's names to the record of those that are released")

// Scripts and specs are written against these names, so a release can never take one back.
func TestReleasedNamesRemain(t *testing.T) {
	const record = "testdata/released.txt"
	text, err := os.ReadFile(record)
	if err != nil {
		t.Fatal(err)
	}
	names := slices.Concat(commandNames(newRoot()), specNames("", blocks.FileSchema()))
	for _, function := range hcleval.FunctionNames() {
		names = append(names, "function "+function)
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); !slices.Contains(names, line) {
			t.Errorf("a release has %q, which is gone or changed", line)
		}
	}
	if *release && !t.Failed() {
		slices.Sort(names)
		if err := os.WriteFile(record, []byte(strings.Join(names, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func commandNames(cmd *cobra.Command) []string {
	names := []string{"command " + cmd.CommandPath()}
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		kind := "option" // it takes a value
		if f.NoOptDefVal != "" {
			kind = "switch"
		}
		names = append(names, fmt.Sprintf("%s %s --%s", kind, cmd.CommandPath(), f.Name))
		if f.Shorthand != "" {
			names = append(names, fmt.Sprintf("%s %s -%s", kind, cmd.CommandPath(), f.Shorthand))
		}
	})
	for _, sub := range cmd.Commands() {
		names = append(names, commandNames(sub)...)
	}
	return names
}

// specNames lists an optional attribute twice, since it must stay optional.
func specNames(prefix string, s *hcleval.Schema) (names []string) {
	for _, name := range slices.Concat(s.Required, s.Optional) {
		names = append(names, "attribute "+prefix+name)
	}
	for _, name := range s.Optional {
		names = append(names, "optional "+prefix+name)
	}
	for _, b := range s.Blocks {
		names = append(names, fmt.Sprintf("block %s%s, labels: %d", prefix, b.Kind, len(b.Labels)))
		names = append(names, specNames(prefix+b.Kind+".", b)...)
	}
	return names
}
