package explore

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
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

func TestOneChanceFailureDoesNotShrinkAwayTheWindow(t *testing.T) {
	lost := &result.Failure{Cause: msgr.CauseLostWakeup}
	for plainFailures, want := range []observe.Windows{observe.BeforeArm, observe.BeforeArm, 0} {
		left := plainFailures
		run := func(_ context.Context, d observe.Disturbance) (failure *result.Failure, err error) {
			if d.Windows&observe.BeforeArm != 0 {
				failure = lost
			} else if d.Windows == 0 && left > 0 {
				failure, left = lost, left-1
			}
			return failure, nil
		}
		found := observe.Disturbance{Windows: observe.BeforeArm | observe.LatePoll}
		if shrunk, _ := shrinkDisturbance(t.Context(), found, lost, run); shrunk.Windows != want {
			t.Errorf("where %d plain runs fail, it shrank to %s", plainFailures, disturbanceText(shrunk))
		}
	}
}
