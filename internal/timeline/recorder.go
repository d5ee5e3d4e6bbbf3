package timeline

import "time"

const mostPoints = 32

// Recorder keeps a Curve in fixed memory: when it is full, every other point
// goes and the rest come half as often.
type Recorder struct {
	points   []Point // made at the second instant, which many flows of a large case never see
	interval time.Duration
	latest   Point
}

// Add keeps a point only once the next has a later time, so that it holds all that
// was delivered at its instant.
func (r *Recorder) Add(p Point) {
	if p.At != r.latest.At {
		r.keep(r.latest)
	}
	r.latest = p
}

func (r *Recorder) keep(kept Point) {
	n := len(r.points)
	switch {
	case kept.Bytes == 0, n > 0 && kept.At < r.points[n-1].At+r.interval:
		return
	case n == 0:
		r.points = make([]Point, 0, mostPoints)
	case n == mostPoints:
		for i := range n / 2 {
			r.points[i] = r.points[2*i+1]
		}
		r.points, r.interval = r.points[:n/2], (kept.At-r.points[0].At)/(mostPoints/2)
	}
	r.points = append(r.points, kept)
}

// Curve is nil if nothing was delivered.
func (r *Recorder) Curve() Curve {
	if r.latest.Bytes == 0 {
		return nil
	}
	return append(append(make(Curve, 0, len(r.points)+1), r.points...), r.latest)
}
