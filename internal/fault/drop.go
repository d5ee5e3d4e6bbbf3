package fault

// Drop has the host's link lose a share of the packets.
const Drop Kind = "drop"

type drop struct{ alwaysFelt }

func (drop) Traits() Traits { return Traits{Kind: Drop, Target: Link, Needs: []string{"ratio"}} }

// Impose lets a packet through only if every such fault does.
func (drop) Impose(f *Fault, e *Effects) { e.Link.DropRatio = 1 - (1-e.Link.DropRatio)*(1-f.Ratio) }
