package latency

import (
	"math/bits"
	"slices"
	"time"
)

// mostKept is the most latencies that take less memory one by one than in a histogram.
const mostKept = 2048

// keeper records latencies without allocating: one by one if they are few, or else in a histogram.
type keeper struct {
	kept      []time.Duration
	histogram Recorder // empty while they are kept one by one
}

// newKeeper makes one for at most so many latencies, or for any number if that is 0.
func newKeeper(most int64, keptBits int) keeper {
	if most > 0 && most <= mostKept {
		return keeper{kept: make([]time.Duration, 0, most)}
	}
	return keeper{histogram: newRecorder(keptBits)}
}

// Record adds n equal latencies.
func (k *keeper) Record(latency time.Duration, n int) {
	if k.histogram.counts != nil {
		k.histogram.Record(latency, n)
		return
	}
	for range n {
		k.kept = append(k.kept, max(latency, 0))
	}
}

// Traffic records the latencies of a host's flows together, to three digits.
type Traffic struct{ keeper }

// NewTraffic makes one for flows that each have at most so many latencies, or any number if that is 0.
func NewTraffic(each int64, flows int) Traffic {
	return Traffic{newKeeper(min(each, mostKept+1)*int64(flows), trafficBits)}
}

// Export gives what was recorded.
func (t *Traffic) Export() (Histogram, error) {
	if t.histogram.counts != nil {
		return t.histogram.Export()
	}
	return Histogram{Few: t.kept}, nil
}

// Flow records one flow's latencies, to two digits.
type Flow struct{ keeper }

// NewFlow makes a Flow for at most so many latencies, or for any number if that is 0.
func NewFlow(most int64) Flow { return Flow{newKeeper(most, flowBits)} }

// Percentiles is nil if nothing was recorded. It is the same however they were kept.
func (f *Flow) Percentiles() *Percentiles {
	if f.histogram.counts != nil {
		return f.histogram.Percentiles()
	}
	return percentilesOf(f.kept, flowBits)
}

// percentilesOf sorts the latencies, and rounds as a histogram would.
func percentilesOf(kept []time.Duration, keptBits int) *Percentiles {
	if len(kept) == 0 {
		return nil
	}
	slices.Sort(kept)
	longest := int64(kept[len(kept)-1])
	at := func(percentile float64) int64 {
		value := int64(min(kept[rank(percentile, len(kept))-1], longestLatency))
		return min(value|(1<<max(0, bits.Len64(uint64(value))-keptBits)-1), longest)
	}
	return &Percentiles{P50: at(50), P99: at(99), P999: at(99.9), Max: longest}
}

// rank counts from 1, and rounds as HdrHistogram does.
func rank(percentile float64, count int) int { return max(1, int(percentile/100*float64(count)+0.5)) }
