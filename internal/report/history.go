package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/chart"
	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/history"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// History prints each series. Of many it prints only what was found, and not every run.
func (p Printer) History(h *history.History) {
	const mostInFull = 4
	for _, warning := range h.Warnings {
		p.print(p.paint(text.FgYellow, "Warning:"))
		p.printf(" %s\n", warning)
	}
	for i := range h.Series {
		s := &h.Series[i]
		p.printf("%s\n", seriesTitle(s))
		if len(h.Series) <= mostInFull {
			t := newTable("Run", "Started", "Commit", "Labels", "Value", "Note")
			t.alignRight(5, 5)
			for _, row := range pointRows(s) {
				t.add(row[0], row[1], row[2], row[3], row[4], row[5])
			}
			p.table(t)
		}
		p.indented(strings.Join(slices.Concat(findings(h, s), caveats(s)), "\n"))
		p.printf("\n")
	}
	if len(h.Series) > mostInFull {
		p.printf("To see each run, choose up to %d series with -target and -metric, or use -html.\n", mostInFull)
	}
	p.printf("%s\n", historyTotals(h))
}

func seriesTitle(s *history.Series) string {
	kind := s.Lab.Kind
	if s.Lab.Simulated {
		kind = "simulated"
	}
	return fmt.Sprintf("%s: %s, on lab %q (%s)", s.Case, s.Metric, s.Lab.Name, kind)
}

func historyTotals(h *history.History) string {
	var shifted, untested int
	for i := range h.Series {
		if shifted += min(1, len(h.Series[i].Shifts)); h.Series[i].Method == history.TooFew {
			untested++
		}
	}
	line := fmt.Sprintf("%d of %d series shifted, in %s", shifted, len(h.Series), quantity.FormatCount(h.Runs, "run"))
	if untested > 0 {
		line += fmt.Sprintf("; %d had too few runs to tell", untested)
	}
	return line + "."
}

func pointRows(s *history.Series) (rows [][]string) {
	for i, p := range s.Points {
		var notes []string
		if at := slices.IndexFunc(s.Shifts, func(shift history.Shift) bool { return shift.At == i }); at >= 0 {
			notes = append(notes, "◀ shift "+shiftSize(&s.Shifts[at]))
		}
		if p.LeftOut != "" {
			notes = append(notes, "left out: "+p.LeftOut)
		}
		if len(p.Changes) > 0 {
			notes = append(notes, "conditions changed")
		}
		rows = append(rows, []string{
			p.Run, p.Started.Local().Format(time.DateTime), shortCommit(p.Commit), spellLabels(p.Labels), formatMetric(s.Metric, p.Value), strings.Join(notes, "; "),
		})
	}
	return rows
}

func shortCommit(c *result.Commit) string {
	switch {
	case c == nil:
		return ""
	case c.Dirty:
		return fmt.Sprintf("%.10s-dirty", c.ID)
	}
	return fmt.Sprintf("%.10s", c.ID)
}

func spellLabels(labels map[string]string) string {
	names := slices.Sorted(maps.Keys(labels))
	for i, name := range names {
		if labels[name] != "" {
			names[i] += "=" + labels[name]
		}
	}
	return strings.Join(names, ", ")
}

func shiftSize(s *history.Shift) string {
	return compare.Change(&result.Comparison{Change: s.Change, BaselineMedian: &s.Before, Median: &s.After})
}

// findings has a sentence for each shift, or else one for why there is none.
func findings(h *history.History, s *history.Series) (lines []string) {
	for i := range s.Shifts {
		shift := &s.Shifts[i]
		at := &s.Points[shift.At]
		line := "Shift at " + history.RunName(at.Run)
		if at.Commit != nil {
			line += " (commit " + shortCommit(at.Commit) + ")"
		}
		line += fmt.Sprintf(": %s, from %s to %s", shiftSize(shift), formatMetric(s.Metric, &shift.Before), formatMetric(s.Metric, &shift.After))
		if shift.Verdict != "" {
			line += ", which is " + string(shift.Verdict)
		}
		if shift.Earliest < shift.Latest {
			line += fmt.Sprintf(". It may have come anywhere from %s to %s", history.RunName(s.Points[shift.Earliest].Run), history.RunName(s.Points[shift.Latest].Run))
		}
		lines = append(lines, line+".")
	}
	last := "The last value is " + formatMetric(s.Metric, s.Points[len(s.Points)-1].Value)
	if s.Points[len(s.Points)-1].LeftOut != "" {
		last = "The last run is left out"
	}
	switch {
	case s.Method == history.TooFew:
		return []string{fmt.Sprintf("Too few runs to tell a shift from noise: it takes %d, and this has %d. %s.", h.FewestRuns(), s.Counted, last)}
	case len(lines) == 0:
		return []string{fmt.Sprintf("No shift of more than %.4g%% was found in %s. %s.", 100*h.Tolerance, quantity.FormatCount(s.Counted, "run"), last)}
	}
	return lines
}

