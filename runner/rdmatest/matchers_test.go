package rdmatest_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/rdmactl/rdmactl/runner/rdmatest"
	"github.com/rdmactl/rdmactl/runner/result"
)

func TestMediansHideNoRun(t *testing.T) {
	run := func(t result.Traffic) result.Run {
		return result.Run{Status: result.Pass, Figures: result.Figures{Traffic: map[string]*result.Traffic{"t": &t}}}
	}
	good, bad := run(result.Traffic{IdleSends: new(int64(0))}), run(result.Traffic{Stalls: 1, IdleSends: new(int64(1))})
	g := NewWithT(t)
	for _, matcher := range []OmegaMatcher{rdmatest.BeStallFree(), rdmatest.FallSilent()} {
		g.Expect(result.Case{Run: good, Runs: []result.Run{good, good, good}}).To(matcher)
		g.Expect(result.Case{Run: good, Runs: []result.Run{good, bad, good}}).NotTo(matcher)
		g.Expect(matcher.FailureMessage(nil)).To(ContainSubstring(`run 2, traffic "t"`))
	}
}

func TestP99IsComparedOnlyIfMeasured(t *testing.T) {
	g, measured := NewWithT(t), &result.Traffic{Delivery: result.Delivery{LatencyNS: &result.Latency{P50: 1, P99: 250_000, Max: 1e9}}}
	g.Expect(measured).To(rdmatest.HaveP99Below("251us"))
	g.Expect(measured).NotTo(rdmatest.HaveP99Below("250us"))
	g.Expect(&result.Traffic{}).NotTo(rdmatest.HaveP99Below("1s"))
}
