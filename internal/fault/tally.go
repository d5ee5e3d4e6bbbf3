package fault

import "slices"

// linkTally counts the packets that meet the faults on a link.
type linkTally struct {
	faults []*state // those that have been in force since the count was from
	from   uint64
	failed bool // a count could not be read, so none is given
}

// changeLink puts an impairment into effect. Whenever the faults on the link change,
// it credits those that were in force with the packets that were dropped or delayed.
func (b *Board) changeLink(before, after Impairment) {
	var inForce []*state
	for i := range b.faults {
		if f := &b.faults[i]; f.active && f.hasCaused(func(e *Effects) bool { return e.Link != Impairment{} }) {
			inForce = append(inForce, f)
		}
	}
	t := &b.tally
	if before == after && slices.Equal(inForce, t.faults) {
		return
	}
	if len(t.faults) > 0 {
		to := b.impaired(before)
		for _, f := range t.faults {
			packets := to - t.from
			if f.record.Packets != nil {
				packets += *f.record.Packets
			}
			if f.record.Packets = &packets; t.failed {
				f.record.Packets = nil
			}
		}
	}
	if t.faults = inForce; len(inForce) > 0 {
		t.from = b.impaired(after)
	}
	if before != after {
		b.impair(after)
	}
}

func (b *Board) impaired(link Impairment) uint64 {
	count, err := b.machine.Impaired(link)
	b.tally.failed = b.tally.failed || err != nil
	return count
}
