package fault

import "slices"

// linkTally has the impairment in force in one place, and counts the packets that meet its faults.
type linkTally struct {
	place   Place
	imposed Impairment
	faults  []*state // those in force
	from    []uint64 // for each of them, the count when the faults in force last changed
	failed  bool     // a count could not be read, so none is given
}

// placesOf is where a fault acts, on a host with so many rails.
func placesOf(f *Fault, rails int) (places []Place) {
	if OnFabric(f) {
		return []Place{{Link: f.Link, Switch: f.Switch}}
	}
	for rail := range rails {
		if OnRail(f, rail) {
			places = append(places, Place{Rail: rail})
		}
	}
	return places
}

// newTallies has one for each place that has a fault.
func newTallies(faults []state) (tallies []linkTally) {
	seen := map[Place]bool{}
	for i := range faults {
		for _, place := range faults[i].places {
			if !seen[place] {
				seen[place], tallies = true, append(tallies, linkTally{place: place})
			}
		}
	}
	return tallies
}

func (f *state) impairs(place Place) bool {
	return slices.Contains(f.places, place) && effectsOf(&f.Fault).Link != Impairment{}
}

func (f *state) hasImpaired(place Place) bool { return f.record.Fired > 0 && f.impairs(place) }

// changeLink puts a place's faults into effect. Whenever they change, it credits each
// that was in force with the packets that met an effect of its own sort.
func (b *Board) changeLink(t *linkTally) {
	var inForce []*state
	var effects Effects
	for i := range b.faults {
		if f := &b.faults[i]; f.active && f.hasImpaired(t.place) {
			inForce = append(inForce, f)
			Of(f.Kind).Impose(&f.Fault, &effects)
		}
	}
	before, after := t.imposed, effects.Link
	if before == after && slices.Equal(inForce, t.faults) {
		return
	}
	for i, f := range t.faults {
		packets := b.impaired(t, f) - t.from[i]
		if f.record.Packets != nil {
			packets += *f.record.Packets
		}
		if f.record.Packets = &packets; t.failed {
			f.record.Packets = nil
		}
	}
	t.faults, t.imposed, t.from = inForce, after, t.from[:0]
	for _, f := range inForce {
		t.from = append(t.from, b.impaired(t, f))
	}
	if before != after {
		b.impair(t.place, after)
	}
}

func (b *Board) impair(place Place, link Impairment) {
	if err := b.machine.Impair(place, link); err != nil {
		for i := range b.faults {
			if f := &b.faults[i]; f.hasImpaired(place) {
				f.fail(err)
			}
		}
	}
}

func (b *Board) impaired(t *linkTally, f *state) uint64 {
	count, err := b.machine.Impaired(t.place, effectsOf(&f.Fault).Link)
	t.failed = t.failed || err != nil
	return count
}
