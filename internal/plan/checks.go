package plan

import "github.com/rdmactl/rdmactl/runner/result"

// Checks are a scenario's check blocks. All its cases share them, so they follow any selection of cases.
type Checks struct {
	Blocks []Check
	Cases  []string // the names of the scenario's enabled cases, whether or not the plan has them
	// Evaluate is given the figures of each of Cases. It returns why each failed check failed,
	// and the warnings of the others, by their names.
	Evaluate func([]*result.Figures) (failures map[string]string, warnings map[string][]string)
}

// Check is one check block.
type Check struct {
	Name    string
	Enabled bool
}

// ChecksOf gives the checks of a case's scenario. It is nil if there are none.
func ChecksOf(c *Case) *Checks { return c.checks }

// PlaceInChecks is an enabled case's index in its checks' Cases. Unlike its name, that never changes.
func PlaceInChecks(c *Case) int { return c.placeInChecks }

// JoinChecks gives a case the checks of its scenario and, if it is enabled, makes it the next of their cases.
func JoinChecks(c *Case, checks *Checks) {
	if c.checks = checks; c.Enabled {
		c.placeInChecks, checks.Cases = len(checks.Cases), append(checks.Cases, c.Name)
	}
}
