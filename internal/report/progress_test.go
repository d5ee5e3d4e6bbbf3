package report

import (
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/apply"
)

func TestProgressLine(t *testing.T) {
	p := apply.Progress{Case: "incast[size=4KiB,mode=event]", Run: 2, Runs: 8, ThroughputBPS: 9e9, Left: 65 * time.Second}
	for want, width := range map[string]func() int{
		"[2/8] incast[size=4KiB,mode=event]: 9Gbit/s, about 1m5s left\n":    nil,
		"\r\x1b[K[2/8] incast[size=4KiB~: 9Gbit/s, about 1m5s left\r\x1b[K": func() int { return 50 },
	} {
		var out strings.Builder
		line := ProgressLine{Out: &out, Width: width}
		line.Show(p)
		if line.Clear(); out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}
