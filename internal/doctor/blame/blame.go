// Package blame finds the few parts of a fabric that best explain which probes went wrong.
// It knows only what each probe may have crossed, and whether it was bad.
//
// A faulty part spoils some share of what crosses it. Each part is scored by how much
// likelier the observations are if it is faulty than if nothing is: the logarithm of that
// ratio. Parts that the probes cannot tell apart score alike, and are named together.
package blame

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Part is a NIC, a cable or a switch, by the caller's own numbers.
type Part int

// Crossing is a part, and the chance that a probe crossed it. That is 1 where the path is known.
type Crossing struct {
	Part   Part
	Chance float64
}

// Observation is one probe.
type Observation struct {
	Route []Crossing // no part twice
	Bad   bool
}

// Verdict is one fault.
type Verdict struct {
	// Suspects are the parts of which one is faulty, in order. There are none for
	// a bad observation that has no part in common with another.
	Suspects []Part
	Explains []int // indexes of bad observations, each in one verdict
	// Crossed counts the observations that may have crossed the likeliest suspect, and Spoilt
	// the bad ones among them, even those that another verdict explains.
	Crossed, Spoilt int
}

const (
	// stray and certain are the chances that a probe is bad with no fault, and with the worst one.
	stray, certain = 0.001, 0.98
	// partTimeCost counts against a part that would spoil only some of what crosses it.
	partTimeCost = 2
	// margin is how far a suspect may score below the best: it is a twentieth as likely.
	margin = 3
)

// shares are how much of what crosses it a faulty part may spoil.
var shares = []float64{1, 0.8, 0.6, 0.4, 0.2, 0.1, 0.03}

// Explain accounts for every bad observation.
func Explain(observations []Observation) []Verdict {
	visits := visitsOf(observations)
	// Taking the best part first would put three bad NICs down to their switch. So parts that
	// spoil all or most of what crosses them get a turn at going first, and the best whole wins.
	var best *inquiry
	for _, first := range []func(candidate) bool{anyPart, spoils(0.6), spoils(1), neverSound} {
		q := &inquiry{observations: observations, visits: visits, settled: make([]bool, len(observations))}
		for found := true; found; {
			found = q.accuse(first) || q.accuse(anyPart)
		}
		if best == nil || q.score > best.score {
			best = q
		}
	}
	for i, o := range observations {
		if o.Bad && !best.settled[i] {
			best.verdicts = append(best.verdicts, Verdict{Explains: []int{i}, Crossed: 1, Spoilt: 1})
		}
	}
	return best.verdicts
}

// visit is an observation that may have crossed a part.
type visit struct {
	observation int
	chance      float64
}

// visitsOf has only the parts that a bad observation may have crossed.
func visitsOf(observations []Observation) map[Part][]visit {
	visits := map[Part][]visit{}
	for _, o := range observations {
		for i := 0; o.Bad && i < len(o.Route); i++ {
			visits[o.Route[i].Part] = nil
		}
	}
	for i, o := range observations {
		for _, c := range o.Route {
			if earlier, wanted := visits[c.Part]; wanted {
				visits[c.Part] = append(earlier, visit{i, c.Chance})
			}
		}
	}
	return visits
}

// inquiry is one way to explain the observations, a fault at a time.
type inquiry struct {
	observations []Observation
	visits       map[Part][]visit
	settled      []bool // by observation: an earlier fault accounts for it
	verdicts     []Verdict
	score        float64
}

// candidate is the case against one part.
type candidate struct {
	part         Part
	score, share float64
	bad          []int
	sound        int // how many observations were not bad
}

func anyPart(candidate) bool { return true }

func spoils(share float64) func(candidate) bool {
	return func(c candidate) bool { return c.share >= share }
}

// neverSound is stricter than spoils(1). That lets by a few sound observations, and many where paths are guessed.
func neverSound(c candidate) bool { return c.sound == 0 }

// accuse adds the best verdict on an eligible part, if there is a convincing one.
func (q *inquiry) accuse(eligible func(candidate) bool) bool {
	var all []candidate
	for _, part := range slices.Sorted(maps.Keys(q.visits)) {
		if c := q.weigh(part); len(c.bad) > 1 {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	at := slices.IndexFunc(all, eligible)
	// Among many parts, one always fits a little by chance.
	cost := math.Log(float64(len(q.visits))) + margin
	if at < 0 || all[at].score < cost {
		return false
	}
	best := all[at]
	v := Verdict{Explains: best.bad, Crossed: len(q.visits[best.part])}
	for _, rival := range all {
		if math.Abs(rival.score-best.score) <= margin && includes(rival.bad, best.bad) {
			v.Suspects = append(v.Suspects, rival.part)
		}
	}
	slices.Sort(v.Suspects)
	for _, visit := range q.visits[best.part] {
		if q.observations[visit.observation].Bad {
			v.Spoilt++
		}
		if visit.chance == 1 || q.observations[visit.observation].Bad {
			q.settled[visit.observation] = true
		}
	}
	q.verdicts, q.score = append(q.verdicts, v), q.score+best.score-cost
	return true
}

// includes takes sorted lists.
func includes(all, some []int) bool {
	return !slices.ContainsFunc(some, func(i int) bool {
		_, found := slices.BinarySearch(all, i)
		return !found
	})
}

func (q *inquiry) weigh(part Part) candidate {
	type tally struct{ chance, bad, good float64 }
	var tallies []tally // a part is crossed with only a few different chances
	c := candidate{part: part, score: math.Inf(-1)}
	for _, v := range q.visits[part] {
		if q.settled[v.observation] {
			continue
		}
		at := slices.IndexFunc(tallies, func(t tally) bool { return t.chance == v.chance })
		if at < 0 {
			at, tallies = len(tallies), append(tallies, tally{chance: v.chance})
		}
		if q.observations[v.observation].Bad {
			tallies[at].bad++
			c.bad = append(c.bad, v.observation)
		} else {
			tallies[at].good++
			c.sound++
		}
	}
	for _, share := range shares {
		var score float64
		if share < 1 {
			score = -partTimeCost
		}
		for _, t := range tallies {
			spoilt := stray + (certain-stray)*share*t.chance
			score += t.bad*math.Log(spoilt/stray) + t.good*math.Log((1-spoilt)/(1-stray))
		}
		if score > c.score {
			c.score, c.share = score, share
		}
	}
	return c
}
