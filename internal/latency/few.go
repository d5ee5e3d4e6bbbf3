package latency

import (
	"math/bits"
	"slices"
	"time"
)

// mostKept is the most latencies that take less memory one by one than in a histogram.
const mostKept = 2048

// Flow records one flow's latencies without allocating. It reports them to FlowDigits.
type Flow struct {
	kept      []time.Duration
	histogram *Recorder // nil while they are kept one by one
}

// NewFlow makes a Flow for at most so many latencies, or for any number if that is 0.
func NewFlow(most int64) Flow {
	if most > 0 && most <= mostKept {
		return Flow{kept: make([]time.Duration, 0, most)}
	}
	return Flow{histogram: new(NewRecorder(FlowDigits))}
}

// Record adds n equal latencies.
func (f *Flow) Record(latency time.Duration, n int) {
	if f.histogram != nil {
		f.histogram.Record(latency, n)
		return
	}
	for range n {
		f.kept = append(f.kept, max(latency, 0))
	}
}

// Percentiles is nil if nothing was recorded. It is the same however they were kept.
func (f *Flow) Percentiles() *Percentiles {
	if f.histogram != nil {
		return f.histogram.Percentiles()
	}
	if len(f.kept) == 0 {
		return nil
	}
	slices.Sort(f.kept)
	longest := int64(f.kept[len(f.kept)-1])
	at := func(percentile float64) int64 {
		const keptBits = 8 // of a value, in a histogram of FlowDigits
		value := int64(min(f.kept[rank(percentile, len(f.kept))-1], longestLatency))
		return min(value|(1<<max(0, bits.Len64(uint64(value))-keptBits)-1), longest)
	}
	return &Percentiles{P50: at(50), P99: at(99), P999: at(99.9), Max: longest}
}

// rank counts from 1, and rounds as the histogram does.
func rank(percentile float64, count int) int { return max(1, int(percentile/100*float64(count)+0.5)) }
