package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// checkTitle names a check among cases.
func checkTitle(c *result.Check) string { return fmt.Sprintf("%s, check %q", c.Scenario, c.Name) }

// checks prints how each check ended, with its reason or its warnings.
func (p Printer) checks(r *result.Result) {
	for i := range r.Checks {
		c := &r.Checks[i]
		p.printf("%s: ", checkTitle(c))
		p.print(p.status(c.Status))
		p.printf("\n")
		p.indented(checkStory(c))
	}
}

// planChecks lists the checks, and says which of them a run would not judge.
func (p Printer) planChecks(whole *plan.Plan) {
	if !slices.ContainsFunc(whole.Cases, func(c plan.Case) bool { return plan.ChecksOf(&c) != nil }) {
		return
	}
	p.printf("\nChecks\n")
	for _, c := range draft.Result(whole).Checks {
		if p.printf("  %s", checkTitle(&c)); c.Status == result.Skipped {
			p.printf(": skipped")
		}
		p.printf("\n")
	}
}

func checkStory(c *result.Check) string {
	if c.Rerun == "" {
		return c.Message
	}
	return c.Message + "\nRerun: " + c.Rerun
}

// checkTotals goes on from the totals of the cases.
func checkTotals(r *result.Result) string {
	if len(r.Checks) == 0 {
		return ""
	}
	counts := map[result.Status]int{}
	for i := range r.Checks {
		counts[r.Checks[i].Status]++
	}
	line := fmt.Sprintf("; checks: %d passed, %d failed", counts[result.Pass], counts[result.Fail])
	if others := len(r.Checks) - counts[result.Pass] - counts[result.Fail]; others > 0 {
		line += fmt.Sprintf(", %d not judged", others)
	}
	return line
}

func (m *markdown) checks(r *result.Result) {
	var rows [][]string
	for _, c := range r.Checks {
		rows = append(rows, []string{c.Scenario, c.Name, string(c.Status), c.Message})
	}
	m.table([]string{"Scenario", "Check", "Status", "Reason"}, rows)
}

// junitChecks has a test for each check, by its scenario.
func junitChecks(r *result.Result) map[string][]junitCase {
	tests := map[string][]junitCase{}
	for i := range r.Checks {
		c := &r.Checks[i]
		test := junitCase{Name: checkTitle(c), Class: c.Scenario, Seconds: "0"}
		headline, _, _ := strings.Cut(c.Message, "\n")
		switch c.Status {
		case result.Pass:
			test.Output = c.Message
		case result.Skipped:
			test.Skipped = &junitProblem{Message: headline}
		case result.Fail:
			test.Failure = &junitProblem{Type: "check", Message: headline, Detail: checkStory(c)}
		default:
			test.Error = &junitProblem{Type: string(c.Status), Message: headline}
		}
		tests[c.Scenario] = append(tests[c.Scenario], test)
	}
	return tests
}
