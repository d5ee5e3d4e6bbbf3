package spec_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

const measured = `{
  "status": "pass",
  "traffic": {"t": {
    "stalls": 2, "throughput_bps": 1500.5, "latency_ns": null,
    "flows": [{"throughput_bps": 10}, {"throughput_bps": 20}]
  }},
  "hosts": {"a": {"pause_frames": null, "counters": {"x": 1}}, "n[0]": {"pause_frames": 0, "rnr_events": 3}},
  "faults": null
}`

func asserting(condition string) string {
	return scenario("assert {; condition = "+condition+`; error_message = "Bad on ${lab.kind}."; }`, flow)
}

func TestCheck(t *testing.T) {
	const noPauseFrames = "hosts.a.pause_frames is null: it was not measured"
	for condition, want := range map[string][]string{
		`traffic.t.stalls == 2 && length(faults) == 0`:                nil,
		`try(hosts.a.counters.absent, 0) == 0`:                        nil,
		`lab.kind == "sim" || hosts.a.pause_frames > 0`:               nil,
		`lab.kind == "vm" ? hosts.a.pause_frames > 0 : true`:          nil,
		`alltrue([for v in [null] : v == null])`:                      nil,
		`traffic.t.stalls == 0 && traffic.t.throughput_bps > 1`:       {"traffic.t.stalls = 2", "traffic.t.throughput_bps = 1.5kbit/s"},
		`hosts[host.n[0].name].rnr_events == 0`:                       {"hosts[host.n[0].name].rnr_events = 3"},
		`min(traffic.t.flows[*].throughput_bps...) > 10`:              {"traffic.t.flows[*].throughput_bps = [10bit/s,20bit/s]"},
		`alltrue([for f in traffic.t.flows : f.throughput_bps > 10])`: {"alltrue fails for 1 of 2:", "  [0]: f.throughput_bps = 10bit/s"},
		`hosts.a.pause_frames != 1`:                                   {noPauseFrames},
		`hosts.a.pause_frames == 0 || true`:                           {noPauseFrames},
		`try(hosts.a.pause_frames > 0, true)`:                         {noPauseFrames},
		`alltrue([for h in hosts : h.pause_frames != 1])`:             {noPauseFrames},
		`traffic.t.latency_ns.p99 < 5`:                                {"traffic.t.latency_ns is null: it was not measured"},
		`hosts.a.counters.absent == 0`:                                {`it cannot be evaluated: There is no "absent" in hosts.a.counters. The choices are "x".`},
		`traffic.t.stalls`:                                            {"traffic.t.stalls = 2", "it cannot be evaluated: expected true or false, not 2"},
	} {
		t.Run(condition, func(t *testing.T) {
			failures := mustLoad(t, asserting(condition), spec.Options{}).Cases[0].Check([]byte(measured))
			if want != nil {
				want = []string{"Bad on sim.\n  main.hcl:6: " + condition + "\n  " + strings.Join(want, "\n  ")}
			}
			for i := range failures {
				failures[i] = regexp.MustCompile(`\S*main.hcl`).ReplaceAllString(failures[i], "main.hcl")
			}
			equal(t, failures, want)
		})
	}
}

func TestEachCaseChecksItsOwnValues(t *testing.T) {
	plan := mustLoad(t, scenario(`matrix { most = [1, 2] }
		dynamic "assert" {; for_each = ["t"]; content {; condition = traffic[assert.value].stalls <= matrix.most; error_message = "x"; }; }`, flow), spec.Options{})
	for i, failures := range []int{1, 0} {
		t.Run(plan.Cases[i].Name, func(t *testing.T) {
			t.Parallel()
			equal(t, len(plan.Cases[i].Check([]byte(measured))), failures)
			equal(t, len(plan.Cases[i].Check([]byte(`{"traffic":`))), 1)
		})
	}
}

func TestMisspeltAssertions(t *testing.T) {
	for condition, want := range map[string]string{
		`traffic.u.stalls == 0`:                                `no "u" in traffic`,
		`trafic.t.stalls == 0`:                                 `Did you mean "traffic"?`,
		`traffic.t.stall == 0`:                                 `Did you mean "stalls"?`,
		`traffic.t.thruput_bps > 0`:                            `Did you mean "throughput_bps"?`,
		`traffic.t.throughput > 0`:                             `Did you mean "throughput_bps"?`,
		`traffic.t.latency_ns.by_size["4KiB"].p98 > 0`:         `Did you mean "p99"?`,
		`traffic.t.stalls.max > 0`:                             `no "max" in traffic.t.stalls`,
		`hosts["n[7]"].rnr_events == 0`:                        `no "n[7]" in hosts`,
		`hosts[host.a.name].rnr_event == 0`:                    `Did you mean "rnr_events"?`,
		`faults[0].fire == 1`:                                  `Did you mean "fired"?`,
		`sum(traffic.t.flows[*].throughput_bs) > 0`:            `Did you mean "throughput_bps"?`,
		`alltrue([for f in traffic.t.flows : f.form == "a"])`:  `Did you mean "from"?`,
		`alltrue([for h in values(hosts) : h.rnr_event == 0])`: `Did you mean "rnr_events"?`,
		`traffic.t.stalls == 0 ? true : var.absent`:            `no "absent" in var`,
		`traffic.t.stalls == 0 ? true : byte("1K") > 0`:        `Did you mean "bytes"?`,
		`traffic.t.throughput_bps > bps("1GBPS")`:              "bits or bytes",
		`traffic.t.throughput_bps > "1Gbit/s"`:                 "number is required",
		`traffic.t.stalls + 1`:                                 "must be true or false",
	} {
		t.Run(condition, func(t *testing.T) {
			_, err := load(t, asserting(condition), spec.Options{})
			wantErrors(t, err, want)
		})
	}
}
