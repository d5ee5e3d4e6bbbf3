package compare

import (
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Change spells a comparison's change and its interval: "-9.8% (-12.1% to -7.4%)".
func Change(c *result.Comparison) string {
	switch {
	case c.Change == nil && c.Median != nil && c.BaselineMedian != nil:
		return "from zero"
	case c.Change == nil:
		return "unknown"
	case Exact(c):
		return percent(c.Change) + " (exact)"
	case c.Low == nil && c.High == nil:
		return percent(c.Change)
	}
	return fmt.Sprintf("%s (%s to %s)", percent(c.Change), percent(c.Low), percent(c.High))
}

func percent(fraction *float64) string {
	if fraction == nil {
		return "unbounded"
	}
	return strings.Replace(fmt.Sprintf("%+.1f%%", 100**fraction), "-0.0%", "+0.0%", 1)
}

// Verdict spells a comparison's verdict, with its tolerance or its reason.
func Verdict(c *result.Comparison) string {
	switch {
	case c.Verdict == result.Equivalent:
		return fmt.Sprintf("equivalent within %.4g%%", 100*c.Tolerance)
	case c.Reason != "":
		return fmt.Sprintf("%s (%s)", c.Verdict, c.Reason)
	}
	return string(c.Verdict)
}

// Hollow is a warning about a figure that could not have been worse, since it was 0 already or
// nothing checked it in one of the cases. Otherwise it is "".
func Hollow(c *result.Comparison, m metric.Metric, baseline, other *result.Case) string {
	if len(m.Path) == 3 && m.Path[0] == "traffic" && m.Path[2] == "corrupt" && (unverified(baseline, m.Path[1]) || unverified(other, m.Path[1])) {
		return fmt.Sprintf("%s is compared, but traffic %q ran with no verify, so no byte of its payload was checked.", c.Metric, m.Path[1])
	}
	if c.Better != "higher" || c.Median == nil || c.BaselineMedian == nil || *c.Median != 0 || *c.BaselineMedian != 0 {
		return ""
	}
	warning := c.Metric + " is 0 on both sides, so it could not have been worse."
	if strings.HasSuffix(c.Metric, "_bps") {
		warning += " If the messages are empty, compare messages_per_second."
	}
	return warning
}

func unverified(c *result.Case, traffic string) bool {
	return c.Settings != nil && c.Settings.Traffic[traffic] != nil && !c.Settings.Traffic[traffic].Verify
}

// Sentence says all that a comparison found.
func Sentence(c *result.Comparison) string {
	return fmt.Sprintf("Against %s, %s is %s: %s.", c.Baseline, c.Metric, Verdict(c), Change(c))
}
