package agent

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
)

// curveRecorder keeps a Curve in fixed memory: when it is full, every other point
// goes and the rest come half as often.
type curveRecorder struct {
	points   [32]control.Point
	count    int
	interval time.Duration
	latest   control.Point
}

// add keeps a point only once the next has a later time, so that it holds all that
// was delivered at its instant.
func (r *curveRecorder) add(p control.Point) {
	if p.At != r.latest.At {
		r.keep(r.latest)
	}
	r.latest = p
}

func (r *curveRecorder) keep(kept control.Point) {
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

func (r *curveRecorder) curve() control.Curve {
	if r.latest.Bytes == 0 {
		return nil
	}
	return append(append(make(control.Curve, 0, r.count+1), r.points[:r.count]...), r.latest)
}
