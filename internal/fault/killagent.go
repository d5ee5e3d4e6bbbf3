package fault

// KillAgent has the host's agent die without a word.
const KillAgent Kind = "kill_agent"

type killAgent struct{ alwaysFelt }

func (killAgent) Traits() Traits { return Traits{Kind: KillAgent, Target: Agent, ForGood: true} }

func (killAgent) Impose(_ *Fault, e *Effects) { e.Dead = true }
