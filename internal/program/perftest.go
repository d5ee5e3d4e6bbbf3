package program

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

// perftestColumn is the metric in one column of perftest's table.
type perftestColumn struct {
	metric string
	scale  float64
}

// perftestColumns is keyed by heading. perftest's "MB" has always been 2^20
// bytes, and later versions say so.
var perftestColumns = map[string]perftestColumn{
	"#bytes":                 {"bytes", 1},
	"#iterations":            {"iterations", 1},
	"BW peak[MB/sec]":        {"peak_bps", 8 << 20},
	"BW peak[MiB/sec]":       {"peak_bps", 8 << 20},
	"BW peak[Gb/sec]":        {"peak_bps", 1e9},
	"BW average[MB/sec]":     {"throughput_bps", 8 << 20},
	"BW average[MiB/sec]":    {"throughput_bps", 8 << 20},
	"BW average[Gb/sec]":     {"throughput_bps", 1e9},
	"MsgRate[Mpps]":          {"messages_per_second", 1e6},
	"tps average":            {"messages_per_second", 1},
	"t_min[usec]":            {"latency_min_ns", 1e3},
	"t_max[usec]":            {"latency_max_ns", 1e3},
	"t_typical[usec]":        {"latency_p50_ns", 1e3},
	"t_avg[usec]":            {"latency_mean_ns", 1e3},
	"t_stdev[usec]":          {"latency_stdev_ns", 1e3},
	"99% percentile[usec]":   {"latency_p99_ns", 1e3},
	"99.9% percentile[usec]": {"latency_p999_ns", 1e3},
}

// A heading may hold spaces, and only one may part it from the next.
var perftestHeading = regexp.MustCompile(`#\w+|tps average|[^\s\[][^\[]*\[[^\]]*\]`)

// perftestTable reads the results of ib_send_bw, ib_write_lat and their kin.
type perftestTable struct{ columns []perftestColumn }

// read returns the metrics in a line, if it is a row of the table.
func (t *perftestTable) read(line string) map[string]*float64 {
	if strings.HasPrefix(strings.TrimSpace(line), "#bytes") {
		t.columns = nil
		for _, heading := range perftestHeading.FindAllString(line, -1) {
			t.columns = append(t.columns, perftestColumns[heading])
		}
		return nil
	}
	cells := strings.Fields(line)
	if len(cells) < len(t.columns) {
		return nil
	}
	metrics := map[string]*float64{}
	for i, column := range t.columns {
		value, err := strconv.ParseFloat(strings.TrimPrefix(cells[i], "-"), 64) // C prints -nan
		if err != nil {
			return nil
		}
		if column.metric == "" {
			continue
		}
		// With no clock rate, perftest prints rates of 0.00 and times of inf. It
		// also prints 0.00 for a peak that it did not look for.
		metrics[column.metric] = nil
		if value *= column.scale; value > 0 && !math.IsInf(value, 0) && cells[i][0] != '-' {
			metrics[column.metric] = &value
		}
	}
	return metrics
}
