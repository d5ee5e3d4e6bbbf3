package pattern

// AllToAll has each rank send every other rank the chunk that bears that rank's
// number: first to the next rank, then to the one after, and so on.
const AllToAll Name = "all_to_all"

type allToAll struct{ collective }

func (allToAll) Traits() Traits      { return collectiveTraits(AllToAll, 1) }
func (allToAll) Reach(ranks int) int { return ranks - 1 }
func (allToAll) Steps(ranks int) int { return ranks - 1 }

func (a allToAll) Check(w *Workload, wiring Wiring) []Problem {
	if w.Depth != 1 {
		return []Problem{invalid("depth", "%s has one chunk outstanding. For more, raise connections.", AllToAll)}
	}
	return a.collective.Check(w, wiring)
}

func (allToAll) chunk(ranks, sender int, step uint64) int {
	return (sender + int(step%uint64(ranks-1)) + 1) % ranks
}

func (a allToAll) Open(s *Side) (Exchange, error) { return openChunks(s, a) }
