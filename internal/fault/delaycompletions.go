package fault

// DelayCompletions has the host's traffic see each completion late.
const DelayCompletions Kind = "delay_completions"

type delayCompletions struct{}

func (delayCompletions) Traits() Traits {
	return Traits{Kind: DelayCompletions, Target: Completions, Needs: []string{"by"}}
}

func (delayCompletions) Unfelt(on Host) string { return unfeltByPrograms(DelayCompletions, on) }

func (delayCompletions) Impose(f *Fault, e *Effects) { e.CompletionDelay += f.By }
