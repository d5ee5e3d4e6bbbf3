// Package timeline has stretches of time, and the curve of what a flow delivered over one.
package timeline

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
)

// Span is a stretch of one host's time. It is empty if To is before From.
type Span struct {
	From, To time.Duration
}

// NoSpan is the span that adds nothing to a union.
func NoSpan() Span { return Span{From: msgr.Never, To: -msgr.Never} }

// Length is 0 for an empty span.
func (s Span) Length() time.Duration {
	if s.To < s.From {
		return 0
	}
	return s.To - s.From
}

// Union is the shortest span that covers both.
func (s Span) Union(other Span) Span { return Span{min(s.From, other.From), max(s.To, other.To)} }
