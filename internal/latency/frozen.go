package latency

import (
	"slices"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// Frozen is a copy of what had been recorded at some moment. Making one is far quicker than encoding it.
type Frozen struct {
	few    []time.Duration
	counts *hdrhistogram.Snapshot // nil if they were kept one by one
	max    time.Duration
}

// Freeze copies what has been recorded so far.
func (r *Recorder) Freeze() Frozen { return Frozen{counts: r.counts.Export(), max: r.max} }

// Freeze copies what has been recorded so far.
func (t *Traffic) Freeze() Frozen {
	if t.histogram != nil {
		return t.histogram.Freeze()
	}
	return Frozen{few: slices.Clone(t.kept)}
}

// Export encodes the copy.
func (f Frozen) Export() (Histogram, error) {
	if f.counts == nil {
		return Histogram{Few: f.few}, nil
	}
	return (&Recorder{counts: hdrhistogram.Import(f.counts), max: f.max}).Export()
}
