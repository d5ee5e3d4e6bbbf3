package fault

// LinkDown has the host's link carry nothing.
const LinkDown Kind = "link_down"

type linkDown struct{ alwaysFelt }

func (linkDown) Traits() Traits { return Traits{Kind: LinkDown, Target: Link} }

func (linkDown) Impose(_ *Fault, e *Effects) { e.Link.DropRatio = 1 }
