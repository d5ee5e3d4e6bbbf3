package diagnose

import (
	"math"
	"time"

	"github.com/rdmactl/rdmactl/internal/latency"
)

// Wait is how long one rank of a collective waited on the steps that it had with another.
type Wait struct {
	From, To int // ranks
	latency.Sum
}

// Nobody stands for no rank.
const Nobody = -1

// Straggler is what the ranks of a collective waited for: a rank, or else one flow, or nothing.
type Straggler struct {
	Rank int
	Flow *Wait
	// Excess is how much longer it was waited for than any other.
	Excess time.Duration
}

// What it takes to be named.
const (
	leastRatio      = 1.15 // to the next longest wait
	leastShare      = 0.05 // of the collective's time, for the excess
	leastDeviations = 5    // of the other flows' waits, for the excess
)

// FindStraggler looks at the waits of all the flows among some ranks. Those of the senders, for
// answers, show any kind of delay. Those of the receivers, from the first segment of a chunk to
// the last, show only a low rate, but a long path does not hide it.
//
// A rank that only waits for its turn has no step unanswered, so a delay does not spread round
// the ring. A slow rank answers late and is answered late, so it lengthens the waits both into it and
// out of it. If only one flow is slow, either of its ends or the path between them may be at fault.
func FindStraggler(ranks int, atSenders, atReceivers []Wait, elapsed time.Duration) Straggler {
	for _, waits := range [][]Wait{atSenders, atReceivers} {
		if s := slowRank(ranks, waits, atSenders, elapsed); s.Rank != Nobody {
			return s
		}
	}
	return slowFlow(atSenders, elapsed)
}

func slowFlow(waits []Wait, elapsed time.Duration) Straggler {
	longest := &waits[0]
	for i := range waits {
		if waits[i].Total > longest.Total {
			longest = &waits[i]
		}
	}
	var next time.Duration
	var others waitSum
	for i := range waits {
		if w := &waits[i]; w != longest {
			next, others = max(next, w.Total), others.plus(w)
		}
	}
	if standsOut(longest.Total, next, others.deviation(), elapsed) {
		return Straggler{Rank: Nobody, Flow: longest, Excess: longest.Total - next}
	}
	return Straggler{Rank: Nobody}
}

// slowRank takes the noise from the senders too, since a busy receiver sees many segments at one instant.
func slowRank(ranks int, waits, atSenders []Wait, elapsed time.Duration) Straggler {
	suspect, worst := Nobody, time.Duration(-1)
	for rank, s := range sidesOf(ranks, waits, Nobody) {
		if wait := s.typical(); wait > worst {
			suspect, worst = rank, wait
		}
	}
	var next time.Duration
	for _, s := range sidesOf(ranks, waits, suspect) {
		next = max(next, s.in.mean(), s.out.mean())
	}
	others, senders := sumWithout(waits, suspect), sumWithout(atSenders, suspect)
	// A rank that sends to several peers divides its time among them, and a mean over them varies less.
	peers := len(waits) / ranks
	deviation := max(others.deviation(), senders.deviation()) / math.Sqrt(float64(peers))
	if others.flows == 0 || !standsOut(worst, next, deviation, elapsed/time.Duration(peers)) { // two ranks share all their flows
		return Straggler{Rank: Nobody}
	}
	return Straggler{Rank: suspect, Excess: worst - next}
}

func standsOut(wait, next time.Duration, deviation float64, elapsed time.Duration) bool {
	excess := float64(wait - next)
	return float64(wait) >= leastRatio*float64(next) && excess >= leastShare*float64(elapsed) && excess >= leastDeviations*deviation
}

// waitSum is the waits of several flows.
type waitSum struct {
	latency.Sum
	flows int
}

func (s waitSum) plus(w *Wait) waitSum { return waitSum{s.Plus(w.Sum), s.flows + 1} }
func (s waitSum) mean() time.Duration  { return s.Total / time.Duration(max(1, s.flows)) }

func sumWithout(waits []Wait, rank int) (sum waitSum) {
	for i := range waits {
		if w := &waits[i]; w.From != rank && w.To != rank {
			sum = sum.plus(w)
		}
	}
	return sum
}

// deviation is how much one flow's total would vary by chance, if its steps vary as all of these do.
func (s waitSum) deviation() float64 { return math.Sqrt(s.Scatter() / float64(max(1, s.flows))) }

// sides are the waits into a rank and out of it.
type sides struct {
	in, out waitSum
	longest time.Duration
}

// typical leaves out the longest wait, since one flow proves nothing about either of its ends.
func (s sides) typical() time.Duration {
	return (s.in.Total + s.out.Total - s.longest) / time.Duration(max(1, s.in.flows+s.out.flows-1))
}

// sidesOf leaves out the flows of one rank.
func sidesOf(ranks int, waits []Wait, without int) []sides {
	all := make([]sides, ranks)
	for i := range waits {
		if w := &waits[i]; w.From != without && w.To != without {
			from, to := &all[w.From], &all[w.To]
			from.out, from.longest = from.out.plus(w), max(from.longest, w.Total)
			to.in, to.longest = to.in.plus(w), max(to.longest, w.Total)
		}
	}
	return all
}
