package diagnose

import "time"

// Wait is how long a rank of a collective had steps that another had not answered.
type Wait struct {
	From, To int // ranks
	For      time.Duration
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

const (
	// standsOut is how many times as long as the next a wait must be.
	standsOut = 1.15
	// leastShare of a collective's time is what the excess must come to.
	leastShare = 0.1
)

// FindStraggler looks at the waits of all the flows among some ranks.
//
// A rank that only waits for its turn has no step unanswered, so a delay does not spread round
// the ring. A slow rank answers late and is answered late, so it lengthens the waits both into it and
// out of it. If only one flow is slow, either of its ends or the path between them may be at fault.
func FindStraggler(ranks int, waits []Wait, elapsed time.Duration) Straggler {
	matters := func(wait, next time.Duration, flows int) bool {
		return float64(wait) >= standsOut*float64(next) && float64(wait-next)*float64(flows) >= leastShare*float64(elapsed)
	}
	suspect, least := Nobody, time.Duration(-1)
	for rank, s := range sidesOf(ranks, waits, Nobody) {
		if wait := s.typical(); wait > least {
			suspect, least = rank, wait
		}
	}
	var others time.Duration
	for _, s := range sidesOf(ranks, waits, suspect) {
		others = max(others, s.in.mean(), s.out.mean())
	}
	if ranks > 2 && matters(least, others, len(waits)/ranks) { // two ranks share all their flows
		return Straggler{Rank: suspect, Excess: least - others}
	}

	longest, next := &waits[0], time.Duration(0)
	for i := 1; i < len(waits); i++ {
		if next = max(next, min(longest.For, waits[i].For)); waits[i].For > longest.For {
			longest = &waits[i]
		}
	}
	if matters(longest.For, next, 1) {
		return Straggler{Rank: Nobody, Flow: longest, Excess: longest.For - next}
	}
	return Straggler{Rank: Nobody}
}

// sides are the waits into a rank and out of it.
type sides struct {
	in, out waitSum
	longest time.Duration
}

// typical leaves out the longest wait, since one flow proves nothing about either of its ends.
func (s sides) typical() time.Duration {
	return waitSum{s.in.total + s.out.total - s.longest, s.in.flows + s.out.flows - 1}.mean()
}

type waitSum struct {
	total time.Duration
	flows int
}

func (s waitSum) plus(w Wait) waitSum { return waitSum{s.total + w.For, s.flows + 1} }
func (s waitSum) mean() time.Duration { return s.total / time.Duration(max(1, s.flows)) }

// sidesOf leaves out the flows of one rank.
func sidesOf(ranks int, waits []Wait, without int) []sides {
	all := make([]sides, ranks)
	for _, w := range waits {
		if w.From != without && w.To != without {
			from, to := &all[w.From], &all[w.To]
			from.out, from.longest = from.out.plus(w), max(from.longest, w.For)
			to.in, to.longest = to.in.plus(w), max(to.longest, w.For)
		}
	}
	return all
}
