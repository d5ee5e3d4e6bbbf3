package latency

import "slices"

// Frozen is a copy of what had been recorded at some moment. Making one is far quicker than encoding it.
type Frozen struct{ copied Traffic }

// Freeze copies what has been recorded so far.
func (r *Recorder) Freeze() Frozen {
	copied := *r
	copied.counts = slices.Clone(r.used())
	return Frozen{Traffic{keeper{histogram: copied}}}
}

// Freeze copies what has been recorded so far.
func (t *Traffic) Freeze() Frozen {
	if t.histogram.counts != nil {
		return t.histogram.Freeze()
	}
	return Frozen{Traffic{keeper{kept: slices.Clone(t.kept)}}}
}

// Export encodes the copy.
func (f Frozen) Export() (Histogram, error) { return f.copied.Export() }
