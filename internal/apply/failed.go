package apply

import (
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Failures are the cases that an earlier result leaves in doubt.
type Failures struct {
	// Targets name those that the plans have, and the cases that they are judged with.
	Targets []string
	// Missing name those that the plans lack, or do not enable.
	Missing []string
}

// FailuresOf finds the cases that failed, could not run or did not end, and those of a check that did not pass.
func FailuresOf(earlier *result.Result, plans []*plan.Plan) (f Failures) {
	inDoubt := func(s result.Status) bool { return s != result.Pass && s != result.Skipped }
	doubted, unchecked := map[string]bool{}, map[string]bool{}
	for _, check := range earlier.Checks {
		unchecked[check.Scenario] = unchecked[check.Scenario] || inDoubt(check.Status)
	}
	for i := range earlier.Cases {
		c := &earlier.Cases[i]
		doubted[c.Name] = inDoubt(c.Status) || c.Status == result.Pass && unchecked[c.Scenario]
	}
	for _, p := range plans {
		again := map[bond]bool{}
		for i := range p.Cases {
			if c := &p.Cases[i]; c.Enabled && doubted[c.Name] {
				again[bondOf(c)], doubted[c.Name] = true, false
			}
		}
		for i := range p.Cases {
			if c := &p.Cases[i]; c.Enabled && again[bondOf(c)] {
				f.Targets = append(f.Targets, c.Name)
			}
		}
	}
	for i := range earlier.Cases {
		if name := earlier.Cases[i].Name; doubted[name] {
			f.Missing = append(f.Missing, name)
		}
	}
	return f
}
