package blocks

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// wiring is what a traffic block says about who talks to whom.
type wiring struct {
	from, to    []int
	pairing     setting.Pairing
	offset      int
	connections int
}

// pair is two parties, or two nodes.
type pair struct{ from, to int }

func (l *loader) readWiring(s hcleval.Scope) wiring {
	w := wiring{
		from:        setting.From.GetWith(s, l.partyList).Value,
		to:          setting.To.GetWith(s, l.partyList).Value,
		pairing:     setting.Pairs.Get(s).Value,
		connections: setting.Connections.Get(s).Value,
	}
	l.readOffset(s, &w)
	return w
}

func (l *loader) readOffset(s hcleval.Scope, w *wiring) {
	if offset := setting.Offset.Get(s); l.TakesEffect(offset.Attr, w.pairing == setting.PairShift, `only pairing = "shift" has an offset`) {
		w.offset = offset.Value
	}
}

// pairs lists the pairs of NICs to connect. It reports why if there are none.
func (t *trafficReader) pairs(w wiring) []pair {
	var pairs []pair
	switch shape := pattern.CollectiveOf(t.workload.Pattern); {
	case len(w.from) == 0 || len(w.to) == 0:
	case shape != nil:
		if pairs = t.collectivePairs(w, shape); pairs == nil {
			return nil
		}
	case w.pairing == setting.PairAll:
		// Each sender skips at most one host, so this many flows are certain.
		if !t.flowsFit(len(w.from) * (len(w.to) - 1)) {
			return nil
		}
		pairs = allPairs(w)
	case len(w.from) != len(w.to):
		t.Errorf(t.PlaceOf("pairing"), "Invalid pairing", "%s needs as many hosts in from as in to, and they have %d and %d.", w.pairing, len(w.from), len(w.to))
		return nil
	default:
		pairs = oneToOne(w, t.parent.result.Scenario+"\x00"+t.Name())
		if i := slices.IndexFunc(pairs, pair.isLoop); i >= 0 {
			t.Errorf(t.PlaceOf("pairing"), "Flow from a host to itself", "%s pairs %s with itself.", w.pairing, t.parent.loader.parties[pairs[i].from].name)
			return nil
		}
	}
	before := t.Failures
	if pairs = t.overRails(pairs, w.pairing); t.Failures > before {
		return nil
	} else if len(pairs) == 0 {
		t.Errorf(t.At, "Traffic with no flow", "from and to must name at least two different hosts, and neither may be empty.")
		return nil
	}
	flowsPerPair := w.connections
	if t.workload.Bidirectional {
		pairs, flowsPerPair = withoutReversals(pairs), 2*w.connections
	}
	flows := len(pairs) * flowsPerPair
	if !t.flowsFit(flows) {
		return nil
	}
	t.parent.caseFlows += flows
	t.parent.loader.flows += flows
	return pairs
}

func (t *trafficReader) flowsFit(more int) bool {
	if t.parent.caseFlows+more > plan.MaxCaseFlows || t.parent.loader.flows+more > plan.MaxFlows {
		t.Stopf(t.At, "Too many flows", "This traffic adds %d flows or more. A case may have at most %d, and a spec %d over all its cases.", more, plan.MaxCaseFlows, plan.MaxFlows)
	}
	return !t.Stopped
}

func (p pair) isLoop() bool { return p.from == p.to }

func allPairs(w wiring) []pair {
	pairs := make([]pair, 0, len(w.from)*len(w.to))
	for _, from := range w.from {
		for _, to := range w.to {
			if from != to {
				pairs = append(pairs, pair{from, to})
			}
		}
	}
	return pairs
}

// oneToOne pairs lists of equal length. A permutation depends only on the
// name, so that plan prints what apply runs, and compared cases are paired alike.
func oneToOne(w wiring, name string) []pair {
	n := len(w.from)
	pairs := make([]pair, n)
	for i, from := range w.from {
		pairs[i] = pair{from, w.to[((i+w.offset)%n+n)%n]}
	}
	if w.pairing != setting.PairPermutation || n == 1 {
		return pairs
	}
	hash := fnv.New64a()
	hash.Write([]byte(name))
	random := rand.New(rand.NewPCG(hash.Sum64(), 0))
	// At least a third of all shuffles send no host to itself.
	for again := true; again; again = slices.ContainsFunc(pairs, pair.isLoop) {
		random.Shuffle(n, func(i, j int) { pairs[i].to, pairs[j].to = pairs[j].to, pairs[i].to })
	}
	return pairs
}

// withoutReversals drops b to a after a to b, whose connection carries both.
func withoutReversals(pairs []pair) []pair {
	kept := make(map[pair]bool, len(pairs))
	return slices.DeleteFunc(pairs, func(p pair) bool {
		if kept[pair{p.to, p.from}] {
			return true
		}
		kept[p] = true
		return false
	})
}
