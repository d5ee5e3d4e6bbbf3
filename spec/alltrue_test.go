package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

// manyFlows are the figures of 2,000 flows, of which only the 1,500th is slow.
func manyFlows() []byte {
	var flows []string
	for i := range 2000 {
		rate, p99 := 96e9, 5000
		if i == 1500 {
			rate, p99 = 24e9, 1_500_000
		}
		flows = append(flows, fmt.Sprintf(`{"from": "n%d", "to": "b", "throughput_bps": %.0f, "bytes_delivered": 4096, "latency_ns": {"p99": %d}}`, i, rate, p99))
	}
	return []byte(`{"traffic": {"t": {"stalls": 2, "throughput_bps": 1e11, "flows": [` + strings.Join(flows, ",") + `]}},
		"hosts": {"a": {"cpu_ns": 2000000, "rnr_events": 0}, "b": {"cpu_ns": 10, "rnr_events": 7}},
		"fabric": {"links": {"up[0]": {"from": "leaf", "to": "spine", "drops": 3}}}}`)
}

func TestAlltrueShowsWhatFailed(t *testing.T) {
	const oneFlow, oneHost = "alltrue fails for 1 of 2000:\n    ", "alltrue fails for 1 of 2:\n    "
	const slowFlow = oneFlow + "n1500 → b: f.throughput_bps = 24Gbit/s"
	figures := manyFlows()
	for condition, want := range map[string]string{
		`alltrue([for f in traffic.t.flows : f.throughput_bps > bps("50G")])`:                                 slowFlow,
		`alltrue([for f in traffic.t.flows : f.throughput_bps > traffic.t.throughput_bps / 2])`:               slowFlow + "\n  traffic.t.throughput_bps = 100Gbit/s",
		`alltrue([for f in traffic.t.flows : f.throughput_bps >= median(traffic.t.flows[*].throughput_bps)])`: slowFlow + "\n  median(traffic.t.flows[*].throughput_bps) = 96Gbit/s",
		`alltrue([for f in traffic.t.flows : f.latency_ns.p99 < 9000 && f.bytes_delivered > 0])`:              oneFlow + "n1500 → b: f.latency_ns.p99 = 1.5ms",
		`alltrue([for f in traffic.t.flows : f.bytes_delivered < 1 if f.from == "n7"])`:                       "alltrue fails for 1 of 1:\n    n7 → b: f.bytes_delivered = 4KiB",
		`alltrue([for r in traffic.t.flows[*].throughput_bps : r > bps("50G")])`:                              oneFlow + "[1500]: r = 24Gbit/s",
		`alltrue(flatten([for t in traffic : [for f in t.flows : f.throughput_bps > bps("50G")]]))`:           oneFlow + "t, n1500 → b: f.throughput_bps = 24Gbit/s",
		`alltrue([for t in traffic : alltrue([for f in t.flows : f.throughput_bps > bps("50G")])])`:           oneFlow + "t, n1500 → b: f.throughput_bps = 24Gbit/s",
		`alltrue([for h in hosts : h.cpu_ns < 99])`:                                                           oneHost + "a: h.cpu_ns = 2ms",
		`alltrue([for h in values(hosts) : h.rnr_events == 0])`:                                               oneHost + "b: h.rnr_events = 7",
		`alltrue([for name in keys(hosts) : hosts[name].rnr_events == 0])`:                                    oneHost + "b: hosts[name].rnr_events = 7",
		`alltrue([for h in [host.a, host.b] : hosts[h.name].rnr_events == 0])`:                                oneHost + `b: hosts[h.name].rnr_events = 7`,
		`alltrue([for l in fabric.links : l.drops == 0])`:                                                     "alltrue fails for 1 of 1:\n    up[0] (leaf → spine): l.drops = 3",
		`alltrue([hosts.a.cpu_ns < 99, hosts.b.cpu_ns < 99])`:                                                 oneHost + "hosts.a.cpu_ns < 99: hosts.a.cpu_ns = 2ms",
		`alltrue([for h in hosts : h.cpu_ns > 0]) && traffic.t.stalls == 0`:                                   "traffic.t.stalls = 2",
		`lab.kind == "vm" ? alltrue([for h in hosts : h.cpu_ns < 0]) : traffic.t.stalls == 0`:                 "traffic.t.stalls = 2",
	} {
		equal(t, explanation(t, condition, figures), want)
	}
	all := strings.Split(explanation(t, `alltrue([for f in traffic.t.flows : f.throughput_bps < 1])`, figures), "\n")
	equal(t, []string{all[0], all[len(all)-1]}, []string{"alltrue fails for 2000 of 2000:", "    and 1984 more"})
}

// explanation is what a failed assertion says below its message and its condition.
func explanation(t *testing.T, condition string, figures []byte) string {
	t.Helper()
	plan, err := spec.Load(spec.Options{Paths: []string{writeFiles(t, map[string]string{"main.hcl": lines(asserting(condition))})}})
	if err != nil {
		t.Fatal(err)
	}
	_, below, _ := strings.Cut(strings.Join(plan.Cases[0].Check(figures), "\n"), condition+"\n  ")
	return below
}
