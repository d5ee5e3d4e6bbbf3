package doctor

import (
	"math/big"
	"math/rand/v2"
	"slices"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

const (
	// Up to mostForAllPairs hosts, each meets every other. Beyond, each meets sampledPeers.
	mostForAllPairs, sampledPeers = 64, 8
	// crossings is how many probes should cross each direction of a cable: for certain where
	// paths are known, and otherwise on average, which misses fewer than one in a hundred.
	knownCrossings, likelyCrossings = 3, 5
	// flowLabels is how many give different UDP source ports on RoCE v2.
	flowLabels = 1<<14 - 1
)

// pair is two hosts or two NICs, by their indexes.
type pair [2]int

// course is what a probe runs over: two NICs, and the way from each to the other under a flow label.
type course struct {
	ends  pair
	label uint32
	ways  [2]way
}

// tracer gives courses their ways.
type tracer func([]course) error

// scheduler chooses what to probe, and when. It sends nothing.
type scheduler struct {
	*cabling
	nics   []plan.NIC
	fit    []bool // by NIC
	random *rand.Rand
	// trace is nil unless the lab can tell which path a flow takes.
	trace     tracer
	lastLabel uint32
}

// rounds pairs every host with every other, and none twice in a round. That takes
// n-1 rounds, or n if n is odd: one seat stays put while the others go round.
// It gives no more than the most that is asked for.
func rounds(hosts []int, most int) (all [][]pair) {
	const nobody = -1
	if len(hosts) < 2 {
		return nil
	}
	seats := slices.Clone(hosts)
	if len(seats)%2 == 1 {
		seats = append(seats, nobody)
	}
	last := len(seats) - 1
	for range min(last, most) {
		var round []pair
		for i := range len(seats) / 2 {
			if a, b := seats[i], seats[last-i]; a != nobody && b != nobody {
				round = append(round, pair{min(a, b), max(a, b)})
			}
		}
		all = append(all, round)
		seats = slices.Concat(seats[:1], seats[last:], seats[1:last])
	}
	return all
}

// schedule has the rounds, each of courses that cannot disturb each other.
func (s *scheduler) schedule() ([][]course, error) {
	courses := s.meetings()
	if err := s.findWays(courses); err != nil {
		return nil, err
	}
	more, err := s.cover(courses)
	return s.pack(append(courses, more...)), err
}

// meetings pairs the NICs rail by rail, since each rail may have a fabric of its own.
func (s *scheduler) meetings() (courses []course) {
	var byRail [][]int
	for i, nic := range s.nics {
		if nic.Rail == len(byRail) {
			byRail = append(byRail, nil)
		}
		if s.fit[i] {
			byRail[nic.Rail] = append(byRail[nic.Rail], i)
		}
	}
	met := make([]bool, len(s.nics))
	meet := func(ends pair) {
		if s.canMeet(ends) {
			courses, met[ends[0]], met[ends[1]] = append(courses, s.newCourse(ends)), true, true
		}
	}
	for _, nics := range byRail {
		most := len(nics)
		if most > mostForAllPairs {
			most = sampledPeers
			s.random.Shuffle(len(nics), func(i, j int) { nics[i], nics[j] = nics[j], nics[i] })
		}
		for _, ends := range slices.Concat(rounds(nics, most)...) {
			meet(ends)
		}
	}
	// A NIC with no peer on its rail takes those that it can reach.
	for lonely := range s.nics {
		if met[lonely] {
			continue
		}
		for peer, most := 0, len(courses)+sampledPeers; peer < len(s.nics) && len(courses) < most; peer++ {
			meet(pair{min(lonely, peer), max(lonely, peer)})
		}
	}
	return courses
}

func (s *scheduler) canMeet(ends pair) bool {
	a, b := ends[0], ends[1]
	return s.fit[a] && s.fit[b] && s.nics[a].Host != s.nics[b].Host && s.reaches(a, b)
}

func (s *scheduler) newCourse(ends pair) course {
	s.lastLabel = s.lastLabel%flowLabels + 1
	return course{ends: ends, label: s.lastLabel}
}

func (s *scheduler) findWays(courses []course) error {
	if s.trace != nil {
		return s.trace(courses)
	}
	for i := range courses {
		c := &courses[i]
		c.ways = [2]way{s.guessWay(c.ends[0], c.ends[1]), s.guessWay(c.ends[1], c.ends[0])}
	}
	return nil
}

// coverage is how often each port is crossed, on average.
type coverage []float64

func (crossed coverage) add(c *course) {
	for _, h := range slices.Concat(c.ways[0].hops, c.ways[1].hops) {
		crossed[h.port] += h.chance
	}
}

// cover adds courses until every port that any path uses is crossed often enough.
func (s *scheduler) cover(courses []course) (more []course, err error) {
	// A port is given up once so many crossings were to be expected, or its draws were useless.
	const patience, uselessDraw = 40, 0.5
	wanted := float64(likelyCrossings)
	if s.trace != nil {
		wanted = knownCrossings
	}
	crossed, spent := make(coverage, s.Ports()), make([]float64, s.Ports())
	for i := range courses {
		crossed.add(&courses[i])
	}
	for open := true; open; {
		open = false
		var drawn []course
		for port := range s.Ports() {
			if crossed[port] >= wanted || spent[port] >= patience {
				continue
			}
			open = true
			if ends, chance := s.drawAcross(port); chance > 0 {
				drawn, spent[port] = append(drawn, s.newCourse(ends)), spent[port]+chance
			} else {
				spent[port] += uselessDraw
			}
		}
		if err := s.findWays(drawn); err != nil {
			return nil, err
		}
		for _, c := range drawn {
			if slices.ContainsFunc(slices.Concat(c.ways[0].hops, c.ways[1].hops), func(h hop) bool { return crossed[h.port] < wanted }) {
				crossed.add(&c)
				more = append(more, c)
			}
		}
	}
	return more, nil
}

// drawAcross picks a NIC below each end of a port, and gives the chance that their flow crosses it.
func (s *scheduler) drawAcross(port topology.Port) (ends pair, chance float64) {
	from, to := s.drawBelow(s.Near(port)), s.drawBelow(s.Far(port))
	if s.IsHost(s.Near(port)) {
		to = s.random.IntN(s.Hosts)
	} else if s.IsHost(s.Far(port)) {
		from = s.random.IntN(s.Hosts)
	}
	if ends = (pair{min(from, to), max(from, to)}); s.canMeet(ends) {
		for _, h := range s.guessWay(from, to).hops {
			if h.port == port {
				chance = h.chance
			}
		}
	}
	return ends, chance
}

func (s *scheduler) drawBelow(node int) int {
	for !s.IsHost(node) {
		down := slices.DeleteFunc(slices.Clone(s.exits[node]), func(p topology.Port) bool { return s.tiers[s.Far(p)] >= s.tiers[node] })
		node = s.Far(down[s.random.IntN(len(down))])
	}
	return node
}

// pack puts each course in the first round where its hosts are free, and so is every cable that it may cross.
func (s *scheduler) pack(courses []course) (packed [][]course) {
	// Each has a bit for each round in which it is busy.
	hosts, cables := make([]big.Int, len(s.nics)), make([]big.Int, len(s.Cables))
	for _, c := range courses {
		needs := []*big.Int{&hosts[s.nics[c.ends[0]].Host], &hosts[s.nics[c.ends[1]].Host]}
		for _, h := range slices.Concat(c.ways[0].hops, c.ways[1].hops) {
			needs = append(needs, &cables[h.port.Cable()])
		}
		var busy big.Int
		for _, need := range needs {
			busy.Or(&busy, need)
		}
		round := int(busy.Not(&busy).TrailingZeroBits())
		for _, need := range needs {
			need.SetBit(need, round, 1)
		}
		if round == len(packed) {
			packed = append(packed, nil)
		}
		packed[round] = append(packed[round], c)
	}
	return packed
}
