package fault

import "cmp"

// Slow has cables carry no more than a bandwidth, each way.
const Slow Kind = "slow"

type slow struct{ alwaysFelt }

func (slow) Traits() Traits {
	return Traits{Kind: Slow, Target: Link, Needs: []string{"bandwidth"}, NeedsSwitches: true}
}

func (slow) Impose(f *Fault, e *Effects) {
	e.Link.Bandwidth = min(f.Bandwidth, cmp.Or(e.Link.Bandwidth, f.Bandwidth))
}
