package history

import (
	"math"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/history/shift"
	"github.com/rdmactl/rdmactl/runner/result"
)

// alphaForEach shares the chance of a false mark among some series. It has a floor,
// since the time that a test takes grows as it falls.
func alphaForEach(series int) float64 {
	const forAll, most, least = 0.02, 0.01, 0.0005
	return max(least, min(most, forAll/float64(series)))
}

// FewestRuns is how many a series needs before it can be tested.
func (h *History) FewestRuns() int { return shift.Fewest(h.Alpha) }

// RunName is a point's Run, for the middle of a sentence.
func RunName(run string) string {
	if strings.Trim(run, "0123456789") == "" {
		return "run " + run
	}
	return run
}

func (s *subject) series(alpha, tolerance float64) (all []Series) {
	changes := changesAlong(s.sightings)
	replays := s.replays()
	for _, m := range s.metrics {
		series := Series{Lab: s.lab, Case: s.name, Metric: m.Name(), Better: m.Better, Shifts: []Shift{}}
		for i := range s.sightings {
			seen := &s.sightings[i]
			p := Point{Run: seen.name, Started: seen.started, Commit: seen.Commit, Labels: seen.Labels, LeftOut: seen.leftOut, Changes: changes[i]}
			if value, measured := seen.values[series.Metric]; measured {
				p.Value = &value
			} else if p.LeftOut == "" {
				p.LeftOut = "it lacks this figure"
			}
			series.Points = append(series.Points, p)
		}
		series.findShifts(replays, alpha, tolerance)
		all = append(all, series)
	}
	return all
}

// replays reports whether the runs are simulated, and all have one seed or need none.
func (s *subject) replays() bool {
	return s.lab.Simulated && !slices.ContainsFunc(s.sightings, func(seen sighting) bool { return seen.leftOut == "" && seen.seed != s.usualSeed() })
}

// usualSeed is that of the first sighting that counts.
func (s *subject) usualSeed() uint64 {
	return s.sightings[max(0, slices.IndexFunc(s.sightings, func(seen sighting) bool { return seen.leftOut == "" }))].seed
}

// findShifts is told whether each run should repeat the one before, unless something changed.
func (s *Series) findShifts(replayed bool, alpha, tolerance float64) {
	var values []float64
	var places []int
	for i, p := range s.Points {
		if p.LeftOut == "" {
			values, places = append(values, *p.Value), append(places, i)
		}
	}
	var found []shift.Shift
	switch s.Counted = len(values); {
	case replayed && mostlyRepeats(values):
		s.Method, found = Exact, shift.Exact(values, tolerance)
	case len(values) < shift.Fewest(alpha):
		s.Method = TooFew
	default:
		s.Method, found = Tested, shift.Find(values, alpha, tolerance)
	}
	for _, f := range found {
		marked := Shift{At: places[f.At], Earliest: places[f.Earliest], Latest: places[f.Latest], Before: f.Before, After: f.After}
		if change := f.Change(); !math.IsInf(change, 0) {
			marked.Change = &change
		}
		if s.Better != "" {
			if marked.Verdict = result.Worse; (f.After > f.Before) == (s.Better == "higher") {
				marked.Verdict = result.Better
			}
		}
		s.Shifts = append(s.Shifts, marked)
	}
}

// mostlyRepeats lets the values overrule the settings, since a registered policy may draw lots of its own.
func mostlyRepeats(values []float64) bool {
	steps := len(slices.Compact(slices.Clone(values))) - 1
	return len(values) > 1 && 2*steps <= len(values)-1
}
