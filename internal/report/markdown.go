package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/runner/result"
)

// markdown is a document under construction. Whatever a user named goes through literal.
type markdown struct{ strings.Builder }

// Entities, unlike backslashes, are text to every renderer and in every position.
var markdownEscapes = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", "|", "&#124;", `\`, "&#92;", "`", "&#96;", "*", "&#42;", "~", "&#126;",
	"](", "]&#40;", "[^", "[&#94;", "$", "&#36;", zeroWidthSpace, "&#8203;", "\r", " ", "\n", "<br>",
)

// An underscore within a word is never emphasis.
var edgeUnderscores = regexp.MustCompile(`\b_+|_+\b`)

// Links, mentions, references to issues and emoji are found after entities are
// decoded, so only an invisible character in their midst keeps them text.
const zeroWidthSpace = "\u200b"

var (
	linkStart = regexp.MustCompile(`(?i)(:)(//)|(@)|(www)(\.)|(#|\bGH-)(\d)`)
	emoji     = regexp.MustCompile(`(:[\w+-]+)+:`)
)

func literal(s string) string {
	s = linkStart.ReplaceAllString(s, "${1}${3}${4}${6}"+zeroWidthSpace+"${2}${5}${7}")
	s = emoji.ReplaceAllStringFunc(s, func(codes string) string {
		return strings.ReplaceAll(codes[:len(codes)-1], ":", ":"+zeroWidthSpace) + ":"
	})
	return edgeUnderscores.ReplaceAllStringFunc(markdownEscapes.Replace(s), func(run string) string {
		return strings.Repeat("&#95;", len(run))
	})
}

func (m *markdown) paragraph(lead, text string) {
	fmt.Fprintf(m, "**%s** %s\n\n", lead, literal(text))
}

func (m *markdown) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	for _, row := range slices.Concat([][]string{header, slices.Repeat([]string{"---"}, len(header))}, rows) {
		for _, cell := range row {
			fmt.Fprintf(m, "| %s ", literal(cell))
		}
		m.WriteString("|\n")
	}
	m.WriteString("\n")
}

func (m *markdown) confidence(rows []verdictRow) {
	if note := confidenceNote(rows); note != "" {
		m.WriteString(note + "\n\n")
	}
}

func (m *markdown) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
	return err
}

// DifferenceMarkdown writes how one result differs from another, for a pull request.
func DifferenceMarkdown(w io.Writer, d *compare.Difference) error {
	var m markdown
	m.paragraph("Result:", differenceTotals(d))
	for _, name := range d.Broken {
		m.paragraph("Newly failing:", name)
	}
	for _, reason := range d.NotJudged {
		m.paragraph("Cannot judge:", reason)
	}
	var cells [][]string
	rows := differenceRows(d)
	for _, v := range rows {
		cells = append(cells, []string{v.Case, v.Metric, v.Before(), v.After(), v.Changed(), v.Finding()})
	}
	m.table([]string{"Case", "Metric", "Old", "New", "Change", "Verdict"}, cells)
	m.confidence(rows)
	for _, warning := range d.Warnings {
		m.paragraph("Warning:", warning)
	}
	return m.writeTo(w)
}

// Markdown writes a result's verdicts, figures and failures.
func Markdown(w io.Writer, r *result.Result) error {
	var m markdown
	m.paragraph("Result:", totals(r))
	m.paragraph("Lab:", r.Lab.Name+", "+r.Lab.Description)
	if r.Error != "" {
		m.paragraph("Error:", r.Error)
	}
	m.checks(r)
	var cells [][]string
	rows := verdictRows(r)
	for _, v := range rows {
		cells = append(cells, []string{v.Case, v.Baseline, v.Metric, v.Before(), v.After(), v.Changed(), v.Finding()})
	}
	m.table([]string{"Case", "Against", "Metric", "Baseline", "This case", "Change", "Verdict"}, cells)
	m.confidence(rows)
	cells = nil
	for i := range r.Cases {
		for _, row := range figureRows(&r.Cases[i]) {
			cells = append(cells, append([]string{r.Cases[i].Name, string(r.Cases[i].Status)}, row...))
		}
	}
	m.table([]string{"Case", "Status", subjectHeading(r), "Messages", "Throughput", "p50", "p99", "Stalls"}, cells)
	m.table([]string{"Case", "Program", "Other metrics"}, otherMetricRows(r))
	cells = nil
	for i := range r.Cases {
		for _, row := range verbsRows(&r.Cases[i].Figures) {
			cells = append(cells, append([]string{r.Cases[i].Name}, row...))
		}
	}
	m.table(append([]string{"Case"}, verbsHeadings()...), cells)
	m.table(fabricHeadings, fabricRows(r))
	scenarios := scenarioGrid(r)
	m.table(scenarios.Headings, scenarios.Rows)
	for i := range r.Cases {
		c := &r.Cases[i]
		if c.Status == result.Fail && c.Failure != nil {
			m.paragraph("Failed:", fmt.Sprintf("%s (%s). %s", c.Name, c.Failure.Cause, c.Failure.Message))
		} else if c.Error != "" {
			m.paragraph("Error:", c.Name+": "+c.Error)
		}
		for _, note := range slices.Concat(caseNotes(c), aftermath(c, mostListed), abandonedNotes(c)) {
			m.paragraph("Note:", c.Name+": "+note)
		}
		for _, warning := range c.Warnings {
			m.paragraph("Warning:", c.Name+": "+warning)
		}
	}
	return m.writeTo(w)
}
