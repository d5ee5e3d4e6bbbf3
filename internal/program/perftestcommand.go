package program

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var perftestName = regexp.MustCompile(`^(ib_[a-z]+_(bw|lat)|raw_ethernet_[a-z_]+)$`)

var (
	// launchers run the command that follows their own arguments, and add nothing to it.
	launchers = []string{"chrt", "command", "env", "exec", "ionice", "nice", "nohup", "numactl", "setsid", "stdbuf", "sudo", "taskset", "time", "timeout"}
	shells    = []string{"ash", "bash", "dash", "sh"}
	// bystanders start no perftest, whatever their arguments are.
	bystanders = []string{
		":", "[", "cat", "cd", "date", "echo", "exit", "false", "grep", "head", "kill", "killall", "mkdir", "pkill", "printf",
		"rm", "set", "sleep", "tail", "tee", "test", "true", "ulimit", "wait", "which",
	}
)

// unknownWord stands for a word whose value only the shell will know.
const unknownWord = "\x00"

// perftestRuns is what a command shows of the runs of perftest that it makes.
type perftestRuns struct {
	shown  []perftestOptions
	hidden bool // there may be other runs, or other options
}

// readPerftestOptions finds perftest even behind numactl or in the text of sh -c. It trusts only
// the programs that it knows: any other may run perftest with options of its own.
func readPerftestOptions(command []string) perftestOptions {
	var runs perftestRuns
	runs.readCommand(command)
	all := perftestOptions{hidden: runs.hidden || len(runs.shown) == 0}
	for _, o := range runs.shown {
		all.include(o, runs.shown[0])
	}
	return all
}

func (r *perftestRuns) readCommand(words []string) {
	if len(words) == 0 {
		return
	}
	switch name, arguments := path.Base(words[0]), words[1:]; {
	case perftestName.MatchString(name):
		o := parsePerftestOptions(arguments)
		o.test = name
		r.shown = append(r.shown, o)
		r.hidden = r.hidden || slices.Contains(arguments, unknownWord)
	case slices.Contains(bystanders, name):
	case slices.Contains(launchers, name):
		r.readLaunched(arguments)
	case slices.Contains(shells, name) && len(arguments) > 1 && runsText.MatchString(arguments[0]):
		r.readScript(arguments[1], arguments[2:])
	default:
		r.readUnknown(arguments)
	}
}

var (
	// runsText matches a shell's -c, which may have other flags joined to it.
	runsText = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	// launcherArgument matches an option, a number, a list or mask of processors, a duration and an assignment.
	launcherArgument = regexp.MustCompile(`^(-.*|[\d,.-]+[smhd]?|0x[[:xdigit:]]+|\w+=.*)$`)
)

func (r *perftestRuns) readLaunched(arguments []string) {
	if at := slices.IndexFunc(arguments, func(word string) bool { return !launcherArgument.MatchString(word) }); at >= 0 {
		r.readCommand(arguments[at:])
	}
}

// readUnknown takes a program for a script that may pass its arguments on to perftest.
func (r *perftestRuns) readUnknown(arguments []string) {
	r.hidden = true
	if o := parsePerftestOptions(strings.Fields(strings.Join(arguments, " "))); o != (perftestOptions{}) {
		r.shown = append(r.shown, o)
	}
}

// readScript reads the text of sh -c. The parameters start with $0.
func (r *perftestRuns) readScript(text string, parameters []string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		r.readUnknown(append(parameters, text))
		return
	}
	usesParameters := false
	for node := range syntax.Preorder(script) {
		if call, is := node.(*syntax.CallExpr); is {
			words := literalWords(call.Args)
			usesParameters = usesParameters || slices.Contains(words, unknownWord)
			r.readCommand(words)
		}
	}
	if usesParameters && len(parameters) > 0 {
		r.readUnknown(parameters)
	}
}

func literalWords(words []*syntax.Word) (literals []string) {
	for _, word := range words {
		literal, err := expand.Literal(new(expand.Config), word)
		for node := range syntax.Preorder(word) {
			if _, variable := node.(*syntax.ParamExp); variable || err != nil {
				literal = unknownWord
			}
		}
		literals = append(literals, literal)
	}
	return literals
}
