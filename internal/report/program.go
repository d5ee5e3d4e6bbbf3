package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// programs prints the last that each of a case's programs told of itself, what the
// observer counted, and what became of the program.
func (p Printer) programs(c *result.Case) {
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		program := c.Program[name]
		if program == nil {
			continue
		}
		var words []string
		if program.Progress != nil {
			words = append(words, "progress="+strconv.FormatFloat(*program.Progress, 'g', 12, 64))
		}
		for _, key := range slices.Sorted(maps.Keys(program.Metrics)) {
			shown := "null"
			if value := program.Metrics[key]; value != nil {
				shown = formatMetric(key, value)
			}
			words = append(words, termtext.Line(key)+"="+shown)
		}
		if len(words) > 0 {
			p.printf("  program %q: %s\n", name, line(words))
		}
		if program.Verbs != nil {
			p.printf("  program %q, observed: %s\n", name, line(verbsWords(&c.Figures, name)))
		}
	}
	for _, note := range aftermath(c, mostListed) {
		p.indented(note)
	}
}

// aftermath has the notes on the traffic. It then tells of each program's restarts, and names some of its
// files. For those it covers every run, since the one with a core need not be the first.
func aftermath(c *result.Case, mostFiles int) (notes []string) {
	notes = trafficNotes(c)
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		var restarts int
		var files []string
		for _, run := range c.EachRun() {
			if program := run.Program[name]; program != nil {
				restarts, files = restarts+program.Restarts, append(files, program.Collected...)
			}
		}
		var over string
		if len(c.Runs) > 1 {
			over = fmt.Sprintf(" in %d runs", len(c.Runs))
		}
		if restarts > 0 {
			notes = append(notes, fmt.Sprintf("Program %q had %s%s.", name, quantity.FormatCount(restarts, "restart"), over))
		}
		if len(files) == 0 {
			continue
		}
		note := fmt.Sprintf("Program %q left %s%s:", name, quantity.FormatCount(len(files), "file"), over)
		for _, file := range files[:min(len(files), mostFiles)] {
			note += "\n  " + termtext.Line(file)
		}
		if len(files) > mostFiles {
			note += fmt.Sprintf("\n  and %d more", len(files)-mostFiles)
		}
		notes = append(notes, note)
	}
	return notes
}

func programRows(c *result.Case) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		if program := c.Program[name]; program != nil {
			for _, key := range slices.Sorted(maps.Keys(program.Metrics)) {
				rows = append(rows, []string{name, key, formatMetric(key, program.Metrics[key])})
			}
		}
	}
	return rows
}

// subjectHeading is that of the column which names the rows of figureRows.
func subjectHeading(r *result.Result) string {
	if slices.ContainsFunc(r.Cases, func(c result.Case) bool { return len(c.Program) > 0 }) {
		return "Traffic or program"
	}
	return "Traffic"
}

// headlineRows has the same columns for each program as a traffic has.
func headlineRows(c *result.Case) (rows [][]string) {
	cell := func(path []string) string {
		if value, measured := c.Number(path...); measured {
			// The program's own name says nothing of the unit.
			return formatMetric(metric.Metric{Path: path[2:]}.Name(), &value)
		}
		return notMeasured
	}
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		stalls, most := notMeasured, 0
		for _, run := range c.EachRun() {
			if program := run.Program[name]; program != nil {
				most = max(most, program.Stalls)
				stalls = strconv.Itoa(most)
			}
		}
		h := metric.OfProgram(&c.Figures, name)
		rows = append(rows, []string{"program " + name, cell(h.Messages), cell(h.Throughput), cell(h.P50), cell(h.P99), stalls})
	}
	return rows
}

// otherMetricRows has a case, a program, and those of its metrics that no column shows.
func otherMetricRows(r *result.Result) (rows [][]string) {
	const most = 16
	for i := range r.Cases {
		c := &r.Cases[i]
		for _, name := range slices.Sorted(maps.Keys(c.Program)) {
			program, h := c.Program[name], metric.OfProgram(&c.Figures, name)
			if program == nil {
				continue
			}
			var others []string
			for _, key := range slices.Sorted(maps.Keys(program.Metrics)) {
				if !h.Shows("program", name, "metrics", key) {
					others = append(others, termtext.Line(key)+"="+formatMetric(key, program.Metrics[key]))
				}
			}
			if len(others) > most {
				others = append(others[:most], fmt.Sprintf("and %d more", len(others)-most))
			}
			if len(others) > 0 {
				rows = append(rows, []string{c.Name, name, strings.Join(others, ", ")})
			}
		}
	}
	return rows
}

func (p Printer) otherMetrics(r *result.Result) {
	const width = 72
	rows := otherMetricRows(r)
	if len(rows) == 0 {
		return
	}
	t := newTable("Case", "Program", "Other metrics")
	for _, row := range rows {
		t.add(row[0], row[1], text.WrapSoft(row[2], width))
	}
	p.table(t)
}
