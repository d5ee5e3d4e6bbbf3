package doctor

import (
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

func scheduleOf(t *testing.T, p *plan.Plan, traced bool) (*scheduler, [][]course) {
	t.Helper()
	d := newDoctor(p, io.Discard)
	s := &scheduler{cabling: d.cabling, nics: d.nics, fit: slices.Repeat([]bool{true}, len(d.nics)), random: rand.New(rand.NewPCG(1, 1))}
	if traced {
		s.trace = func(courses []course) error {
			for i, c := range courses {
				for from := range 2 {
					courses[i].ways[from] = knownWay(s.routes.Path(c.ends[from], c.ends[1-from], topology.Mix(uint64(from), uint64(c.label))))
				}
			}
			return nil
		}
	}
	schedule, err := s.schedule()
	if err != nil {
		t.Fatal(err)
	}
	return s, schedule
}

func TestRoundsHaveEveryPairOnce(t *testing.T) {
	for n := 2; n < 12; n++ {
		_, all := scheduleOf(t, &plan.Plan{Hosts: make([]plan.Host, n)}, false)
		seen := map[pair]int{}
		for _, c := range slices.Concat(all...) {
			seen[c.ends]++
		}
		if len(all) != n-1+n%2 || len(seen) != n*(n-1)/2 || len(slices.Concat(all...)) != len(seen) {
			t.Errorf("%d hosts have %d pairs in %d rounds", n, len(seen), len(all))
		}
	}
}

func TestManyHostsAreSampled(t *testing.T) {
	for hosts, want := range map[int]int{64: 64 * 63 / 2, 66: 66 * 4, 4096: 4096 * 4} {
		if _, all := scheduleOf(t, &plan.Plan{Hosts: make([]plan.Host, hosts)}, false); len(slices.Concat(all...)) != want {
			t.Errorf("%d hosts have %d probes, want %d", hosts, len(slices.Concat(all...)), want)
		}
	}
}

func TestARailWithNoPeerMeetsAnother(t *testing.T) {
	p := &plan.Plan{Hosts: make([]plan.Host, 2)}
	plan.SetRails(&p.Hosts[0], 2)
	if _, all := scheduleOf(t, p, false); len(all) != 2 || all[1][0].ends != (pair{1, 2}) {
		t.Errorf("the rounds are %v", all)
	}
}

// Four hosts meet too seldom to cross 32 uplinks, so it takes more flow labels.
func TestRoundsShareNothingAndCrossEveryCable(t *testing.T) {
	for _, shape := range [][]string{{"hosts=4", "leaves=2", "spines=16"}, {"hosts=96", "leaves=12", "spines=8"}, {"hosts=2", "leaves=4", "spines=2"}} {
		for _, traced := range []bool{true, false} {
			s, all := scheduleOf(t, loadTwoTiers(t, shape...), traced)
			crossed := make(coverage, s.Ports())
			for _, round := range all {
				wantNothingShared(t, s, round)
				for _, c := range round {
					crossed.add(&c)
				}
			}
			if least := slices.Min(crossed); least < knownCrossings || !traced && least < likelyCrossings {
				t.Errorf("%v, traced %v: a port is crossed %g times", shape, traced, least)
			}
		}
	}
}

func wantNothingShared(t *testing.T, s *scheduler, round []course) {
	t.Helper()
	hosts, cables := map[int]bool{}, map[int]pair{}
	for _, c := range round {
		hosts[s.nics[c.ends[0]].Host], hosts[s.nics[c.ends[1]].Host] = true, true
		for _, h := range slices.Concat(c.ways[0].hops, c.ways[1].hops) {
			if user, taken := cables[h.port.Cable()]; taken && user != c.ends {
				t.Fatalf("%v and %v may share a cable", user, c.ends)
			}
			cables[h.port.Cable()] = c.ends
		}
	}
	if len(hosts) != 2*len(round) {
		t.Fatalf("a host is in two probes of the round %v", round)
	}
}
