package figures_test

import (
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/figures"
	"github.com/rdmactl/rdmactl/runner/result"
)

func TestMedianPassesOverRunsThatWereCutShort(t *testing.T) {
	whole, partial := draft.Run(1, result.Pass), draft.Run(3, result.Interrupted)
	whole.Faults, partial.Faults = []result.Fault{{Fired: 5}}, []result.Fault{{Fired: 1}}
	whole.Traffic["t"], partial.Traffic["t"] = &result.Traffic{Segments: 9}, &result.Traffic{Segments: 2}
	unstarted := draft.Run(2, result.Error)
	for _, runs := range [][]result.Run{{whole, unstarted}, {unstarted, whole}, {whole, partial}} {
		if got := figures.Median(runs); len(got.Faults) != 1 || got.Faults[0].Fired != 5 || got.Traffic["t"].Segments != 9 {
			t.Errorf("got %+v", got)
		}
	}
}

func TestMedianOfAnObservedProgram(t *testing.T) {
	run := func(v *result.Verbs) result.Run {
		r := draft.Run(1, result.Pass)
		r.Program["p"] = &result.Program{Verbs: v}
		return r
	}
	first := []result.VerbsConnection{{Transport: "RC", Number: 30}}
	got := figures.Median([]result.Run{
		run(nil),
		run(&result.Verbs{SendsPosted: 9, ThroughputBPS: new(1.0), Connections: first}),
		run(&result.Verbs{SendsPosted: 1, ThroughputBPS: new(3.0), LatencyNS: &result.Latency{P99: 7}, Connections: []result.VerbsConnection{{Transport: "UD", Number: 10}, {}}}),
		run(&result.Verbs{SendsPosted: 5, ThroughputBPS: new(2.0), Connections: []result.VerbsConnection{{Transport: "UC", Number: 20}}}),
	}).Program["p"].Verbs
	if got.SendsPosted != 5 || *got.ThroughputBPS != 2 || got.LatencyNS.P99 != 7 || got.FewestReceives != nil || !slices.Equal(got.Connections, first) {
		t.Errorf("got %+v", got)
	}
}