// caveats say where the runs of a series were not alike. Of many such places they keep those at a shift, and the last few.
func caveats(s *history.Series) (lines []string) {
	const latest = 5
	unsaid := 0
	for i, p := range slices.Backward(s.Points) {
		atShift := slices.ContainsFunc(s.Shifts, func(shift history.Shift) bool { return shift.Earliest <= i && i <= shift.Latest })
		switch {
		case len(p.Changes) == 0:
		case atShift || len(lines) < latest:
			lines = append(lines, fmt.Sprintf("At %s: %s", history.RunName(p.Run), strings.Join(p.Changes, " ")))
		default:
			unsaid++
		}
	}
	if slices.Reverse(lines); unsaid > 0 {
		lines = append(lines, fmt.Sprintf("The conditions also changed at %s. -json has them all.", quantity.FormatCount(unsaid, "earlier run")))
	}
	if n := len(s.Points) - s.Counted; n > 0 {
		lines = append(lines, fmt.Sprintf("Left out: %d of %s.", n, quantity.FormatCount(len(s.Points), "run")))
	}
	return lines
}

//go:embed history.html
var historySource string

var historyTemplate = template.Must(template.Must(template.New("parts").Parse(pageSource)).New("history").Parse(historySource))

type historyPage struct {
	Totals          string
	Warnings        []string
	Shifted, Others []seriesSection
}

type seriesSection struct {
	Chart             *chart.Chart
	Findings, Caveats []string
	Runs              grid
	Worse             bool
}

// HistoryHTML writes a chart of each series, as a page that needs no other file.
func HistoryHTML(w io.Writer, h *history.History) error {
	p := historyPage{Totals: historyTotals(h), Warnings: h.Warnings}
	for i := range h.Series {
		s := &h.Series[i]
		section := seriesSection{
			Chart: seriesChart(s), Findings: findings(h, s), Caveats: caveats(s),
			Runs:  grid{Headings: []string{"Run", "Started", "Commit", "Labels", "Value", "Note"}, Rows: pointRows(s)},
			Worse: slices.ContainsFunc(s.Shifts, func(shift history.Shift) bool { return shift.Verdict == result.Worse }),
		}
		if len(s.Shifts) > 0 {
			p.Shifted = append(p.Shifted, section)
		} else {
			p.Others = append(p.Others, section)
		}
	}
	return historyTemplate.Execute(w, p)
}

func seriesChart(s *history.Series) *chart.Chart {
	var samples []chart.Sample
	for i, row := range pointRows(s) {
		p := &s.Points[i]
		tip := strings.Join(slices.DeleteFunc(row, func(cell string) bool { return cell == "" }), " · ")
		samples = append(samples, chart.Sample{Name: p.Run, Tip: tip, Value: p.Value, Doubtful: p.LeftOut != ""})
	}
	var levels []chart.Level
	var marks []chart.Mark
	for i := range s.Shifts {
		shift := &s.Shifts[i]
		if i == 0 {
			levels = []chart.Level{{Value: shift.Before}}
		}
		levels[i].To = shift.At
		levels = append(levels, chart.Level{From: shift.At, To: len(samples), Value: shift.After})
		marks = append(marks, chart.Mark{
			At: shift.At, Earliest: shift.Earliest, Latest: shift.Latest, Alarming: shift.Verdict == result.Worse,
			Text: history.RunName(s.Points[shift.At].Run) + ": " + shiftSize(shift),
		})
	}
	c := chart.Levels(seriesTitle(s), axisOfMetric(s.Metric), samples, levels, marks)
	if s.Lab.Simulated {
		c.Note = simulatedNotice
	}
	return c
}

// axisOfMetric takes the unit from the name.
func axisOfMetric(name string) chart.Quantity {
	switch {
	case strings.HasSuffix(name, "_bps"):
		return chart.Quantity{Name: "rate", Units: throughputAxis.Units}
	case strings.HasSuffix(name, "_ns") || strings.Contains(name, "_ns."):
		return chart.Quantity{Name: "time", Units: timeUnits}
	}
	return chart.Quantity{Name: "value", Units: []string{"units", "thousands", "millions", "billions"}}
}
