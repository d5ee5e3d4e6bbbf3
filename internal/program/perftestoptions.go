package program

import "strings"

// perftestOptions are those of perftest's options that change the meaning of its
// output, and leave no trace there.
type perftestOptions struct {
	cycles, gap, gigabits, bidirectional, infinite bool

	output string // what a bare number is, with --output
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
	long, isLong := strings.CutPrefix(word, "--")
	if !isLong {
		if letters, isShort := strings.CutPrefix(word, "-"); isShort {
			flags := strings.TrimSuffix(letters, strings.TrimLeft(letters, perftestFlags))
			o.cycles, o.bidirectional = o.cycles || strings.Contains(flags, "C"), o.bidirectional || strings.Contains(flags, "b")
		}
		return
	}
	name, value, joined := strings.Cut(long, "=")
	if !joined && len(following) > 0 {
		value = following[0]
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
	}
}
