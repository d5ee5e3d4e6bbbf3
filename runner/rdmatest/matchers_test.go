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

func TestPassMindsChecks(t *testing.T) {
	with := func(status result.Status) *result.Result {
		return &result.Result{
			Cases:  []result.Case{{Run: result.Run{Status: result.Pass}}},
			Checks: []result.Check{{Scenario: "s", Name: "c", Status: status, Message: "Why."}},
		}
	}
	g, pass := NewWithT(t), rdmatest.Pass()
	g.Expect(with(result.Pass)).To(pass)
	g.Expect(with(result.Skipped)).To(pass)
	g.Expect(with(result.Interrupted)).NotTo(pass)
	g.Expect(with(result.Fail)).NotTo(pass)
	g.Expect(pass.FailureMessage(nil)).To(ContainSubstring(`s, check "c": fail Why.`))
}
