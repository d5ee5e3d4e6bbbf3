package evidence

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/runner/result"
)

// History keeps a run's samples in bounded memory: when it is full, every other
// one goes and the rest come half as often. The latest is always kept.
type History struct {
	moments  []moment
	interval time.Duration
}

type moment struct {
	at     time.Duration
	bytes  []int64      // by the case's traffic
	verbs  []int64      // the same, by program
	levels [][][2]level // by traffic, by connection, at its From and To ends
}

type level struct{ credits, sendsInFlight, receivesPosted int32 }

// Add keeps the samples that were taken at a time from the start.
func (h *History) Add(at time.Duration, r *Run, s Samples) {
	m, ends := moment{at: at}, 0
	for i := range r.Programs {
		m.verbs = append(m.verbs, s.Program(&r.Programs[i]).Verbs.Bytes)
	}
	for _, connections := range r.Connections {
		var bytes int64
		levels := make([][2]level, len(connections))
		for i, f := range connections {
			for side, ref := range []layout.EndRef{f.From, f.To} {
				e := s.End(ref)
				bytes += e.Bytes
				levels[i][side] = level{int32(e.Credits), int32(e.SendsInFlight), int32(e.ReceivesPosted)}
			}
		}
		m.bytes, m.levels, ends = append(m.bytes, bytes), append(m.levels, levels), ends+2*len(connections)
	}

	const mostLevels = 1 << 20
	n := len(h.moments)
	if n >= 2 && h.moments[n-1].at-h.moments[n-2].at < h.interval {
		h.moments = h.moments[:n-1]
	} else if n >= min(max(mostLevels/max(ends, 1), 16), 256) {
		for i := range n / 2 {
			h.moments[i] = h.moments[2*i]
		}
		h.moments, h.interval = h.moments[:n/2], at/time.Duration(n/2)
	}
	h.moments = append(h.moments, m)
}

// Timeline is what one of the case's traffics had delivered over time.
func (h *History) Timeline(traffic int) []result.Point {
	return h.points(func(m *moment) int64 { return m.bytes[traffic] })
}

// ProgramTimeline is what an observed program had sent and received over time.
func (h *History) ProgramTimeline(program int) []result.Point {
	return h.points(func(m *moment) int64 { return m.verbs[program] })
}

func (h *History) points(bytes func(*moment) int64) []result.Point {
	points := make([]result.Point, len(h.moments))
	for i := range h.moments {
		points[i] = result.Point{AtNS: int64(h.moments[i].at), Bytes: bytes(&h.moments[i])}
	}
	return points
}

// Gauges are the levels at one end of a connection over time.
func (h *History) Gauges(traffic int, connection uint32, fromEnd bool) []result.Gauges {
	side := 1
	if fromEnd {
		side = 0
	}
	gauges := make([]result.Gauges, len(h.moments))
	for i, m := range h.moments {
		l := m.levels[traffic][connection][side]
		gauges[i] = result.Gauges{AtNS: int64(m.at), Credits: int(l.credits), SendsInFlight: int(l.sendsInFlight), ReceivesPosted: int(l.receivesPosted)}
	}
	return gauges
}
