// Package latency records latencies on a host, and merges those of many hosts.
package latency

import (
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Percentiles is the percentiles of a histogram, in nanoseconds. Max is exact.
type Percentiles struct {
	P50  int64
	P99  int64
	P999 int64
	Max  int64
}

// The significant digits of a histogram. There can be tens of thousands of
// flows, and a digit costs seven times the memory.
const (
	TrafficDigits = 3
	FlowDigits    = 2
)

const longestLatency = time.Hour

// Recorder records latencies without allocating.
type Recorder struct {
	counts *hdrhistogram.Histogram
	max    time.Duration
}

// NewRecorder makes a Recorder that keeps so many significant digits.
func NewRecorder(digits int) Recorder {
	return Recorder{counts: hdrhistogram.New(1, int64(longestLatency), digits)}
}

// Record adds n equal latencies.
func (r *Recorder) Record(latency time.Duration, n int) {
	r.max = max(r.max, latency)
	_ = r.counts.RecordValues(int64(min(max(latency, 0), longestLatency)), int64(n)) // fails only out of range
}

// Percentiles is nil if nothing was recorded.
func (r *Recorder) Percentiles() *Percentiles {
	if r.counts.TotalCount() == 0 {
		return nil
	}
	at := func(percentile float64) int64 { return min(r.counts.ValueAtPercentile(percentile), int64(r.max)) }
	return &Percentiles{P50: at(50), P99: at(99), P999: at(99.9), Max: int64(r.max)}
}

// Histogram is a latency histogram on its way to the controller.
type Histogram struct {
	Encoded []byte // empty if nothing was recorded
	Max     time.Duration
	Few     []time.Duration `json:",omitempty"` // in place of both
}

// Export encodes what was recorded.
func (r *Recorder) Export() (Histogram, error) {
	if r.counts.TotalCount() == 0 {
		return Histogram{}, nil
	}
	encoded, err := r.counts.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
	return Histogram{Encoded: encoded, Max: r.max}, err
}

// Merge is the percentiles of all the histograms together, or nil if they
// are empty.
func Merge(parts []Histogram) (*Percentiles, error) {
	// A few are sorted sooner than a histogram is made.
	if len(parts) <= 2 && !slices.ContainsFunc(parts, func(h Histogram) bool { return len(h.Encoded) > 0 }) {
		var all []time.Duration
		for _, part := range parts {
			all = append(all, part.Few...)
		}
		return percentilesOf(all, trafficBits), nil
	}
	merged := NewRecorder(TrafficDigits)
	for _, part := range parts {
		for _, latency := range part.Few {
			merged.Record(latency, 1)
		}
		if len(part.Encoded) == 0 {
			continue
		}
		counts, err := hdrhistogram.Decode(part.Encoded)
		if err != nil {
			return nil, err
		}
		merged.counts.Merge(counts)
		merged.max = max(merged.max, part.Max)
	}
	return merged.Percentiles(), nil
}
