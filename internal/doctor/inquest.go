package doctor

import (
	"cmp"
	"slices"

	"github.com/rdmactl/rdmactl/internal/doctor/blame"
)

// bothWays stands for a probe as a whole, in place of the end that a transfer is from.
const bothWays = -1

// sighting is a probe, or one of its transfers, as it was examined for a symptom.
type sighting struct {
	*Probe
	from int // an end, or bothWays
	// class is the same for sightings that should measure alike.
	class    float64
	bad      bool
	severity float64
	// confirmed says that it was still bad when it ran alone.
	confirmed bool
	route     []blame.Crossing
}

// inquest puts one symptom down to parts of the fabric.
type inquest struct {
	symptom
	sightings []*sighting
	// persists runs a bad sighting again, in turn with a sound one if there is any.
	// It is nil for a symptom that no noise can cause.
	persists func(suspect, sound *sighting) bool
}

// hold reports the faults behind the bad sightings, and returns them.
func (d *doctor) hold(q *inquest) (verdicts []blame.Verdict) {
	for settled := false; !settled; {
		if !slices.ContainsFunc(q.sightings, func(s *sighting) bool { return s.bad }) {
			return nil
		}
		observations := make([]blame.Observation, len(q.sightings))
		for i, s := range q.sightings {
			observations[i] = blame.Observation{Route: d.routeOf(s), Bad: s.bad}
		}
		verdicts, settled = blame.Explain(observations), true
		for _, v := range verdicts {
			settled = d.confirm(q, v) && settled
		}
	}
	d.report(q, verdicts)
	return verdicts
}

func (d *doctor) routeOf(s *sighting) []blame.Crossing {
	if ways := s.course.ways[:]; s.route == nil {
		if s.from != bothWays {
			ways = ways[s.from:][:1]
		}
		s.route = d.cabling.route(s.course.ends, ways...)
	}
	return s.route
}

// touches reports whether a sighting may have crossed any of some parts.
func (d *doctor) touches(s *sighting, parts []blame.Part) bool {
	return len(parts) > 0 && slices.ContainsFunc(d.routeOf(s), func(c blame.Crossing) bool { return slices.Contains(parts, c.Part) })
}

// confirm clears the sightings behind a verdict that do not persist, and reports whether
// there were none. It starts with the mildest, so once a few persist, the rest would too.
func (d *doctor) confirm(q *inquest, v blame.Verdict) (stands bool) {
	const enough = 2
	var behind []*sighting
	for _, i := range v.Explains {
		behind = append(behind, q.sightings[i])
	}
	slices.SortStableFunc(behind, func(a, b *sighting) int { return cmp.Compare(a.severity, b.severity) })
	stands = true
	for confirmed := 0; q.persists != nil && confirmed < enough && len(behind) > 0; behind = behind[1:] {
		s := behind[0]
		if s.confirmed = s.confirmed || q.persists(s, d.soundLike(q, s, v.Suspects)); s.confirmed {
			confirmed++
		} else {
			s.bad, stands = false, false
		}
	}
	return stands
}

// soundLike is the best sighting of another's class, clear of the suspects if any is. It is nil if none is sound.
func (d *doctor) soundLike(q *inquest, like *sighting, suspects []blame.Part) *sighting {
	sound := slices.DeleteFunc(slices.Clone(q.sightings), func(s *sighting) bool { return s.bad || s.class != like.class || !d.canProbe(s.course) })
	if len(sound) == 0 {
		return nil
	}
	slices.SortStableFunc(sound, func(a, b *sighting) int { return cmp.Compare(a.severity, b.severity) })
	return sound[max(0, slices.IndexFunc(sound, func(s *sighting) bool { return !d.touches(s, suspects) }))]
}
