package report

import (
	_ "embed"
	"encoding/json"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/chart"
	"github.com/rdmactl/rdmactl/runner/result"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

type page struct {
	*result.Result
	Totals, Notice, Confidence string
	Subject                    string // the heading over traffics and programs
	Verdicts                   []verdictRow
	Scenarios                  grid
	Sweeps                     []sweep
	Sections                   []caseSection
}

type caseSection struct {
	*result.Case
	Open           bool
	Rows           [][]string
	Grids          []grid // about its programs and rails
	Aftermath      []string
	Diagnosis      string
	Gauges, Charts []*chart.Chart
	Resolved       string
}

// grid is a table of text. One with no rows is not shown.
type grid struct {
	Title    string
	Headings []string
	Rows     [][]string
	Notes    []string
}

// HTML writes one page that needs no other file, no script and no network.
func HTML(w io.Writer, r *result.Result) error {
	const mostOpen = 4 // beyond it only the cases that went wrong are unfolded
	const mostFiles = 100
	p := page{Result: r, Totals: totals(r), Subject: subjectHeading(r), Verdicts: verdictRows(r), Sweeps: sweeps(r)}
	p.Confidence, p.Scenarios = confidenceNote(p.Verdicts), scenarioGrid(r)
	if r.Lab.Simulated {
		p.Notice = simulatedNotice
	}
	for i := range r.Cases {
		c := &r.Cases[i]
		s := caseSection{
			Case: c, Rows: figureRows(c), Charts: caseCharts(c), Gauges: gaugeCharts(c.Failure),
			Open:      len(r.Cases) <= mostOpen || c.Status == result.Fail || c.Status == result.Error,
			Aftermath: slices.Concat(caseNotes(c), aftermath(c, mostFiles), abandonedNotes(c)),
			Grids: []grid{
				{Headings: []string{"Program", "Metric", "Value"}, Rows: programRows(c)},
				{Headings: verbsHeadings(), Rows: verbsRows(&c.Figures)},
				connectionsGrid(c),
				railsGrid(c),
			},
		}
		if c.Failure != nil {
			var diagnosis strings.Builder
			Printer{Out: &diagnosis}.clues(c.Failure)
			s.Diagnosis = diagnosis.String()
		}
		if c.Settings != nil {
			var resolved strings.Builder
			encoder := json.NewEncoder(&resolved)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false) // the template does that
			if err := encoder.Encode(c.Settings); err != nil {
				return err
			}
			s.Resolved = resolved.String()
		}
		p.Sections = append(p.Sections, s)
	}
	return pageTemplate.Execute(w, p)
}
