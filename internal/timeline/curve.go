package timeline

import "time"

// Curve is a flow's delivered bytes over time, from the end of the warm-up.
type Curve []Point

// Point is how many bytes had been delivered at a time.
type Point struct {
	At    time.Duration
	Bytes int64
}

// BytesAt interpolates the curve, which starts from nothing at time 0.
func (c Curve) BytesAt(at time.Duration) float64 {
	var before Point
	for _, p := range c {
		if p.At > at {
			share := float64(at-before.At) / float64(p.At-before.At)
			return float64(before.Bytes) + share*float64(p.Bytes-before.Bytes)
		}
		before = p
	}
	return float64(before.Bytes)
}
