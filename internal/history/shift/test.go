package shift

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/aclements/go-moremath/mathx"
)

// stepShare is the part of alpha that goes to a shift that lasts. The rest goes to one that is undone.
const stepShare = 0.8

// Fewest is the number of values below which Find cannot tell a shift from chance.
func Fewest(alpha float64) int {
	n := 2
	for 2/mathx.Choose(n, n/2) > stepShare*alpha { // the orders that part the lower half from the upper
		n++
	}
	return n
}

// test gives the cut of a step, or the two cuts of a dip or a bump, or none.
func test(values []float64, alpha float64) (cuts []int) {
	if len(values) < Fewest(alpha) || slices.Min(values) == slices.Max(values) {
		return nil
	}
	scores := normalScores(values)
	if w, found := standsOut(scores, steps(len(scores)), stepShare*alpha); found {
		return []int{w.to}
	}
	if w, found := standsOut(scores, dips(len(scores)), (1-stepShare)*alpha); found {
		return []int{w.from, w.to}
	}
	return nil
}

// normalScores stand for the values' ranks, and add up to zero. A wild value counts for no
// more than the largest of as many from a normal distribution.
func normalScores(values []float64) []float64 {
	sorted, scores := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	var sum float64
	for i, v := range values {
		below, upTo := sort.SearchFloat64s(sorted, v), sort.Search(len(sorted), func(j int) bool { return sorted[j] > v })
		rank := float64(below+1+upTo) / 2 // equal values share one
		scores[i] = math.Erfinv(2*rank/float64(len(values)+1) - 1)
		sum += scores[i]
	}
	for i := range scores {
		scores[i] -= sum / float64(len(scores))
	}
	return scores
}

// window is a stretch of a series that is set against the rest.
type window struct {
	from, to int
	weight   float64 // gives the sums of all windows one variance
}

func newWindow(from, to, n int) window {
	return window{from, to, 1 / math.Sqrt(float64(to-from)*float64(n-(to-from)))}
}

func steps(n int) (all []window) {
	for to := 1; to < n; to++ {
		all = append(all, newWindow(0, to, n))
	}
	return all
}

// dips touch neither end. Their lengths and places are thinned out as they grow, so that there are O(n).
func dips(n int) (all []window) {
	const shortest, coarseness = 3, 6
	for length := shortest; length < n-1; length += 1 + length/coarseness {
		for from := 1; from+length < n; from += 1 + length/(2*coarseness) {
			all = append(all, newWindow(from, from+length, n))
		}
	}
	return all
}

// standsOut finds the window that differs most from the rest, and reports whether the
// same scores in a random order have such a window less often than alpha.
func standsOut(scores []float64, windows []window, alpha float64) (window, bool) {
	const enough = 20 // orders that do as well. Most series have them within a few dozen
	const rounding = 1 - 1e-9
	sums := make([]float64, len(scores)+1)
	best, observed := strongest(scores, windows, sums)
	// The seed is fixed, so that one history always gets the same marks.
	shuffled, random, matched := slices.Clone(scores), rand.New(rand.NewPCG(1, 1)), 0
	for range int(math.Ceil(enough / alpha)) {
		random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
		if _, chance := strongest(shuffled, windows, sums); chance >= rounding*observed {
			if matched++; matched == enough {
				return best, false
			}
		}
	}
	return best, true
}

// strongest uses sums as scratch space.
func strongest(scores []float64, windows []window, sums []float64) (best window, strength float64) {
	for i, score := range scores {
		sums[i+1] = sums[i] + score
	}
	for _, w := range windows {
		if s := math.Abs(sums[w.to]-sums[w.from]) * w.weight; s > strength {
			best, strength = w, s
		}
	}
	return best, strength
}
