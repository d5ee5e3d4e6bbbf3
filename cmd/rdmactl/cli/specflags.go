package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/specfile"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/spec"
)

// specFlags are the flags of every command that reads a spec.
type specFlags struct {
	spec.Options
	noColor bool
	chdir   string
	secrets map[string]bool // the variables whose values no command line may show
}

// registerValues adds the flags that give values to a spec's expressions.
func (f *specFlags) registerValues(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.Lab, "lab", "", "the lab to run on: sim, vm, local or a declared `name`")
	flags.Func("var", "set a variable, as `NAME=VALUE`", func(assignment string) error {
		f.Vars = append(f.Vars, spec.Var{Assignment: assignment})
		return nil
	})
	flags.Func("var-file", "set variables from a `file`", func(path string) error {
		if path == "" {
			return errors.New("it must name a file")
		}
		f.Vars = append(f.Vars, spec.Var{File: path})
		return nil
	})
}

func (f *specFlags) register(cmd *cobra.Command) {
	f.registerValues(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Targets, "target", nil, "take only this scenario or `case`; * and ? match any text and any character")
	registerNoColor(cmd, &f.noColor)

	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"hcl", "json"}, cobra.ShellCompDirectiveFilterFileExt)
	complete := func(flag string, names func(spec.Names) []string) {
		_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, paths []string, _ string) ([]string, cobra.ShellCompDirective) {
			_ = changeDirectory(cmd) // a wrong directory just has no names
			unprintable := func(name string) bool { return termtext.Line(name) != name }
			return slices.DeleteFunc(names(spec.ListNames(paths)), unprintable), cobra.ShellCompDirectiveNoFileComp
		})
	}
	complete("lab", func(n spec.Names) []string { return n.Labs })
	complete("target", func(n spec.Names) []string { return n.Scenarios })
}

func (f *specFlags) load(cmd *cobra.Command, paths []string) (*spec.Plan, error) {
	return f.loadWith(runner.Load, cmd, paths)
}

func (f *specFlags) loadWith(load func(spec.Options) (*spec.Plan, error), cmd *cobra.Command, paths []string) (*spec.Plan, error) {
	for _, path := range paths {
		if _, isSuite := specfile.SuiteRoot(path); isSuite {
			return nil, fmt.Errorf("%s takes one spec, and %s is a suite. Only validate, plan and apply take a suite", cmd.Name(), path)
		}
	}
	f.locate(cmd, paths)
	plan, err := load(f.Options)
	if err != nil {
		return nil, err
	}
	f.noteSecrets(plan)
	return plan, accept(cmd, plan)
}

func (f *specFlags) locate(cmd *cobra.Command, paths []string) {
	f.Paths, f.chdir = paths, cmd.Flag("chdir").Value.String()
}

// accept prints each warning once, though specs may share a module. It refuses an output that a spec reads.
func accept(cmd *cobra.Command, plans ...*spec.Plan) error {
	warned := map[string]bool{}
	for _, plan := range plans {
		for _, warning := range plan.Warnings {
			if !warned[warning] {
				warned[warning] = true
				cmd.PrintErrln("Warning:", termtext.Escape(warning))
			}
		}
		if err := checkDataFiles(cmd, plan); err != nil {
			return err
		}
	}
	return nil
}

// inputs are the files and directories that the command line names for reading.
func (f *specFlags) inputs(paths []string) []string {
	all := slices.Clone(paths)
	for _, v := range f.Vars {
		if v.File != "" {
			all = append(all, v.File)
		}
	}
	return all
}

func (f *specFlags) printer(cmd *cobra.Command) report.Printer {
	return newPrinter(cmd.OutOrStdout(), f.noColor)
}

// commandLine is a command that loads the same spec, with more flags, for a shell.
func (f *specFlags) commandLine(command string, flags ...string) string {
	words := []string{filepath.Base(os.Args[0]), command}
	if f.chdir != "" {
		words = append(words, "-chdir", f.chdir)
	}
	if f.Lab != "" {
		words = append(words, "-lab", f.Lab)
	}
	for _, v := range f.Vars {
		if v.File == "" {
			words = append(words, "-var", f.masked(v.Assignment))
		} else {
			words = append(words, "-var-file", v.File)
		}
	}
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
