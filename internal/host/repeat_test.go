package host

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
)

// A link repeats its requests only under a poller that has a clock, so one simulated run here is given one.
func TestRepeatedRequestsAreAccountedLikeAnyOthers(t *testing.T) {
	small := pattern.Sizes{{Bytes: 8, Weight: 1}}
	for _, c := range []struct {
		pattern.Workload
		signalEvery int
	}{
		{pattern.Workload{Pattern: pattern.RawWrite, Depth: 16}, 0},
		{pattern.Workload{Pattern: pattern.RawWrite, Depth: 13, Messages: 1001}, 5},
		{pattern.Workload{Pattern: pattern.RawWrite, Depth: 40}, 0}, // deeper than the send queue
		{pattern.Workload{Pattern: pattern.RawRead, Depth: 1, Messages: 50}, 0},
		{pattern.Workload{Pattern: pattern.RawAtomic, Depth: 7, Bidirectional: true}, 3},
		{pattern.Workload{Pattern: pattern.RawSend, Depth: 8, Bidirectional: true, Messages: 300}, 0},
	} {
		t.Run(fmt.Sprint(c.Pattern, " ", c.Depth), func(t *testing.T) {
			c.Sizes = small
			settings := msgr.Settings{
				QP:      msgr.QPSettings{SendDepth: 16, RecvDepth: 64, SignalEvery: c.signalEvery},
				Polling: msgr.Polling{Mode: msgr.PollBusy, CQ: msgr.CQShared, Batch: 8},
			}
			const stop = 500 * time.Microsecond // too soon for the clock to trust the processor's
			report := func(repeats bool) traffic.Report {
				fabric, sender := startEndless(t, c.Workload, &settings)
				run := sender.run.traffic[0]
				run.Start(traffic.Times{Measured: 20 * time.Microsecond, End: stop - 100*time.Microsecond})
				if repeats {
					run.Clock = new(fastclock.New(fabric.Now))
				}
				for fabric.Step(stop) {
					continue
				}
				r, err := run.Report(stop)
				if err != nil {
					t.Fatal(err)
				}
				return r
			}
			got, want := report(true), report(false)
			if want.Ends[0].Sent < 50 {
				t.Fatalf("the traffic did not run: %+v", want)
			}
			if !reflect.DeepEqual(got, want) {
				t.Errorf("with repeats: %+v\nwithout: %+v", got, want)
			}
		})
	}
}
