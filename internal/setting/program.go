package setting

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
)

type ofProgram[V any] = Attribute[plan.Program, V]

// The attributes of a program that refer to hosts, files or other programs.
var (
	ProgramHost = ofProgram[int]{
		Name: "host", Type: Type[int]{Name: "host"}, Required: true, Doc: "One host. For several, repeat the program with a `dynamic` block",
	}
	Command = ofProgram[[]string]{
		Name: "command", Type: commandLine, Required: true,
		Doc: "The program and its arguments. No shell sees them. A name with no slash is looked up in the host's `PATH`",
	}
	Env = ofProgram[[]string]{
		Name: "env", Type: Type[[]string]{Name: "map", Parse: environment},
		Doc: "Variables to add to the agent's own and to `RDMACTL_PROGRAM=true`",
	}
	Files = ofProgram[[]string]{
		Name: "files", Type: Type[[]string]{Name: "one or a list", Parse: hcleval.OneOrMore(hcleval.NonEmptyText)},
		Doc: "Files and directories to copy into its working directory, each under its last name and with its permissions. Links are followed. `/` is refused",
	}
	After = ofProgram[[]int]{
		Name: "after", Type: Type[[]int]{Name: "one or a list"},
		Doc: "It starts once each of these programs is ready or has ended",
	}
)

// Program is the attributes of a program block.
var Program = Table[plan.Program]{"program", []Setting[plan.Program]{
	ProgramHost, Command, Env, Files, After,
	ofProgram[string]{
		Name: "ready", Type: quoted(text(readyPattern)), Doc: "A regular expression (RE2), sought in each line of its standard output and error",
		Field: func(p *plan.Program) *string { return &p.Ready },
	},
	ofProgram[int]{
		Name: "ready_port", Type: count(1, 65535),
		Doc:   "It is ready once it listens on this TCP or rdma_cm port. Nothing connects to the port. With `ready` too, it needs both",
		Field: func(p *plan.Program) *int { return &p.ReadyPort },
	},
	ofProgram[bool]{
		Name: "service", Type: boolean, Default: "false", Doc: "The case does not wait for it to end, and stops it last",
		Field: func(p *plan.Program) *bool { return &p.Service },
	},
	ofProgram[program.Format]{
		Name: "format", Type: oneOf(program.FormatJSON, program.FormatPerftest), Default: "json",
		Doc:   "With `\"perftest\"`, metrics also come from perftest's table",
		Field: func(p *plan.Program) *program.Format { return &p.Format },
	},
	ofProgram[map[string]string]{
		Name: "metrics", Type: Type[map[string]string]{Name: "map", Parse: metricPatterns, Show: showPatterns},
		Doc:   "From a metric's name to a regular expression with one group, which is the number",
		Field: func(p *plan.Program) *map[string]string { return &p.Metrics },
	},
	ofProgram[[]string]{
		Name: "collect", Type: quoted(Type[[]string]{Name: "one or a list", Parse: hcleval.OneOrMore(filePattern)}),
		Doc:   "Files and directories to [bring back](#logs-and-cores), such as `\"core*\"`",
		Field: func(p *plan.Program) *[]string { return &p.Collect },
	},
	ofProgram[bool]{
		Name: "observe", Type: boolean, Default: "false", Doc: "[Watch its verbs calls](observe.md), for figures and to explain a stall",
		Field: func(p *plan.Program) *bool { return &p.Observe },
	},
	ofProgram[bool]{
		Name: "strict", Type: boolean, Default: "false", Doc: "With `observe`: fail it for what [a NIC would not forgive](observe.md#strict)",
		Field: func(p *plan.Program) *bool { return &p.Strict },
		Idle:  func(p *plan.Program) string { return unless(p.Observe || !p.Strict, "it needs observe = true") },
	},
}}

func readyPattern(v cty.Value) (string, error) {
	pattern, err := hcleval.NonEmptyText(v)
	if err == nil {
		_, err = regexp.Compile(pattern)
	}
	return pattern, err
}

func environment(v cty.Value) (variables []string, err error) {
	if v.IsNull() {
		return nil, nil
	}
	if !hcleval.IsMapping(v) {
		return nil, hcleval.Expected(`a map such as { LOG = "debug" }`, v)
	}
	for key, element := range v.Elements() {
		name := key.AsString()
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return nil, fmt.Errorf("%q cannot be the name of a variable", name)
		}
		if element.IsNull() {
			continue
		}
		value, err := hcleval.Text(element)
		if err != nil {
			return nil, fmt.Errorf("for %s: %w", name, err)
		}
		variables = append(variables, name+"="+value)
	}
	return variables, nil
}

func metricPatterns(v cty.Value) (map[string]string, error) {
	if !hcleval.IsMapping(v) {
		return nil, hcleval.Expected(`a map such as { iops = "IOPS=([0-9.]+)" }`, v)
	}
	patterns := map[string]string{}
	for name, element := range v.Elements() {
		if element.IsNull() {
			continue
		}
		pattern, err := hcleval.NonEmptyText(element)
		if err == nil {
			_, err = program.CompileMetric(pattern)
		}
		if err != nil {
			return nil, fmt.Errorf("for %s: %w", name.AsString(), err)
		}
		patterns[name.AsString()] = pattern
	}
	return patterns, nil
}

func showPatterns(patterns map[string]string) string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(patterns)) {
		entries = append(entries, fmt.Sprintf("%q=%q", name, patterns[name]))
	}
	return "{" + strings.Join(entries, " ") + "}"
}

func filePattern(v cty.Value) (string, error) {
	pattern, err := hcleval.NonEmptyText(v)
	if err != nil {
		return "", err
	}
	if _, err := path.Match(pattern, ""); err != nil {
		return "", fmt.Errorf("%q: %w", pattern, err)
	}
	if strings.HasPrefix(pattern, "~") {
		return "", errors.New("~ is not expanded: write the whole path")
	}
	return pattern, nil
}
