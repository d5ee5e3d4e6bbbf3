package compare

import (
	"fmt"

	"github.com/rdmactl/rdmactl/runner/result"
)

// compareChecks holds checks to the rules for cases: one that fails, or is no longer run, never goes unmentioned.
func (d *Difference) compareChecks(older, newer *result.Result) {
	before, after := checkStatuses(older), checkStatuses(newer)
	for _, c := range newer.Checks {
		switch name := checkName(c); {
		case before[name] == result.Pass && (c.Status == result.Fail || c.Status == result.Error):
			d.Broken = append(d.Broken, name)
		case c.Status != result.Fail:
		case before[name] == result.Fail:
			d.warnf("%s fails in both results.", name)
		default:
			d.cannotJudgef("%s fails in the new result, and the old one has no verdict on it to say whether it passed before.", name)
		}
	}
	for _, c := range older.Checks {
		name := checkName(c)
		if now, has := after[name]; (c.Status == result.Pass || c.Status == result.Fail) && (!has || now == result.Skipped) {
			d.LeftOut.Checks++
			d.dropped = true
			d.warnf("%s is left out: only the old result has a verdict on it.", name)
		}
	}
}

func checkName(c result.Check) string { return fmt.Sprintf("%s, check %q", c.Scenario, c.Name) }

func checkStatuses(r *result.Result) map[string]result.Status {
	statuses := map[string]result.Status{}
	for _, c := range r.Checks {
		statuses[checkName(c)] = c.Status
	}
	return statuses
}
