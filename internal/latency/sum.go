package latency

import "time"

// Sum adds up waits, and keeps enough to tell how much they varied.
type Sum struct {
	Count   int64
	Total   time.Duration
	Squares float64
}

// Add counts one wait.
func (s *Sum) Add(wait time.Duration) {
	// The conversion rules out a fused multiply-add, which would differ between architectures.
	*s = s.Plus(Sum{1, wait, float64(float64(wait) * float64(wait))})
}

// Plus is the two together.
func (s Sum) Plus(other Sum) Sum {
	return Sum{s.Count + other.Count, s.Total + other.Total, s.Squares + other.Squares}
}

// Scatter is the sum of the squares of the waits' distances from their mean.
func (s Sum) Scatter() float64 {
	return max(0, s.Squares-float64(s.Total)*float64(s.Total)/float64(max(1, s.Count)))
}
