package latency

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

func TestARecorderAgreesWithHdrHistogram(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for digits, keptBits := range map[int]int{2: flowBits, 3: trafficBits} {
		for round := range 90 {
			ours, theirs := newRecorder(keptBits), hdrhistogram.New(1, int64(longestLatency), digits)
			for range 1 + round*round {
				latency, n := time.Duration(random.Int64N(2<<(round%45))), 1+random.IntN(3)
				ours.Record(latency, n)
				if err := theirs.RecordValues(int64(min(latency, longestLatency)), int64(n)); err != nil {
					t.Fatal(err)
				}
			}
			longest := int64(ours.max)
			at := func(percentile float64) int64 { return min(theirs.ValueAtPercentile(percentile), longest) }
			want := Percentiles{P50: at(50), P99: at(99), P999: at(99.9), Max: longest}
			if got := *ours.Percentiles(); got != want {
				t.Fatalf("%d digits, round %d: got %+v, want %+v", digits, round, got, want)
			}
			if keptBits != trafficBits {
				continue
			}
			sent, err := ours.Freeze().Export()
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Merge([]Histogram{sent}); err != nil || *got != want {
				t.Fatalf("round %d: the controller has %+v and %v, want %+v", round, got, err, want)
			}
		}
	}
}
