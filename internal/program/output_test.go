package program

import (
	"reflect"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func metricValues(metrics map[string]*float64) map[string]float64 {
	values := map[string]float64{}
	for name, value := range metrics {
		if values[name] = null; value != nil {
			values[name] = *value
		}
	}
	return values
}

const null = -1

func TestPerftestTables(t *testing.T) {
	const (
		mebibytes = " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n"
		gigabits  = " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]\n"
		latency   = " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] \n"
		timed     = " #bytes        #iterations       t_avg[usec]    tps average\n"
	)
	for printed, want := range map[string]map[string]float64{
		mebibytes + " 64 5 2.00 1.00\t\t 0.5\n-----\n": {"bytes": 64, "iterations": 5, "peak_bps": 16 << 20, "throughput_bps": 8 << 20, "messages_per_second": 5e5},
		gigabits + "2 5 1 1 1\n4 5 0.00 92.5 2\n":      {"bytes": 4, "iterations": 5, "peak_bps": null, "throughput_bps": 92.5e9, "messages_per_second": 2e6},
		mebibytes + "Correlation coefficient r^2: 0.4 < 0.9\n 64 5 0.00 0.00 0.000000\n": {
			"bytes": 64, "iterations": 5, "peak_bps": null, "throughput_bps": null, "messages_per_second": null,
		},
		latency + "2 9 1 inf 3 4 -nan 6 7\n": {
			"bytes": 2, "iterations": 9, "latency_min_ns": 1000, "latency_max_ns": null, "latency_p50_ns": 3000,
			"latency_mean_ns": 4000, "latency_stdev_ns": null, "latency_p99_ns": 6000, "latency_p999_ns": 7000,
		},
		timed + "2 9 1.5 300\n": {"bytes": 2, "iterations": 9, "latency_mean_ns": 1500, "messages_per_second": 300},
		"1 2 3 4 5\n":           {},
	} {
		o := output{perftest: true}
		o.read(strings.NewReader(printed))
		if got := metricValues(o.sample().Metrics); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v, want %v", printed, got, want)
		}
	}
}

func TestProgressLines(t *testing.T) {
	var clock time.Duration
	var advanced int64
	o := output{
		now:      func() time.Duration { clock++; return clock },
		advanced: func(by int64, _ time.Duration) { advanced += by },
		ready:    regexp.MustCompile(`^up$`),
	}
	o.read(iotest.OneByteReader(strings.NewReader("{not json\nup\r\n" + `{"progress": 5, "metrics": {"a": 1, "b": 2}}
		{"progress": 5}
		{"progress": "soon", "metrics": {"b": "text", "c": 0}}
		{"progress": 12}`)))
	s := o.sample()
	if !s.Ready || *s.Progress != 12 || s.Lines != 3 || s.Advances != 2 || advanced != 12 {
		t.Errorf("got %+v, advanced by %d", s, advanced)
	}
	if got, want := metricValues(s.Metrics), (map[string]float64{"a": 1, "b": null, "c": 0}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	var o output
	o.read(strings.NewReader("first\n" + strings.Repeat("x", 5*keptOutput) + strings.Repeat("\xffline\n", keptOutput) + "last"))
	text := o.text()
	if !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "?line\nlast\n") || !strings.Contains(text, "bytes left out]\n") || len(text) > 3*keptOutput {
		t.Errorf("kept %d bytes, from %.20q to %q", len(text), text, text[len(text)-20:])
	}
}
