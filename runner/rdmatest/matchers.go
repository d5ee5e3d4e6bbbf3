package rdmatest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/onsi/gomega/types"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Pass matches a Run or a case in which every case passed. Each check of a Run must have passed too, unless it was skipped.
func Pass() types.GomegaMatcher {
	return &matcher{claim: "pass", withChecks: true, ofCase: func(c *result.Case) (bool, string) {
		return c.Status == result.Pass, outcome(&c.Run)
	}}
}

// FailWith matches a Run or a case in which every case failed with one of the
// causes, whether or not its scenario expected that.
func FailWith(causes ...msgr.Cause) types.GomegaMatcher {
	return &matcher{claim: fmt.Sprintf("fail with %v", causes), ofCase: func(c *result.Case) (bool, string) {
		return c.Failure != nil && slices.Contains(causes, c.Failure.Cause), outcome(&c.Run)
	}}
}

// BeStallFree matches a Run, a case or a traffic in which every flow ran to its
// end without a stall, in every run of a repeated case.
func BeStallFree() types.GomegaMatcher {
	return &matcher{claim: "be stall-free", everyRun: true, ofTraffic: func(t *result.Traffic) (bool, string) {
		if t.Stalls == 0 && t.IdleSends == nil {
			return false, "it did not run to its end"
		}
		return t.Stalls == 0, fmt.Sprintf("%d of %d flows stalled", t.Stalls, len(t.Flows))
	}}
}

// FallSilent matches a Run, a case or a traffic that posted nothing once its
// messages were delivered, in every run of a repeated case.
func FallSilent() types.GomegaMatcher {
	return &matcher{claim: "fall silent", everyRun: true, ofTraffic: func(t *result.Traffic) (bool, string) {
		if t.IdleSends == nil {
			return false, "it did not run to its end"
		}
		return *t.IdleSends == 0, fmt.Sprintf("%d idle sends", *t.IdleSends)
	}}
}

// HaveThroughputAbove matches a Run, a case or a traffic in which every traffic
// beat a rate such as "1Gbit/s".
func HaveThroughputAbove(rate string) types.GomegaMatcher {
	floor, err := quantity.ParseBitRate(rate)
	return &matcher{claim: "have throughput above " + rate, err: err, ofTraffic: func(t *result.Traffic) (bool, string) {
		if t.ThroughputBPS == nil {
			return false, "throughput was not measured"
		}
		return *t.ThroughputBPS > floor, quantity.FormatBitRate(*t.ThroughputBPS)
	}}
}

// HaveP99Below matches a Run, a case or a traffic in which every traffic's 99th
// percentile of latency is below a duration such as "250us".
func HaveP99Below(duration string) types.GomegaMatcher {
	ceiling, err := quantity.ParseDuration(duration)
	return &matcher{claim: "have p99 latency below " + duration, err: err, ofTraffic: func(t *result.Traffic) (bool, string) {
		if t.LatencyNS == nil {
			return false, "latency was not measured"
		}
		p99 := time.Duration(t.LatencyNS.P99)
		return p99 < ceiling, quantity.FormatDuration(p99)
	}}
}

func outcome(c *result.Run) string {
	if c.Failure == nil {
		return strings.TrimSpace(fmt.Sprintf("%s %s", c.Status, c.Error))
	}
	return fmt.Sprintf("%s, with %s: %s", c.Status, c.Failure.Cause, c.Failure.Message)
}

// matcher holds if its test holds for every case, or every traffic, that it is given.
type matcher struct {
	claim      string
	err        error // in its arguments
	ofCase     func(*result.Case) (ok bool, seen string)
	ofTraffic  func(*result.Traffic) (ok bool, seen string)
	everyRun   bool // and not a repeated case's medians, which hide what is rare
	withChecks bool

	held, broke []string
}

func (m *matcher) Match(actual any) (bool, error) {
	if m.err != nil {
		return false, m.err
	}
	m.held, m.broke = nil, nil
	switch actual := actual.(type) {
	case Run:
		return m.Match(actual.Result)
	case *result.Result:
		for i := range actual.Cases {
			m.matchCase(&actual.Cases[i])
		}
		m.matchChecks(actual.Checks)
	case result.Case:
		m.matchCase(&actual)
	case *result.Case:
		m.matchCase(actual)
	case *result.Traffic:
		if m.ofTraffic == nil {
			return false, fmt.Errorf("only a Run or a case can %s", m.claim)
		}
		m.matchTraffic("the traffic", actual, "")
	default:
		return false, fmt.Errorf("only a Run, a case or a traffic can %s, not %T", m.claim, actual)
	}
	if len(m.held)+len(m.broke) == 0 {
		return false, errors.New("nothing ran, so there is nothing to match")
	}
	return len(m.broke) == 0, nil
}

func (m *matcher) matchCase(c *result.Case) {
	switch {
	case c.Status == result.Skipped:
	case m.ofCase != nil:
		ok, seen := m.ofCase(c)
		m.note(ok, c.Name, seen)
	case m.everyRun && len(c.Runs) > 0:
		for i := range c.Runs {
			m.matchRun(fmt.Sprintf("%s, run %d", c.Name, i+1), &c.Runs[i])
		}
	default:
		m.matchRun(c.Name, &c.Run)
	}
}

func (m *matcher) matchChecks(checks []result.Check) {
	for _, c := range checks {
		if m.withChecks && c.Status != result.Skipped {
			m.note(c.Status == result.Pass, fmt.Sprintf("%s, check %q", c.Scenario, c.Name), strings.TrimSpace(fmt.Sprintf("%s %s", c.Status, c.Message)))
		}
	}
}

func (m *matcher) matchRun(name string, run *result.Run) {
	var why string
	if run.Failure != nil {
		why = " (" + outcome(run) + ")"
	}
	if len(run.Traffic) == 0 {
		m.note(false, name, "no traffic was measured"+why)
	}
	for _, traffic := range slices.Sorted(maps.Keys(run.Traffic)) {
		m.matchTraffic(fmt.Sprintf("%s, traffic %q", name, traffic), run.Traffic[traffic], why)
	}
}

func (m *matcher) matchTraffic(name string, t *result.Traffic, why string) {
	ok, seen := false, "it was not measured"
	if t != nil {
		ok, seen = m.ofTraffic(t)
	}
	m.note(ok, name, seen+why)
}

func (m *matcher) note(ok bool, name, seen string) {
	if line := "\n  " + name + ": " + seen; ok {
		m.held = append(m.held, line)
	} else {
		m.broke = append(m.broke, line)
	}
}

func (m *matcher) FailureMessage(any) string {
	return fmt.Sprintf("Expected it to %s, but:%s", m.claim, termtext.Escape(strings.Join(m.broke, "")))
}

func (m *matcher) NegatedFailureMessage(any) string {
	return fmt.Sprintf("Expected it not to %s, but:%s", m.claim, termtext.Escape(strings.Join(m.held, "")))
}
