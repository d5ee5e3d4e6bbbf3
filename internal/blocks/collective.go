package blocks

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// collectivePairs joins each rank to those that it sends to. The ranks are in the order of from.
func (t *trafficReader) collectivePairs(w wiring, shape pattern.Collective) (pairs []pair) {
	name, ranks := t.workload.Pattern, len(w.from)
	switch {
	case ranks < 2:
		t.Errorf(t.PlaceOf("from"), "Too few hosts", "%s needs at least two hosts in from.", name)
		return nil
	case !slices.Equal(w.from, w.to):
		t.Errorf(t.PlaceOf("to"), "Invalid to", "Every host of %s both sends and receives, so to must list the same hosts as from, in the same order.", name)
		return nil
	case !t.ranksAreAlike(w.from), !t.flowsFit(ranks * shape.Reach(ranks)):
		return nil
	}
	reach := shape.Reach(ranks)
	// Where ranks send to each other, one connection carries both flows.
	t.workload.Bidirectional = reach > 1
	for rank, from := range w.from {
		for distance := 1; distance <= reach; distance++ {
			pairs = append(pairs, pair{from, w.from[(rank+distance)%ranks]})
		}
	}
	return pairs
}

// ranksAreAlike reports whether the parties can make the same groups on each of their rails, and says why if not.
func (t *trafficReader) ranksAreAlike(ranks []int) bool {
	parties, seated := t.parent.loader.parties, map[int]string{}
	for _, index := range ranks {
		p, first := &parties[index], &parties[ranks[0]]
		if other, taken := seated[p.host]; taken {
			t.Errorf(t.PlaceOf("from"), "Invalid from", "%s and %s are on one host, which takes part in %s once. Name the host to use all its rails.", other, p.name, t.workload.Pattern)
			return false
		}
		if seated[p.host] = p.name; len(p.nodes) != len(first.nodes) {
			t.Errorf(t.PlaceOf("from"), "Invalid from", "%s runs on each rail, and %s has %d where %s has %d. Name one rail of each host, or only hosts with the same number.",
				t.workload.Pattern, first.name, len(first.nodes), p.name, len(p.nodes))
			return false
		}
	}
	return true
}

// takesPairwise is for an attribute that sets senders apart from receivers. It may be nil.
func (t *trafficReader) takesPairwise(attr *hcleval.Attribute) bool {
	return t.TakesEffect(attr, pattern.CollectiveOf(t.workload.Pattern) == nil, "a collective decides who sends to whom, and each of its hosts both sends and receives")
}

// readEndProfile gives the profiles of the senders or of the receivers.
func (t *trafficReader) readEndProfile(of setting.Attribute[pattern.Workload, []hcleval.Declared]) []hcleval.Declared {
	if profile := of.GetWith(t.Scope, hcleval.OneOrMore(t.parent.loader.profileReference)); t.takesPairwise(profile.Attr) {
		return profile.Value
	}
	return nil
}
