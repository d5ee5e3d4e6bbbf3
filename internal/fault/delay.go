package fault

// Delay has the host's link hold each packet back.
const Delay Kind = "delay"

type delay struct{ alwaysFelt }

func (delay) Traits() Traits { return Traits{Kind: Delay, Target: Link, Needs: []string{"by"}} }

func (delay) Impose(f *Fault, e *Effects) { e.Link.Delay += f.By }
