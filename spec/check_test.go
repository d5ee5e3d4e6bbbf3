package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// checked has the cases w=8, w=16 and w=64, and one that is not enabled.
func checked(condition, more string) string {
	return scenario(`matrix { w = [8, 16, 32, 64] };enabled = matrix.w != 32;check "c" {;condition = `+condition+`;error_message = "No.";`+more+";}", flow)
}

// judge gives the nth enabled case a throughput of n Gbit/s, and the status at its place if there is one.
func judge(p *spec.Plan, statuses ...result.Status) result.Check {
	cases, n := draft.Result(p).Cases, 0
	for i := range cases {
		if c := &cases[i]; p.Cases[i].Enabled {
			if c.Status = result.Pass; n < len(statuses) {
				c.Status = statuses[n]
			}
			n++
			c.Traffic["t"] = &result.Traffic{Delivery: result.Delivery{ThroughputBPS: new(float64(n) * 1e9)}}
		}
	}
	return verdict.Checks(p, cases)[0]
}

func TestChecksReadAllCases(t *testing.T) {
	const rate = ".traffic.t.throughput_bps"
	for condition, want := range map[string][]string{ // in the message, which one that holds lacks
		`case["w=64"]` + rate + ` == 3 * case["w=8"]` + rate:                    nil,
		`sum([for c in cases : c.matrix.w * c` + rate + `]) == 232e9`:           nil,
		`length(cases) == 3 && cases[2].name == "s[w=64]"`:                      nil,
		`case["w=64"]` + rate + ` >= 4 * case["w=8"]` + rate:                    {"No.\n", "main.hcl:", `"w=64"]` + rate + " = 3Gbit/s", `"w=8"]` + rate + " = 1Gbit/s"},
		`one([for c in cases : c if c.matrix.w == 16])` + rate + ` < 1`:         {"])" + rate + " = 2Gbit/s"},
		`max(cases[*]` + rate + `...) < 1`:                                      {"[1Gbit/s,2Gbit/s,3Gbit/s]"},
		`alltrue([for c in cases : c` + rate + ` > 1e9])`:                       {"fails for 1 of 3", "s[w=8]: c" + rate + " = 1Gbit/s"},
		`try(cases[1].traffic.t.latency_ns.p99 < 1, true)`:                      {`case["w=16"].traffic.t.latency_ns is null`},
		`one([for c in cases : c if c.matrix.w > 8])` + rate + ` > 0`:           {"cannot be evaluated"},
		`alltrue([for k, c in case : c` + rate + ` < 3e9 if c.matrix.w != 16])`: {"fails for 1 of 2", "s[w=64]: "},
	} {
		c := judge(mustLoad(t, checked(condition, ""), spec.Options{}))
		if (c.Status == result.Pass) != (want == nil) || want != nil && c.Status != result.Fail {
			t.Errorf("%s: %+v", condition, c)
		}
		for _, phrase := range want {
			if !strings.Contains(c.Message, phrase) {
				t.Errorf("no %q in:\n%s", phrase, c.Message)
			}
		}
	}
}

func TestACheckNeverPassesByDefault(t *testing.T) {
	const holds = "cases[0].traffic.t.throughput_bps > 0"
	whole := mustLoad(t, checked(holds, ""), spec.Options{})
	told := func(c result.Check) string { return fmt.Sprintf("%s: %s", c.Status, c.Message) }
	equal(t, told(judge(whole)), "pass: ")
	equal(t, told(judge(whole, result.Pass, result.Fail)), "fail: It was not judged, since s[w=16] failed.")
	equal(t, told(judge(whole, result.Fail, result.Error, result.Error)), "error: It was not judged, since s[w=16] and 1 more could not run.")
	equal(t, told(judge(whole, result.Pass, result.Interrupted)), "interrupted: It was not judged, since the run did not reach its end.")
	equal(t, draft.Result(whole).Checks[0].Status, result.Interrupted)
	narrowed := mustLoad(t, checked(holds, ""), spec.Options{Targets: []string{"s[w=8]", "s[w=64]"}})
	equal(t, told(judge(narrowed)), "skipped: It was not judged, since this run leaves out s[w=16].")
	equal(t, told(judge(mustLoad(t, checked(`case["w=1"].nothing`, `enabled = lab.kind == "vm"`), spec.Options{}))), "skipped: It is not enabled.")
}

func TestCheckRefusals(t *testing.T) {
	for condition, want := range map[string]string{
		`cases[0].traffic.t.thruput_bps > 0`:                                             `Did you mean "throughput_bps"?`,
		`alltrue([for c in cases : c.traffic.u.stalls == 0])`:                            `no "u" in c.traffic`,
		`alltrue([for c in cases : c.hosts.zz.rnr_events == 0])`:                         `no "zz" in c.hosts`,
		`one([for c in cases : c if c.matrix.w == 8]).traffic.t.stals == 0`:              `Did you mean "stalls"?`,
		`{ for c in cases : c.matrix.w => c }[8].trafic.t.stalls == 0`:                   `Did you mean "traffic"?`,
		`sum(cases[*].matrix.ww) > cases[0].traffic.t.stalls`:                            `Did you mean "w"?`,
		`case["w=32"].traffic.t.stalls == 0`:                                             `no "w=32" in case`,
		`cases[3].traffic.t.stalls == 0`:                                                 "Invalid index",
		`one([for c in cases : c if c.matrix.w == 9]).traffic.t.stalls == 0`:             "null value",
		`alltrue([for c in cases : c.traffic.t.stalls == 0 if c.matrix.w == 9])`:         "Does a filter match no case?",
		`cases[0].traffic.t.stalls == 0 && !(anytrue([for c in cases : true if false]))`: "This anytrue has an empty list",
		`traffic.t.stalls == 0`:                                                          `Nothing is named "traffic"`,
		`cases[0].traffic.t.stalls == matrix.w`:                                          `Nothing is named "matrix"`,
	} {
		_, err := load(t, checked(condition, ""), spec.Options{})
		wantErrors(t, err, want)
	}
}

// Each case has many figures, and the check walks every pair of cases.
func TestAPairwiseCheckStaysWithinItsLimit(t *testing.T) {
	const pairwise = "alltrue(flatten([for a in cases : [for b in cases : b.traffic.t.throughput_bps > a.traffic.t.throughput_bps if b.matrix.w == a.matrix.w + 1]]))"
	p := mustLoad(t, scenario(`matrix { w = range(100) };check "c" {;condition = `+pairwise+`;error_message = "No.";}`, flow), spec.Options{})
	cases := draft.Result(p).Cases
	for i := range cases {
		cases[i].Status = result.Pass
		cases[i].Traffic["t"] = &result.Traffic{Delivery: result.Delivery{ThroughputBPS: new(float64(i))}}
		cases[i].Faults = []result.Fault{{Spans: make([]result.Span, 1500)}}
	}
	equal(t, verdict.Checks(p, cases), []result.Check{{Scenario: "s", Name: "c", Status: result.Pass}})
}
