package metric

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestWhatAProgramPrintsComesBeforeWhatWasObserved(t *testing.T) {
	sender := &result.Verbs{SendsCompleted: 9, ReceivesCompleted: 2, ThroughputBPS: new(1.0), LatencyNS: &result.Latency{}}
	printed := func(names ...string) map[string]*float64 {
		metrics := map[string]*float64{"latency_p99_ns": nil}
		for _, name := range names {
			metrics[name] = new(1.0)
		}
		return metrics
	}
	// The four columns, and then what is compared.
	for want, program := range map[string]*result.Program{
		"verbs.sends_completed verbs.throughput_bps verbs.latency_ns.p50 verbs.latency_ns.p99 verbs.throughput_bps verbs.latency_ns.p99": {Verbs: sender},
		"verbs.receives_completed - - -": {Verbs: &result.Verbs{ReceivesCompleted: 9}},
		"progress metrics.throughput_bps metrics.latency_p50_ns - metrics.throughput_bps metrics.latency_p50_ns": {
			Verbs: sender, Progress: new(1.0), Metrics: printed("throughput_bps", "latency_p50_ns"),
		},
		"verbs.sends_completed verbs.throughput_bps verbs.latency_ns.p50 verbs.latency_ns.p99 metrics.iops metrics.latency_mean_ns": {
			Verbs: sender, Metrics: printed("iops", "latency_mean_ns"),
		},
		"- - - -": nil,
	} {
		h := OfProgram(&result.Figures{Program: map[string]*result.Program{"p": program}}, "p")
		paths := [][]string{h.Messages, h.Throughput, h.P50, h.P99}
		for _, m := range h.Compared {
			paths = append(paths, m.Path)
		}
		var got []string
		for _, path := range paths {
			if path == nil {
				got = append(got, "-")
			} else {
				got = append(got, strings.Join(path[2:], "."))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
