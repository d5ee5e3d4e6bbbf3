package program

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// perftestColumn is the metric in one column of perftest's table.
type perftestColumn struct {
	metric string
	scale  float64
}

// The metrics that are checked against each other.
const (
	messageSize = "bytes"
	throughput  = "throughput_bps"
	peak        = "peak_bps"
	messageRate = "messages_per_second"
	meanLatency = "latency_mean_ns"
)

// perftestColumns is keyed by heading. perftest's "MB" has always been 2^20
// bytes, and later versions print "MiB".
var perftestColumns = map[string]perftestColumn{
	"#bytes":                 {messageSize, 1},
	"#sl":                    {"service_level", 1},
	"#iterations":            {"iterations", 1},
	"BW peak[MB/sec]":        {peak, 8 << 20},
	"BW peak[Gb/sec]":        {peak, 1e9},
	"BW average[MB/sec]":     {throughput, 8 << 20},
	"BW average[Gb/sec]":     {throughput, 1e9},
	"MsgRate[Mpps]":          {messageRate, 1e6},
	"BW Port1[MB/sec]":       {"port1_bps", 8 << 20},
	"BW Port1[Gb/sec]":       {"port1_bps", 1e9},
	"BW Port2[MB/sec]":       {"port2_bps", 8 << 20},
	"BW Port2[Gb/sec]":       {"port2_bps", 1e9},
	"MsgRate Port1[Mpps]":    {"port1_messages_per_second", 1e6},
	"MsgRate Port2[Mpps]":    {"port2_messages_per_second", 1e6},
	"tps average":            {messageRate, 1},
	"t_min[usec]":            {"latency_min_ns", 1e3},
	"t_max[usec]":            {"latency_max_ns", 1e3},
	"t_typical[usec]":        {"latency_p50_ns", 1e3},
	"t_avg[usec]":            {meanLatency, 1e3},
	"t_stdev[usec]":          {"latency_stdev_ns", 1e3},
	"99% percentile[usec]":   {"latency_p99_ns", 1e3},
	"99.9% percentile[usec]": {"latency_p999_ns", 1e3},
	cpuHeading:               {"cpu_percent", 1},
}

const cpuHeading = "CPU_Util[%]"

// perftestReading is a row on its way to becoming metrics.
type perftestReading struct {
	cells    map[string]cell // by metric, in its unit
	warnings []string
}

// metrics interprets the last row. Each warning continues a sentence about the program.
func (t *perftestTable) metrics() (map[string]*float64, []string) {
	if t.row == nil {
		return nil, []string{t.whyNoRow()}
	}
	r := perftestReading{cells: map[string]cell{}}
	if r.fill(t.headings, t.row) {
		r.checkBandwidth()
		r.checkClock()
		r.checkOptions(t.options)
	}
	if t.runs > 1 {
		r.warnf("ran perftest %d times. Its metrics are those of one row alone, and not a total. Give each run a program of its own.", t.runs)
	} else if t.rows > 1 {
		why := "as perftest does with -a or when it runs several times"
		if t.options.infinite {
			why = "one for each period of --run_infinitely"
		}
		r.warnf("printed %d rows of results, %s. Its metrics are those of one row alone, the last in its table.", t.rows, why)
	}
	metrics := map[string]*float64{}
	for name, c := range r.cells {
		if metrics[name] = nil; c.measured() || name == "service_level" && c.value == 0 {
			metrics[name] = &c.value
		}
	}
	return metrics, r.warnings
}

// measured is false of the 0.00 that perftest prints for what it did not measure, such as a peak with -N.
func (c cell) measured() bool { return c.value > 0 && !math.IsInf(c.value, 0) }

func (t *perftestTable) whyNoRow() string {
	switch {
	case t.failed:
		return "failed and printed no results, so it has no metrics from perftest."
	case t.headings != nil:
		return "printed the heading of perftest's table and no row, so it has no metrics from perftest. Either it ended early, or only the other end prints this test's results."
	case t.options.output == mixedOutput:
		return "runs perftest more than once, with differing --output or --report_gbits, so a bare number has no known meaning. It has no metrics from perftest."
	case t.options.output != "" && t.options.hidden:
		return "printed no table, so it has no metrics from perftest. With --output, the command has to show perftest's name and all its options."
	case t.options.output == "" && !t.options.hidden: // so --output is not to blame
		return "printed no table of perftest's that rdmactl can read, so it has no metrics from perftest. It may have been stopped early, and the server of a READ or atomic latency test prints none."
	}
	return "printed no table of perftest's that rdmactl can read, so it has no metrics from perftest. --output leaves the table out, and the server of a READ or atomic latency test prints none."
}

