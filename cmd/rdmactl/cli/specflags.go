package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/runner/report"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/spec"
)

// specFlags are the flags of every command that reads a spec.
type specFlags struct {
	spec.Options
	noColor bool
	chdir   string
}

func (f *specFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Lab, "lab", "", "the lab to run on: sim, vm, local or a declared `name`")
	flags.StringArrayVar(&f.Vars, "var", nil, "set a variable, as `NAME=VALUE`")
	flags.Func("var-file", "set variables from a `file`", func(path string) error {
		f.VarFiles, f.VarsBefore = append(f.VarFiles, path), append(f.VarsBefore, len(f.Vars))
		return nil
	})
	flags.StringArrayVar(&f.Targets, "target", nil, "take only this scenario or `case`")
	flags.BoolVar(&f.noColor, "no-color", false, "print no colours")

	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"hcl", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	complete := func(flag string, names func(spec.Names) []string) {
		_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, paths []string, _ string) ([]string, cobra.ShellCompDirective) {
			_ = changeDirectory(cmd) // a wrong directory just has no names
			return names(spec.ListNames(paths)), cobra.ShellCompDirectiveNoFileComp
		})
	}
	complete("lab", func(n spec.Names) []string { return n.Labs })
	complete("target", func(n spec.Names) []string { return n.Scenarios })
}

func (f *specFlags) load(cmd *cobra.Command, paths []string) (*spec.Plan, error) {
	f.Paths, f.chdir = paths, cmd.Flag("chdir").Value.String()
	plan, err := runner.Load(f.Options)
	if err != nil {
		return nil, err
	}
	for _, warning := range plan.Warnings {
		cmd.PrintErrln("Warning:", warning)
	}
	return plan, nil
}

// inputs are the files and directories that the command line names for reading.
func (f *specFlags) inputs(paths []string) []string { return slices.Concat(paths, f.VarFiles) }

func (f *specFlags) printer() report.Printer { return newPrinter(os.Stdout, f.noColor) }

// commandLine is a command that loads the same spec, with more flags, for a shell.
func (f *specFlags) commandLine(command string, flags ...string) string {
	words := []string{filepath.Base(os.Args[0]), command}
	if f.chdir != "" {
		words = append(words, "-chdir", f.chdir)
	}
	if f.Lab != "" {
		words = append(words, "-lab", f.Lab)
	}
	written := 0
	writeVars := func(upTo int) {
		for ; written < upTo; written++ {
			words = append(words, "-var", f.Vars[written])
		}
	}
	for i, file := range f.VarFiles {
		writeVars(f.VarsBefore[i])
		words = append(words, "-var-file", file)
	}
	writeVars(len(f.Vars))
	words = append(words, flags...)
	for _, path := range f.Paths {
		if strings.HasPrefix(path, "-") {
			path = "./" + path
		}
		words = append(words, path)
	}
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./:,+-][\w./:,+=-]*$`)
