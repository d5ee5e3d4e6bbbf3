package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

const simulatedNotice = "These figures come from the simulator: a model, not a measurement."

// verdictRow is a comparison with the case that it judges.
type verdictRow struct {
	Case string
	*result.Comparison
}

func verdictRows(r *result.Result) (rows []verdictRow) {
	for i := range r.Cases {
		c := &r.Cases[i]
		for j := range c.Comparisons {
			rows = append(rows, verdictRow{c.Name, &c.Comparisons[j]})
		}
	}
	return rows
}

func differenceRows(d *compare.Difference) (rows []verdictRow) {
	for i := range d.Comparisons {
		rows = append(rows, verdictRow{d.Comparisons[i].Baseline, &d.Comparisons[i]})
	}
	return rows
}

func (v verdictRow) Before() string  { return formatMetric(v.Metric, v.BaselineMedian) }
func (v verdictRow) After() string   { return formatMetric(v.Metric, v.Median) }
func (v verdictRow) Changed() string { return compare.Change(v.Comparison) }
func (v verdictRow) Finding() string { return compare.Verdict(v.Comparison) }

// formatMetric takes the unit from the name.
func formatMetric(name string, value *float64) string {
	switch {
	case value == nil:
		return notMeasured
	case strings.HasSuffix(name, "_bps"):
		return quantity.FormatBitRate(*value)
	case strings.HasSuffix(name, "_ns") || strings.Contains(name, "_ns."):
		// A program may give the largest integer for the minimum of nothing, which is too much for a Duration.
		if math.Abs(*value) >= math.MaxInt64 {
			return strconv.FormatFloat(*value, 'g', 3, 64) + "ns"
		}
		return quantity.FormatDuration(time.Duration(*value))
	case *value >= 1000:
		return strconv.FormatFloat(*value, 'f', 0, 64)
	}
	return strconv.FormatFloat(*value, 'g', 4, 64)
}

// confidenceNote is empty if no row has an interval.
func confidenceNote(rows []verdictRow) string {
	intervals := 0
	for _, v := range rows {
		if (v.Low != nil || v.High != nil) && !compare.Exact(v.Comparison) {
			intervals++
		}
	}
	switch intervals {
	case 0:
		return ""
	case 1:
		return "The interval holds with 95% confidence."
	}
	return fmt.Sprintf("All %d intervals hold together with 95%% confidence.", intervals)
}

// verdicts prints a table, and below it the reasons, which would make it too wide.
func (p Printer) verdicts(rows []verdictRow, withinResult bool) {
	if len(rows) == 0 {
		return
	}
	t := newTable("Case", "Metric", "Old", "New", "Change", "Verdict")
	if withinResult {
		t = newTable("Case", "Metric", "Baseline", "This case", "Change", "Verdict")
	}
	t.alignRight(3, 5)
	var reasons []string
	for i, v := range rows {
		name, finding := v.Case, styled(termtext.Line(v.Finding()))
		if i > 0 && rows[i-1].Case == v.Case {
			name = ""
		} else if withinResult {
			name += "\n  against " + v.Baseline
		}
		switch v.Verdict {
		case result.Better:
			finding = p.paint(text.FgGreen, v.Finding())
		case result.Worse:
			finding = p.paint(text.FgRed, v.Finding())
		case result.Inconclusive:
			if !slices.Contains(reasons, v.Reason) {
				reasons = append(reasons, v.Reason)
			}
			finding = p.paint(text.FgYellow, fmt.Sprintf("%s [%d]", v.Verdict, slices.Index(reasons, v.Reason)+1))
		}
		t.add(name, v.Metric, v.Before(), v.After(), v.Changed(), finding)
	}
	p.table(t)
	for i, reason := range reasons {
		p.printf("[%d] %s\n", i+1, reason)
	}
	if note := confidenceNote(rows); note != "" {
		p.printf("%s\n", note)
	}
}
