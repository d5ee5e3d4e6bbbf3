// Package latency records latencies on a host, and merges those of many hosts.
package latency

import (
	"math/bits"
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

// The leading bits of a latency that a histogram keeps: three digits, and two. There can be tens of
// thousands of flows, and a digit costs seven times the memory.
const trafficBits, flowBits = 11, 8

const longestLatency = time.Hour

// Recorder records latencies without allocating. It has HdrHistogram's buckets, but fills
// them itself: the library's checks cost a flow of small messages a twentieth of its rate.
type Recorder struct {
	counts []int64
	bits   int
	max    time.Duration
}

// NewRecorder makes a Recorder that keeps three significant digits.
func NewRecorder() Recorder { return newRecorder(trafficBits) }

func newRecorder(keptBits int) Recorder {
	r := Recorder{bits: keptBits}
	r.counts = make([]int64, r.bucket(longestLatency)+1)
	return r
}

func (r *Recorder) bucket(latency time.Duration) int {
	dropped := bits.Len64(uint64(latency) >> (r.bits & 63))
	return dropped<<((r.bits-1)&63) + int(latency>>(dropped&63))
}

// highestIn is the longest latency that a bucket holds.
func (r *Recorder) highestIn(bucket int) int64 {
	dropped := max(0, bucket>>(r.bits-1)-1)
	return int64(bucket-dropped<<(r.bits-1)+1)<<dropped - 1
}

// Record adds n equal latencies.
func (r *Recorder) Record(latency time.Duration, n int) {
	r.max = max(r.max, latency)
	r.counts[r.bucket(min(max(latency, 0), longestLatency))] += int64(n)
}

func (r *Recorder) total() (n int64) {
	for _, count := range r.used() {
		n += count
	}
	return n
}

// used leaves out the empty buckets at the end, whose pages then need no memory.
func (r *Recorder) used() []int64 { return r.counts[:r.bucket(min(r.max, longestLatency))+1] }

// Percentiles is nil if nothing was recorded.
func (r *Recorder) Percentiles() *Percentiles {
	total := r.total()
	if total == 0 {
		return nil
	}
	bucket, reached := -1, int64(0)
	next := func(percentile float64) int64 {
		for reached < int64(rank(percentile, int(total))) {
			bucket++
			reached += r.counts[bucket]
		}
		return min(r.highestIn(bucket), int64(r.max))
	}
	return &Percentiles{P50: next(50), P99: next(99), P999: next(99.9), Max: int64(r.max)}
}

// Histogram is a latency histogram on its way to the controller.
type Histogram struct {
	Encoded []byte // empty if nothing was recorded
	Max     time.Duration
	Few     []time.Duration `json:",omitempty"` // in place of both
}

func newPortable() *hdrhistogram.Histogram { return hdrhistogram.New(1, int64(longestLatency), 3) }

// Export encodes what was recorded.
func (r *Recorder) Export() (Histogram, error) {
	if r.total() == 0 {
		return Histogram{}, nil
	}
	portable := newPortable()
	for bucket, count := range r.used() {
		if err := portable.RecordValues(r.highestIn(bucket), count); err != nil {
			return Histogram{}, err
		}
	}
	encoded, err := portable.Encode(hdrhistogram.V2CompressedEncodingCookieBase)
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
	merged, decoded := NewRecorder(), newPortable()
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
		decoded.Merge(counts)
		merged.max = max(merged.max, part.Max)
	}
	for _, bar := range decoded.Distribution() {
		merged.counts[merged.bucket(min(time.Duration(bar.From), longestLatency))] += bar.Count
	}
	return merged.Percentiles(), nil
}
