package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Difference prints how one result differs from another.
func (p Printer) Difference(d *compare.Difference) {
	for _, warning := range d.Warnings {
		p.print(p.paint(text.FgYellow, "Warning:"))
		p.printf(" %s\n", warning)
	}
	for _, name := range d.Broken {
		p.printf("%s passed, and now ", name)
		p.print(p.paint(text.FgRed, "fails") + ".\n")
	}
	p.verdicts(differenceRows(d), false)
	for _, reason := range d.NotJudged {
		p.print(p.paint(text.FgRed, "Cannot judge:"))
		p.printf(" %s\n", reason)
	}
	p.printf("%s\n", differenceTotals(d))
}

type differencePage struct {
	*compare.Difference
	Totals, Notice, Confidence string
	Verdicts                   []verdictRow
}

// DifferenceHTML writes how one result differs from another, as a page that needs no other file.
func DifferenceHTML(w io.Writer, d *compare.Difference) error {
	p := differencePage{Difference: d, Totals: differenceTotals(d), Verdicts: differenceRows(d)}
	p.Confidence = confidenceNote(p.Verdicts)
	if d.Simulated {
		p.Notice = simulatedNotice
	}
	return pageTemplate.ExecuteTemplate(w, "difference", p)
}

func differenceTotals(d *compare.Difference) string {
	counts := map[result.Verdict]int{}
	for i := range d.Comparisons {
		counts[d.Comparisons[i].Verdict]++
	}
	line := fmt.Sprintf("%d worse, %d better, %d equivalent, %d inconclusive",
		counts[result.Worse], counts[result.Better], counts[result.Equivalent], counts[result.Inconclusive])
	if len(d.Broken) > 0 {
		line += fmt.Sprintf("; %s newly failing", quantity.FormatCount(len(d.Broken), "case"))
	}
	var leftOut []string
	count := func(n int, noun string) {
		if n > 0 {
			leftOut = append(leftOut, quantity.FormatCount(n, noun))
		}
	}
	count(d.LeftOut.Cases, "case")
	count(d.LeftOut.Programs, "program")
	count(d.LeftOut.Figures, "figure")
	count(d.LeftOut.Checks, "check")
	if len(leftOut) > 0 {
		line += "; " + strings.Join(leftOut, " and ") + " left out"
	}
	if d.Simulated {
		line += ", on the simulator"
	}
	return line + "."
}
