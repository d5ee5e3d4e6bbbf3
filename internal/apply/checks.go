package apply

import (
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/runner/result"
)

// judgeChecks follows the last case. Before any has run, it gives the checks that are to come.
func (b *Batch) judgeChecks(rerun func(scenario string, seed uint64) string) {
	b.Result.Checks = nil
	outcomes := b.Result.Cases
	for _, p := range b.Plans() {
		b.Result.Checks = append(b.Result.Checks, verdict.Checks(p, outcomes[:len(p.Cases)])...)
		outcomes = outcomes[len(p.Cases):]
	}
	for i := range b.Result.Checks {
		if c := &b.Result.Checks[i]; c.Status == result.Fail && rerun != nil {
			c.Rerun = rerun(c.Scenario, b.Result.Seed)
		}
	}
}
