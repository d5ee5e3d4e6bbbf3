package report

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestSlowest(t *testing.T) {
	flow := func(ends string, bps float64) result.Flow {
		f := result.Flow{From: ends[:1], To: ends[1:]}
		if bps > 0 {
			f.ThroughputBPS = &bps
		}
		return f
	}
	for want, traffics := range map[string]map[string][]result.Flow{
		"": {
			"t": {flow("ab", 5)}, "idle": {flow("ab", 0), flow("ba", 0)}, "equal": {flow("ab", 5), flow("ba", 5)},
			"alike": {flow("ab", 75.11e9), flow("bc", 75.12e9), flow("ca", 75.13e9)},
		},
		"Slowest flow in t, u: b → a, at 0bit/s. The median is 2bit/s.":              {"t": {flow("ab", 4)}, "u": {flow("ba", 0)}},
		"Slowest host in t: c (rack=r\\n2), at 2bit/s a flow. The median is 5bit/s.": {"t": {flow("ab", 8), flow("bc", 2), flow("ca", 2)}},
		"Slowest host in t: c (rack=r\\n2), at 2bit/s a flow. The median is 6bit/s.\n" +
			"Slowest flow in t: b → c, at 2bit/s, tied with c → a. The median is 5bit/s.": {"t": {flow("ab", 8), flow("ba", 8), flow("bc", 2), flow("ca", 2)}},
	} {
		var c result.Case
		c.Traffic = map[string]*result.Traffic{"lost": nil}
		c.Hosts = map[string]*result.Host{"c": {Labels: map[string]string{"rack": "r\n2"}}}
		for name, flows := range traffics {
			c.Traffic[name] = &result.Traffic{Flows: flows}
		}
		if got := strings.Join(slowest(&c), "\n"); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}

func TestOnlyTrafficsOfOneLoadAreRankedTogether(t *testing.T) {
	var c result.Case
	c.Traffic, c.Settings = map[string]*result.Traffic{}, &result.Settings{Traffic: map[string]*result.TrafficSettings{
		"a": {}, "b": {}, "paced": {Rate: 10}, "small": {Size: map[int]float64{64: 1}}, "rpc": {Pattern: "rpc"},
	}}
	for name, bps := range map[string]float64{"a": 8, "b": 6, "paced": 1, "small": 2, "rpc": 3} {
		c.Traffic[name] = &result.Traffic{Flows: []result.Flow{{From: "x", To: "y"}}}
		c.Traffic[name].Flows[0].ThroughputBPS = &bps
	}
	if got, want := strings.Join(slowest(&c), "\n"), "Slowest flow in a, b: x → y, at 6bit/s. The median is 7bit/s."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
