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

// Printed is a program with its output, and what was read from that.
type Printed struct {
	Program *Program
	Sample  Sample
	Output  string
}

// Doubts has for each program the first warning that the others cast on its figures from perftest, or "".
func Doubts(all []Printed) []string {
	doubts := make([]string, len(all))
	if !slices.ContainsFunc(all, func(p Printed) bool { return p.Program.Format == FormatPerftest }) {
		return doubts
	}
	ends := make([]*perftestEnd, len(all))
	for i := range all {
		ends[i] = readPerftestEnd(&all[i])
	}
	for i, end := range ends {
		if end != nil && end.Format == FormatPerftest {
			doubts[i] = end.doubt(ends)
		}
	}
	return doubts
}

// perftestEnd is what a program's command and output together show of its run of perftest.
type perftestEnd struct {
	*Program
	options perftestOptions
	role    perftestRole
	metrics map[string]*float64
}

// readPerftestEnd is nil for a program that shows no sign of perftest. It reads the output
// whatever the format, since the peer's figures are checked against it.
func readPerftestEnd(p *Printed) *perftestEnd {
	table := perftestTable{options: readPerftestOptions(p.Program.Command)}
	for line := range strings.Lines(p.Output) {
		table.read(colour.ReplaceAllString(line, ""))
	}
	e := &perftestEnd{Program: p.Program, options: table.options, role: table.role, metrics: p.Sample.Metrics}
	if e.Format != FormatPerftest {
		if table.runs == 0 && !slices.ContainsFunc(e.Command, perftestWord.MatchString) {
			return nil
		}
		e.metrics, _ = table.metrics()
	}
	if o := &e.options; o.hidden {
		o.test = cmp.Or(o.test, testOfBanner(table.banner))
		o.bidirectional = o.bidirectional || strings.Contains(table.banner, "Bidirectional")
		if size := e.metrics[messageSize]; size != nil {
			o.size = strconv.FormatFloat(*size, 'f', 0, 64)
		}
	}
	return e
}

func (e *perftestEnd) doubt(all []*perftestEnd) string {
	var peers []*perftestEnd
	for _, other := range all {
		if other == nil || other == e {
			continue
		}
		if doubt := e.doubtFromOptions(other); doubt != "" {
			return doubt
		}
		if e.mayPairWith(other) {
			peers = append(peers, other)
		}
	}
	return e.doubtFromRates(peers)
}

func (e *perftestEnd) mayPairWith(other *perftestEnd) bool {
	return (e.role != serverRole || other.role != serverRole) && e.options.mayPairWith(other.options)
}

// doubtFromOptions is a warning about figures that another program's options would spoil, or "".
// One end of perftest cannot know the other's options, and rdmactl does not know which ends are a pair.
func (e *perftestEnd) doubtFromOptions(other *perftestEnd) string {
	own, theirs, paired := e.options, other.options, e.mayPairWith(other)
	switch {
	case paired && own.bidirectional != theirs.bidirectional && e.metrics[meanLatency] == nil && cmp.Or(e.metrics[throughput], e.metrics[messageRate]) != nil:
		return fmt.Sprintf("gave rates that may be those of one direction alone if its peer is %q, since only one of their commands shows -b. Give it to both.", other.Name)
	case paired && own.sumsUnequalRuns(theirs) && e.metrics[meanLatency] == nil && cmp.Or(e.metrics[throughput], e.metrics[messageRate]) != nil:
		return fmt.Sprintf("gave rates that may be too high if its peer is %q, since -b adds up two directions that did not run at the same time throughout. Give both the same -n or -D.", other.Name)
	case paired && own.mayOverstateSize(e.metrics, theirs):
		return fmt.Sprintf("gave a bandwidth that is too high if its peer is %q and sends smaller messages, since the server of ib_send_bw counts each at its own -s. Show the same -s in both commands.", other.Name)
	case theirs.gap && e.metrics[meanLatency] != nil:
		return fmt.Sprintf("gave latencies that are wrong if its peer is %q, since they then include that program's --latency_gap.", other.Name)
	case theirs.hidden && other.Format != FormatPerftest && e.metrics[meanLatency] != nil: // with a format, it has a warning of its own
		return fmt.Sprintf("gave latencies that are wrong if its peer is %q and has --latency_gap. That program's command does not show all of perftest's options.", other.Name)
	case own.output != "bandwidth" || e.metrics[throughput] == nil:
	case theirs.hidden:
		return fmt.Sprintf("gave a bandwidth that may be in the wrong unit if its peer is %q, whose command does not show all of perftest's options. Both ends need --report_gbits, or neither.", other.Name)
	case own.gigabits != theirs.gigabits:
		return fmt.Sprintf("gave a bandwidth that may be in the wrong unit if its peer is %q, since only one of them has --report_gbits. Give it to both.", other.Name)
	}
	return ""
}

// ratesAgreeWithin is the factor by which two ends of one test may differ in their message rates.
const ratesAgreeWithin = 1.25

// doubtFromRates is a warning if none of the programs that may be this one's peer printed a rate
// like its own, or "". It catches what the commands do not show, whatever the cause.
func (e *perftestEnd) doubtFromRates(peers []*perftestEnd) (doubt string) {
	for _, other := range peers {
		what, rate, theirs := "message rate", e.metrics[messageRate], other.metrics[messageRate]
		if rate == nil || theirs == nil { // as with --output=bandwidth
			what, rate, theirs = "bandwidth", e.metrics[throughput], other.metrics[throughput]
		}
		if rate == nil || theirs == nil || cmp.Or(e.options.test, other.options.test) != sendBandwidth {
			continue
		}
		// A server that starts its clock late spoils only its own figures, which with no format nobody reads.
		onlyTheirs := other.role == serverRole && other.Format != FormatPerftest && *theirs > *rate
		if onlyTheirs || max(*rate, *theirs) <= ratesAgreeWithin*min(*rate, *theirs) {
			return ""
		}
		doubt = fmt.Sprintf("gave %.3g times the %s of %q. If they are a pair, one is wrong: each end of ib_send_bw times the test for itself. "+
			"Run for longer, and give both the same -n or -D.", *rate / *theirs, what, other.Name)
	}
	if doubt == "" && e.options.test == sendBandwidth && e.role != clientRole && cmp.Or(e.metrics[messageRate], e.metrics[throughput]) != nil {
		return "gave rates that are too high if it is the server of ib_send_bw and started its clock late, and no peer printed a rate to check them against. " +
			"Let both ends print perftest's table, or use the client's figures."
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

// sumsUnequalRuns reports whether each end times its own direction of a -b, for a length that the other does not share.
func (o perftestOptions) sumsUnequalRuns(peer perftestOptions) bool {
	return o.bidirectional && peer.bidirectional && !o.hidden && !peer.hidden && (o.iterations != peer.iterations || o.seconds != peer.seconds)
}

// mayOverstateSize reports whether this end may be a server of ib_send_bw whose client sends
// less than it expects. Such a server prints no peak. Those of the other tests print the client's row.
func (o perftestOptions) mayOverstateSize(metrics map[string]*float64, peer perftestOptions) bool {
	if cmp.Or(o.test, peer.test) != sendBandwidth || metrics[throughput] == nil || metrics[peak] != nil {
		return false
	}
	counted := o.bytes()
	if printed := metrics[messageSize]; printed != nil {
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
