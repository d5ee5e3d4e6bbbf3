package cli

import (
	"math"
	"testing"
)

// The flows of an all_to_all take turns, so each sees the warm-up end at a time of its own.
func TestEqualHostsShareTheirTrafficsRateBehindAWarmUp(t *testing.T) {
	w := newWorkspace(t, `
host "node" { count = 4 }
scenario "s" {
  matrix {
    warmup     = ["0s", "1us", "333us"]
    operations = [1, 3]
    pattern    = ["all_to_all", "all_reduce"]
  }
  warmup = matrix.warmup
  traffic "t" {
    from     = host.node
    to       = host.node
    pattern  = matrix.pattern
    size     = "1MiB"
    messages = matrix.operations
  }
}`)
	w.run(0, "apply -result r.json")
	for _, c := range w.open("r.json").Cases {
		share := *c.Traffic["t"].ThroughputBPS / 4
		h := c.Hosts["node[0]"]
		if out, in := *h.OutboundBPS, *h.InboundBPS; math.Abs(out/share-1) > 0.05 || math.Abs(in/share-1) > 0.05 {
			t.Errorf("%s: a host sent %.3g bit/s and took %.3g, and its share of the traffic is %.3g", c.Name, out, in, share)
		}
	}
}