func (r *perftestReading) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// void makes null the metrics whose names hold one of some words.
func (r *perftestReading) void(words ...string) {
	for name := range r.cells {
		if slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) }) {
			r.cells[name] = cell{value: math.NaN()}
		}
	}
}

// fill reports whether the row fits the headings.
func (r *perftestReading) fill(headings []string, row []cell) bool {
	if len(row) == len(headings)-1 && headings[len(row)] == cpuHeading {
		headings = headings[:len(row)] // on raw Ethernet with -S, it comes on a line of its own
	}
	fits := len(row) == len(headings)
	var unknown []string
	for i, heading := range headings {
		column, known := perftestColumns[strings.Replace(heading, "MiB", "MB", 1)]
		switch {
		case !known:
			unknown = append(unknown, heading)
		case fits:
			r.cells[column.metric] = cell{row[i].value * column.scale, row[i].rounding * column.scale}
		default:
			r.cells[column.metric] = cell{value: math.NaN()}
		}
	}
	if unknown != nil {
		r.warnf("printed columns that rdmactl does not know, and they give no metrics: %.200q.", strings.Join(unknown, ", "))
	}
	if !fits {
		r.warnf("printed a row of %d numbers under %d headings, as perftest can with --report-per-port, or with -S on raw Ethernet. Its metrics are null.", len(row), len(headings))
	}
	return fits
}

// checkBandwidth holds the bandwidth to the message rate, which has one unit and more digits.
func (r *perftestReading) checkBandwidth() {
	printed, has := r.cells[throughput]
	rate, bits := r.cells[messageRate], 8*r.cells[messageSize].value
	if !has || !rate.measured() || bits == 0 {
		return
	}
	implied := cell{rate.value * bits, rate.rounding * bits}
	if math.Abs(printed.value-implied.value) > printed.rounding+implied.rounding+implied.value/100 {
		r.void("_bps")
		r.warnf("printed a bandwidth that is not its message rate times its size, as perftest does when only one end has --report_gbits. Its bandwidths are null.")
		return
	}
	if printed.rounding > printed.value/200 && implied.rounding < printed.rounding {
		r.cells[throughput] = implied
	}
	if top := r.cells[peak]; top.measured() && top.rounding > top.value/20 {
		r.void(peak)
		r.warnf("printed a peak bandwidth with only one digit, so %s is null. A larger -s gives it more.", peak)
	}
}

// checkClock looks for the rates of 0.00 and the times of inf that perftest prints when it has no clock rate.
func (r *perftestReading) checkClock() {
	for _, name := range []string{messageRate, meanLatency, throughput} {
		if c, has := r.cells[name]; has {
			if !c.measured() {
				r.warnf("printed %v for a result, so those metrics are null. Either perftest could not calibrate its clock, or nothing completed, as when only one end has --reversed.", c.value)
			}
			return
		}
	}
}

func (r *perftestReading) checkOptions(o perftestOptions) {
	_, timed := r.cells[meanLatency]
	_, lasted := r.cells[messageRate] // a latency test has it only with -D, under which -C does nothing
	switch {
	case timed && o.gap:
		r.void("latency_")
		r.warnf("ran with --latency_gap, and perftest counts the gap as latency. Its latencies are null.")
	case timed && !lasted && o.cycles:
		r.void("latency_")
		r.warnf("ran with -C (--report-cycles), so its times are CPU cycles, whatever their headings say. Its latencies are null.")
	case timed && o.hidden:
		r.warnf("has a command that does not show all of perftest's options. Its latencies are wrong if those include -C or --latency_gap, which leave no trace in the table.")
	case o.bidirectional && o.infinite:
		r.void("_bps", messageRate)
		r.warnf("ran with -b and --run_infinitely, under which perftest measures only one direction. Its rates are null.")
	}
}
