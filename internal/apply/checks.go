package apply

import (
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/runner/result"
)

// judgeChecks follows the last case. A check that fails makes the result fail.
func judgeChecks(p *plan.Plan, res *result.Result, o *Options) {
	res.Checks = verdict.Checks(p, res.Cases)
	for i := range res.Checks {
		c := &res.Checks[i]
		if res.Status = worse(res.Status, c.Status); c.Status == result.Fail && o.Rerun != nil {
			c.Rerun = o.Rerun(c.Scenario, res.Seed)
		}
	}
}
