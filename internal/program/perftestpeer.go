package program

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	paired := p != other && own.mayPairWith(theirs)
	switch {
	case paired && own.bidirectional != theirs.bidirectional && s.Metrics[meanLatency] == nil && cmp.Or(s.Metrics[throughput], s.Metrics[messageRate]) != nil:
		return fmt.Sprintf("gave rates that may be those of one direction alone if its peer is %q, since only one of their commands shows -b. Give it to both.", other.Name)
	case paired && own.mayOverstateSize(s, theirs):
		return fmt.Sprintf("gave a bandwidth that is too high if its peer is %q and sends smaller messages, since the server of ib_send_bw counts each at its own -s. Show the same -s in both commands.", other.Name)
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

// Printed is a program with what was read from its output.
type Printed struct {
	Program *Program
	Sample  Sample
}

// ratesAgreeWithin is the factor by which two ends of one test may differ in their message rates.
const ratesAgreeWithin = 1.25

// DoubtFromRates is a warning if no program that may be this one's peer printed a rate
// like its own, or "". It catches what the commands do not show, whatever the cause.
func DoubtFromRates(end Printed, all []Printed) string {
	if end.Program.Format != FormatPerftest {
		return ""
	}
	own, doubt := readPerftestOptions(end.Program.Command), ""
	for _, other := range all {
		what, rate, theirs := "message rate", end.Sample.Metrics[messageRate], other.Sample.Metrics[messageRate]
		if rate == nil || theirs == nil { // as with --output=bandwidth
			what, rate, theirs = "bandwidth", end.Sample.Metrics[throughput], other.Sample.Metrics[throughput]
		}
		if other.Program == end.Program || other.Program.Format != FormatPerftest || rate == nil || theirs == nil {
			continue
		}
		// Only in ib_send_bw does each end time the test for itself.
		if peer := readPerftestOptions(other.Program.Command); cmp.Or(own.test, peer.test) != "ib_send_bw" || !own.mayPairWith(peer) {
			continue
		}
		if max(*rate, *theirs) <= ratesAgreeWithin*min(*rate, *theirs) {
			return ""
		}
		doubt = fmt.Sprintf("gave %.3g times the %s of %q. If they are a pair, one is wrong: each end of ib_send_bw times the test for itself. "+
			"Run for longer, and give both the same -n or -D.", *rate / *theirs, what, other.Program.Name)
	}
	return doubt
}

// What perftest's bandwidth tests take with no -p and no -s.
const (
	defaultPort = "18515"
	defaultSize = 65536
)

// mayPairWith is false if two commands show different tests or ports.
func (o perftestOptions) mayPairWith(peer perftestOptions) bool {
	sameTest := o.test == peer.test || o.test == "" || peer.test == ""
	return sameTest && (o.hidden || peer.hidden || cmp.Or(o.port, defaultPort) == cmp.Or(peer.port, defaultPort))
}

// mayOverstateSize reports whether this end may be a server of ib_send_bw whose client sends
// less than it expects. Such a server prints no peak. Those of the other tests print the client's row.
func (o perftestOptions) mayOverstateSize(s Sample, peer perftestOptions) bool {
	if cmp.Or(o.test, peer.test) != "ib_send_bw" || s.Metrics[throughput] == nil || s.Metrics[peak] != nil {
		return false
	}
	counted := o.bytes()
	if printed := s.Metrics[messageSize]; printed != nil {
		counted = *printed
	}
	return counted > peer.bytes()
}

// bytes is the size of a message, or 0 if the command may hide it.
func (o perftestOptions) bytes() float64 {
	if o.size == "" && !o.hidden {
		return defaultSize
	}
	digits, unit := o.size, 1.0
	if number, is := strings.CutSuffix(o.size, "K"); is {
		digits, unit = number, 1<<10
	} else if number, is := strings.CutSuffix(o.size, "M"); is {
		digits, unit = number, 1<<20
	}
	count, err := strconv.ParseUint(digits, 0, 64)
	if err != nil {
		return 0
	}
	return float64(count) * unit
}
