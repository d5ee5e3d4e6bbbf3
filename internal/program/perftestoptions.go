package program

import (
	"cmp"
	"strings"
)

// perftestOptions are those of perftest's options that change the meaning of its
// output, and leave no trace there.
type perftestOptions struct {
	cycles, gap, gigabits, bidirectional, infinite bool

	output string // what a bare number is, with --output
	// test, port and size are as the command spells them, or "". They show whether two ends agree.
	test, port, size string
	// iterations and seconds are those of -n and -D, likewise.
	iterations, seconds string
	// hidden says that there may be more of them, in a script or a variable.
	hidden bool
}

// perftestFlags are the short options that take no value, and so may have others joined to them.
const perftestFlags = "aFegzRvhbNVCHUOZP"

func parsePerftestOptions(arguments []string) (o perftestOptions) {
	for i, word := range arguments {
		o.take(word, arguments[i+1:])
	}
	return o
}

// include adds one of a command's runs. Which run printed the last row is not known, so an
// option that spoils a figure counts if any run has it, and a bare number has a meaning
// only if all runs agree with the first.
func (o *perftestOptions) include(run, first perftestOptions) {
	o.cycles, o.gap = o.cycles || run.cycles, o.gap || run.gap
	o.bidirectional, o.infinite = o.bidirectional || run.bidirectional, o.infinite || run.infinite
	o.gigabits = o.gigabits || run.gigabits
	o.test, o.port, o.size = cmp.Or(o.test, run.test), cmp.Or(o.port, run.port), cmp.Or(o.size, run.size)
	o.iterations, o.seconds = cmp.Or(o.iterations, run.iterations), cmp.Or(o.seconds, run.seconds)
	if run.output != first.output || run.output != "" && run.gigabits != first.gigabits {
		o.output = mixedOutput
	} else if o.output != mixedOutput {
		o.output = run.output
	}
}

// mixedOutput is the output of runs that differ in it.
const mixedOutput = "mixed"

// take reads a word as getopt_long does, which lets a long option be cut short.
func (o *perftestOptions) take(word string, following []string) {
	var next string
	if len(following) > 0 {
		next = following[0]
	}
	long, isLong := strings.CutPrefix(word, "--")
	if !isLong {
		if letters, isShort := strings.CutPrefix(word, "-"); isShort {
			o.takeShort(letters, next)
		}
		return
	}
	name, value, joined := strings.Cut(long, "=")
	if !joined {
		value = next
	}
	switch is := func(option string) bool { return name != "" && strings.HasPrefix(option, name) }; {
	case is("report-cycles"):
		o.cycles = true
	case is("latency_gap"):
		o.gap = value != "0"
	case is("report_gbits"):
		o.gigabits = true
	case is("bidirectional"):
		o.bidirectional = true
	case is("run_infinitely"):
		o.infinite = true
	case is("output"):
		o.output = value
	case is("port"):
		o.port = value
	case is("size"):
		o.size = value
	case is("iters"):
		o.iterations = value
	case is("duration"):
		o.seconds = value
	case name == "all":
		o.size = largestOfAll
	}
}

// largestOfAll is the size with which -a ends.
const largestOfAll = "8M"

// takeShort reads some flags, and the option with a value that may end them.
func (o *perftestOptions) takeShort(letters, next string) {
	valued := strings.TrimLeft(letters, perftestFlags)
	flags := strings.TrimSuffix(letters, valued)
	o.cycles, o.bidirectional = o.cycles || strings.Contains(flags, "C"), o.bidirectional || strings.Contains(flags, "b")
	if strings.Contains(flags, "a") {
		o.size = largestOfAll
	}
	for letter, option := range map[string]*string{"s": &o.size, "p": &o.port, "n": &o.iterations, "D": &o.seconds} {
		if value, is := strings.CutPrefix(valued, letter); is {
			*option = cmp.Or(value, next)
		}
	}
}
