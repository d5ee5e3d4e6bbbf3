package explore

import (
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/plan"
)

func TestEveryDisturbanceCanBeReplayedAndRead(t *testing.T) {
	c := new(plan.Case)
	for _, c.StallAfter = range []time.Duration{time.Millisecond, 333 * time.Millisecond, time.Hour} {
		for seed := range uint64(100) {
			drawn := drawDisturbance(c, seed)
			if parsed, err := parseDisturbance(disturbanceText(drawn), c); err != nil || parsed != drawn {
				t.Fatalf("%+v came back as %+v, %v", drawn, parsed, err)
			}
			if words := describeDisturbance(drawn); strings.HasSuffix(words, "at every call") != (drawn.Odds == 1) {
				t.Fatalf("%+v is described as %q", drawn, words)
			}
		}
	}
}
