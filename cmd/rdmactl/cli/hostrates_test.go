package cli

import (
	"cmp"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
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

func TestABytesDirectionIsThatInWhichItTravelled(t *testing.T) {
	for traffic, shareBack := range map[string]float64{
		`pattern = "stream"`: 0, `pattern = "pingpong"`: 0.5, `pattern = "raw_send_lat"`: 0.5, `pattern = "raw_write_lat"`: 0.5, `pattern = "raw_read"`: 1,
		"pattern = \"rpc\"\nreply_size = 192": 0.75,
	} {
		w := newWorkspace(t, "host \"a\" {}\nhost \"b\" {}\nscenario \"s\" {\ntraffic \"t\" {\nfrom = host.a\nto = host.b\nsize = 64\nmessages = 100\n"+traffic+"\n}\n}")
		w.run(0, "apply -result r.json")
		c := w.open("r.json").Cases[0]
		a, b := c.Hosts["a"], c.Hosts["b"]
		for i, rate := range []*float64{a.InboundBPS, b.OutboundBPS, a.OutboundBPS, b.InboundBPS} {
			got, want := *cmp.Or(rate, new(0.0)) / *c.Traffic["t"].ThroughputBPS, []float64{shareBack, 1 - shareBack}[i/2]
			if math.Abs(got-want) > 0.01 {
				t.Errorf("%s: rate %d is %.2f of the traffic's, and should be %.2f", traffic, i, got, want)
			}
		}
	}
}

func TestAFlushDoesNotDiluteARateInSilence(t *testing.T) {
	w := newWorkspace(t, `
host "a" {}
host "b" {}
host "c" {}
scenario "s" {
  matrix { way = ["reconnect", "keep_going", "stop"] }
  duration   = "5ms"
  keep_going = matrix.way == "keep_going"
  traffic "t" {
    from = [host.a, host.c]
    to   = host.b
    size = "4KiB"
    rate = 10000
    qp { reconnect = matrix.way == "reconnect" }
  }
  fault "qp_error" {
    host = host.a
    at   = "1050us"
  }
}`)
	w.run(1, "apply -result r.json")
	for _, c := range w.open("r.json").Cases {
		elapsed := time.Duration(*c.Traffic["t"].ElapsedNS)
		warned := strings.Contains(strings.Join(c.Warnings, " "), "The rates include that wait")
		if waits := strings.Contains(c.Name, "stop"); warned != waits || (elapsed > 20*time.Millisecond) != waits {
			t.Errorf("%s took %v, and has the warnings %q", c.Name, elapsed, c.Warnings)
		}
		if !strings.Contains(c.Name, "reconnect") && c.Failure.Cause != msgr.CauseWorkRequestError {
			t.Errorf("%s failed with %s", c.Name, c.Failure.Cause)
		}
	}
}
