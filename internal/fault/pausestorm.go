package fault

// PauseStorm has the host send pause frames without end, as a NIC does whose receive path is stuck.
const PauseStorm Kind = "pause_storm"

type pauseStorm struct{ alwaysFelt }

func (pauseStorm) Traits() Traits {
	return Traits{Kind: PauseStorm, Target: Link, NeedsSwitches: true, Pauses: true}
}

func (pauseStorm) Impose(_ *Fault, e *Effects) { e.Link.Storm = true }
