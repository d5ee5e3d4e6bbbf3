package program

import (
	"fmt"
	"regexp"
	"slices"
)

// perftestWord gives away an end of perftest whose output nobody reads, and which so has no format.
var perftestWord = regexp.MustCompile(`\bib_[a-z]+_(bw|lat)\b|\braw_ethernet_|--latency_gap`)

// DoubtFromPeer is a warning about figures that another program's options would spoil, or "".
// One end of perftest cannot know the other's options, and rdmactl does not know which ends are a pair.
func DoubtFromPeer(p *Program, s Sample, other *Program) string {
	if p.Format != FormatPerftest || other.Format != FormatPerftest && !slices.ContainsFunc(other.Command, perftestWord.MatchString) {
		return ""
	}
	own, theirs := readPerftestOptions(p.Command), readPerftestOptions(other.Command)
	switch {
	case theirs.gap && s.Metrics[meanLatency] != nil:
		return fmt.Sprintf("gave latencies that are wrong if its peer is %q, since they then include that program's --latency_gap.", other.Name)
	case theirs.hidden && other.Format != FormatPerftest && s.Metrics[meanLatency] != nil: // with a format, it has a warning of its own
		return fmt.Sprintf("gave latencies that are wrong if its peer is %q and has --latency_gap. That program's command does not show all of perftest's options.", other.Name)
	case own.output != "bandwidth" || s.Metrics[throughput] == nil:
	case theirs.hidden:
		return fmt.Sprintf("gave a bandwidth that may be in the wrong unit if its peer is %q, whose command does not show all of perftest's options. Both ends need --report_gbits, or neither.", other.Name)
	case own.gigabits != theirs.gigabits:
		return fmt.Sprintf("gave a bandwidth that may be in the wrong unit if its peer is %q, since only one of them has --report_gbits. Give it to both.", other.Name)
	}
	return ""
}
