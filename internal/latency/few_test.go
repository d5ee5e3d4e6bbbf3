package latency

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestFewLatenciesGiveWhatAHistogramWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for count := int64(1); count <= mostKept; count++ {
		few, many := NewFlow(count), NewFlow(0)
		fewOfTraffic, manyOfTraffic := NewTraffic(count, 1), NewTraffic(0, 1)
		for range count {
			latency := time.Duration(random.Int64N(2 << (count % 44)))
			few.Record(latency, 1)
			many.Record(latency, 1)
			fewOfTraffic.Record(latency, 1)
			manyOfTraffic.Record(latency, 1)
		}
		kept, _ := fewOfTraffic.Export()
		if got, err := Merge([]Histogram{kept}); err != nil || *got != *manyOfTraffic.histogram.Percentiles() {
			t.Fatalf("of %d latencies: merging gave %+v and %v", count, got, err)
		}
		if got, want := *few.Percentiles(), *many.Percentiles(); got != want {
			t.Fatalf("of %d latencies: got %+v, want %+v", count, got, want)
		}
	}
}
