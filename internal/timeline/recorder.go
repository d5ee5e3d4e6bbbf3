package timeline

import "time"

// Recorder keeps a Curve in fixed memory: when it is full, every other point
// goes and the rest come half as often.
type Recorder struct {
	points   [32]Point
	count    int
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
	if kept.Bytes > 0 && (r.count == 0 || kept.At >= r.points[r.count-1].At+r.interval) {
		if r.count == len(r.points) {
			r.count /= 2
			for i := range r.count {
				r.points[i] = r.points[2*i+1]
			}
			r.interval = (kept.At - r.points[0].At) / time.Duration(r.count)
		}
		r.points[r.count] = kept
		r.count++
	}
}

// Curve is nil if nothing was delivered.
func (r *Recorder) Curve() Curve {
	if r.latest.Bytes == 0 {
		return nil
	}
	return append(append(make(Curve, 0, r.count+1), r.points[:r.count]...), r.latest)
}
