package program

import (
	"path"
	"regexp"
	"strings"
)

// perftestOptions are those of perftest's options that change the meaning of its
// output, and leave no trace there.
type perftestOptions struct {
	cycles, gap, gigabits, bidirectional, infinite bool

	output string // what a bare number is, with --output
	// hidden says that there may be more of them, in a script or a variable.
	hidden bool
}

var (
	perftestName = regexp.MustCompile(`^(ib_[a-z]+_(bw|lat)|raw_ethernet_[a-z_]+)$`)
	// A redirection such as 2>&1 has an ampersand, and does not end the command.
	redirection = regexp.MustCompile(`[<>]&|&>`)
	shellWord   = regexp.MustCompile(`[;|&]|[^\s;|&()'"]+`)
)

// perftestFlags are the short options that take no value, and so may have others joined to them.
const perftestFlags = "aFegzRvhbNVCHUOZP"

// readPerftestOptions finds perftest even behind numactl or in the text of sh -c.
func readPerftestOptions(command []string) (o perftestOptions) {
	words := shellWord.FindAllString(redirection.ReplaceAllString(strings.Join(command, " "), " "), -1)
	var named, within, listing bool
	for i, word := range words {
		switch {
		case perftestName.MatchString(path.Base(word)) && (listing || strings.Contains(word, "=")):
			o.hidden = true // it goes into a variable, and is run from there
		case perftestName.MatchString(path.Base(word)):
			named, within = true, true
		case strings.ContainsAny(word, ";|&"):
			within, listing = false, false
		case word == "for" && !within:
			listing = true
		case within:
			o.take(word, words[i+1:])
			o.hidden = o.hidden || strings.ContainsAny(word, "$`")
		}
	}
	if !named || o.hidden { // a script may pass its own arguments on
		o.hidden = true
		for i, word := range words {
			o.take(word, words[i+1:])
		}
	}
	return o
}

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
