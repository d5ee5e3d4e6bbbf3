// Package report prints plans and results, for people and for other programs.
package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Printer writes text for a terminal or a log.
type Printer struct {
	Out   io.Writer
	Color bool
}

// printf escapes all that it prints, since users and their programs wrote much of it.
func (p Printer) printf(format string, args ...any) {
	fmt.Fprintf(termtext.Writer{Out: p.Out}, format, args...)
}

// styled is text that has been escaped, and may since have been coloured.
type styled string

func (p Printer) print(s styled) { fmt.Fprint(p.Out, s) }

func (p Printer) status(s result.Status) styled {
	color := text.FgYellow
	switch s {
	case result.Pass:
		color = text.FgGreen
	case result.Fail, result.Error:
		color = text.FgRed
	}
	return p.paint(color, string(s))
}

func (p Printer) paint(color text.Color, s string) styled {
	if s = termtext.Line(s); !p.Color {
		return styled(s)
	}
	return styled(color.EscapeSeq() + s + text.EscapeReset)
}

// Case prints how a case ended, with the reason if it failed.
func (p Printer) Case(c *result.Case) {
	p.printf("%s: ", c.Name)
	p.print(p.status(c.Status))
	switch {
	case c.Failure != nil && c.Status == result.Pass:
		p.printf(" (failed with %s, as expected)\n", c.Failure.Cause)
		p.indented(c.Failure.Message)
	case c.Failure != nil:
		p.printf(" (%s)\n", c.Failure.Cause)
		p.indented(c.Failure.Message)
		p.clues(c.Failure)
	default:
		p.printf("\n")
	}
	p.indented(c.Error)
	p.indented(fabricLine(c.Fabric))
	p.indented(strings.Join(caseNotes(c), "\n"))
	p.programs(c)
	p.indented(strings.Join(abandonedNotes(c), "\n"))
	for _, warning := range c.Warnings {
		p.indented("Warning: " + warning)
	}
}

func (p Printer) indented(lines string) {
	for line := range strings.Lines(lines) {
		p.printf("  %s\n", strings.TrimSuffix(line, "\n"))
	}
}

// clues prints what a failure has besides its message.
func (p Printer) clues(f *result.Failure) {
	if len(f.WaitCycle) > 0 {
		p.indented("Wait cycle: " + strings.Join(f.WaitCycle, "; ") + ".")
	}
	for _, end := range f.Ends {
		if len(end.Ledger.Events) > 0 {
			p.printf("  Last events at %s:\n", end.Host)
		}
		for _, e := range end.Ledger.Events {
			p.printf("    %9s ago  %s: %d\n", quantity.FormatDuration(e.Ago), e.Kind, e.Value)
		}
	}
	if f.Rerun != "" {
		p.indented("Rerun: " + f.Rerun)
	}
}

// Summary prints the lab, a row for each traffic and program of each case, and the totals.
func (p Printer) Summary(r *result.Result) {
	p.scenarios(r)
	p.printf("\nLab %q", r.Lab.Name)
	if r.Lab.Description != "" {
		p.printf(": %s", r.Lab.Description)
	}
	p.printf("\n")
	p.devices(r)

	rows := newTable("Case", "Status", subjectHeading(r), "Messages", "Throughput", "p50", "p99", "Stalls")
	rows.alignRight(4, 8)
	for i := range r.Cases {
		c := &r.Cases[i]
		lead := table.Row{c.Name, p.status(c.Status)}
		for _, row := range figureRows(c) {
			for _, cell := range row {
				lead = append(lead, cell)
			}
			rows.add(lead...)
			lead = table.Row{"", ""}
		}
	}
	p.table(rows)
	p.otherMetrics(r)
	p.verdicts(verdictRows(r), true)
	p.checks(r)
	p.printf("%s\n", totals(r))
}

// devices prints what was chosen for each host, on a lab where that was a choice.
func (p Printer) devices(r *result.Result) {
	const most = 8
	at := slices.IndexFunc(r.Cases, func(c result.Case) bool { return len(c.Hosts) > 0 })
	if r.Lab.Simulated || at < 0 {
		return
	}
	hosts := r.Cases[at].Hosts
	for i, name := range slices.Sorted(maps.Keys(hosts)) {
		if i == most {
			p.printf("  and %d more hosts\n", len(hosts)-most)
			return
		}
		if h := hosts[name]; h != nil && h.Rails != nil {
			for _, rail := range h.Rails {
				p.printf("  %s: %s port %d, %s\n", rail.Name, rail.Device, rail.Port, rail.Address)
			}
		} else if h != nil {
			p.printf("  %s: %s port %d, %s\n", name, h.Device, h.Port, h.Address)
		}
	}
}

const notMeasured = "-"

// trafficCells are medians, but for the stalls: the most of any run.
func trafficCells(c *result.Case, name string) table.Row {
	t := c.Traffic[name]
	cells := table.Row{notMeasured, notMeasured, notMeasured, notMeasured, notMeasured}
	if t == nil {
		return cells
	}
	stalls := t.Stalls
	for i := range c.Runs {
		if ofRun := c.Runs[i].Traffic[name]; ofRun != nil {
			stalls = max(stalls, ofRun.Stalls)
		}
	}
	cells[0], cells[4] = t.MessagesDelivered, stalls
	if t.ThroughputBPS != nil {
		cells[1] = quantity.FormatBitRate(*t.ThroughputBPS)
	}
	if l := t.LatencyNS; l != nil {
		cells[2], cells[3] = quantity.FormatDuration(time.Duration(l.P50)), quantity.FormatDuration(time.Duration(l.P99))
	}
	return cells
}

func countByStatus(r *result.Result) map[result.Status]int {
	counts := map[result.Status]int{}
	for i := range r.Cases {
		counts[r.Cases[i].Status]++
	}
	return counts
}

func totals(r *result.Result) string {
	counts := countByStatus(r)
	line := fmt.Sprintf("%d passed, %d failed", counts[result.Pass], counts[result.Fail])
	for _, other := range []struct {
		status result.Status
		words  string
	}{{result.Error, "could not run"}, {result.Skipped, "skipped"}, {result.Interrupted, "interrupted"}} {
		if n := counts[other.status]; n > 0 {
			line += fmt.Sprintf(", %d %s", n, other.words)
		}
	}
	if r.Lab.Simulated {
		line += ", on the simulator"
	}
	return line + checkTotals(r) + "." + shardNotice(r)
}

// figureRows has the name and main figures of each traffic and program, or one empty row.
func figureRows(c *result.Case) (rows [][]string) {
	names := slices.Sorted(maps.Keys(c.Traffic))
	if len(names)+len(c.Program) == 0 {
		names = []string{""}
	}
	for _, name := range names {
		row := []string{name}
		for _, cell := range trafficCells(c, name) {
			row = append(row, fmt.Sprint(cell))
		}
		rows = append(rows, row)
	}
	return append(rows, headlineRows(c)...)
}
