package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Checks judges the check blocks of each scenario that has a case in the plan. Outcomes has one
// for each of the plan's cases, and may come from a saved result.
func Checks(p *plan.Plan, outcomes []result.Case) (judged []result.Check) {
	var scenarios []*checkedScenario
	byChecks := map[*plan.Checks]*checkedScenario{}
	for i := range p.Cases {
		checks := plan.ChecksOf(&p.Cases[i])
		if checks == nil {
			continue
		}
		if byChecks[checks] == nil {
			byChecks[checks] = &checkedScenario{checks, outcomes[i].Scenario, make([]*result.Case, len(checks.Cases))}
			scenarios = append(scenarios, byChecks[checks])
		}
		if c := &p.Cases[i]; c.Enabled && len(checks.Cases) > 0 {
			byChecks[checks].outcomes[plan.PlaceInChecks(c)] = &outcomes[i]
		}
	}
	for _, s := range scenarios {
		judged = append(judged, s.judge()...)
	}
	return judged
}

type checkedScenario struct {
	*plan.Checks
	name     string
	outcomes []*result.Case // of each of Cases; nil for one that the plan leaves out
}

func (s *checkedScenario) judge() (judged []result.Check) {
	status, whyNot := s.readiness()
	var failures map[string]string
	var warnings map[string][]string
	if status == result.Pass && slices.ContainsFunc(s.Blocks, func(c plan.Check) bool { return c.Enabled }) {
		var figures []*result.Figures
		for _, outcome := range s.outcomes {
			figures = append(figures, &outcome.Figures)
		}
		failures, warnings = s.Evaluate(figures)
	}
	for _, block := range s.Blocks {
		c := result.Check{Scenario: s.name, Name: block.Name, Status: status}
		switch message, failed := failures[block.Name]; {
		case len(s.Cases) == 0:
			c.Status, c.Message = result.Skipped, "No case of its scenario is enabled."
		case !block.Enabled:
			c.Status, c.Message = result.Skipped, "It is not enabled."
		case status != result.Pass:
			c.Message = "It was not judged, since " + whyNot + "."
		case failed:
			c.Status, c.Message = result.Fail, message
		case len(warnings[block.Name]) > 0:
			c.Message = "Warning: " + strings.Join(warnings[block.Name], "\nWarning: ")
		}
		judged = append(judged, c)
	}
	return judged
}

// readiness is Pass if the checks have all their figures. Otherwise it is the status that they
// take, which is never worse than the run's is already.
func (s *checkedScenario) readiness() (status result.Status, whyNot string) {
	byStatus := map[result.Status][]string{}
	for i, outcome := range s.outcomes {
		if outcome == nil {
			byStatus[result.Skipped] = append(byStatus[result.Skipped], s.Cases[i])
		} else {
			byStatus[outcome.Status] = append(byStatus[outcome.Status], outcome.Name)
		}
	}
	some := func(status result.Status) string {
		names := byStatus[status]
		if len(names) == 1 {
			return names[0]
		}
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	switch {
	case len(byStatus[result.Pass]) == len(s.Cases):
		return result.Pass, ""
	case len(byStatus[result.Skipped]) > 0:
		return result.Skipped, "this run leaves out " + some(result.Skipped)
	case len(byStatus[result.Error]) > 0:
		return result.Error, some(result.Error) + " could not run"
	case len(byStatus[result.Fail]) > 0:
		return result.Fail, some(result.Fail) + " failed"
	}
	return result.Interrupted, "the run did not reach its end"
}
