package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/chart"
	"github.com/rdmactl/rdmactl/internal/doctor"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/runner/result"
)

//go:embed checkup.html
var checkupSource string

var checkupTemplate = template.Must(template.Must(pageTemplate.Clone()).New("checkup").Parse(checkupSource))

type checkupPage struct {
	Lab            result.Lab
	Status         result.Status
	Totals, Notice string
	Findings       []headedFinding
	Notes          []string
	Charts         []*chart.Chart
	Grids          []grid
}

type headedFinding struct {
	health.Finding
	Headline string
}

// CheckupHTML writes one page that needs no other file, no script and no network.
func CheckupHTML(w io.Writer, c *doctor.Checkup) error {
	const mostProbes = 64
	p := checkupPage{
		Lab: c.Lab, Status: result.Fail, Totals: checkupTotals(c), Notes: c.Notes, Charts: suspectCharts(c),
		Grids: []grid{nicGrid(c, len(c.NICs)), cardGrid(c), probeGrid(c, mostProbes)},
	}
	if c.Healthy() {
		p.Status = result.Pass
	}
	if c.Lab.Simulated {
		p.Notice = simulatedNotice
	}
	for _, f := range c.Findings {
		p.Findings = append(p.Findings, headedFinding{f, headline(c, &f)})
	}
	return checkupTemplate.Execute(w, p)
}

func suspectCharts(c *doctor.Checkup) []*chart.Chart {
	g := doctor.Topology(c)
	if g == nil {
		return nil
	}
	var suspects []string
	for _, f := range c.Findings {
		suspects = append(suspects, f.Suspects...)
	}
	tiers := g.Tiers()
	rows := make([][]string, slices.Max(tiers)+1)
	for node, tier := range tiers {
		rows[tier] = append(rows[tier], g.Nodes[node])
	}
	edges := make([]chart.Edge, len(g.Cables))
	for i, cable := range g.Cables {
		from, to := g.Nodes[cable.From], g.Nodes[cable.To]
		if edges[i] = (chart.Edge{From: from, To: to, Tip: fmt.Sprintf("%s, %s ↔ %s", cable.Name, from, to)}); slices.Contains(suspects, cable.Name) {
			edges[i].Load = 1
		}
	}
	return []*chart.Chart{chart.Suspects("The fabric", rows, edges, suspects)}
}

// CheckupMarkdown writes the findings, and the slowest NICs and probes.
func CheckupMarkdown(w io.Writer, c *doctor.Checkup) error {
	var m markdown
	m.paragraph("Checkup:", checkupTotals(c))
	m.paragraph("Lab:", c.Lab.Name+", "+c.Lab.Description)
	for _, f := range c.Findings {
		m.paragraph(literal(headline(c, &f))+":", f.Message+"\nFix: "+f.Fix)
	}
	for _, g := range []grid{nicGrid(c, mostRows), probeGrid(c, mostRows)} {
		m.WriteString(literal(g.Title) + "\n\n")
		m.table(g.Headings, g.Rows)
		for _, note := range g.Notes {
			m.WriteString(literal(note) + "\n\n")
		}
	}
	for _, note := range c.Notes {
		m.paragraph("Note:", note)
	}
	return m.writeTo(w)
}

// CheckupJUnit writes a test for each NIC, and one for the cables and switches. A problem fails a test, and a warning is its output.
func CheckupJUnit(w io.Writer, c *doctor.Checkup) error {
	suite := &junitSuite{
		junitCounts: junitCounts{Name: "doctor"}, Timestamp: time.Now().UTC().Format(junitTime),
		Properties: []junitProperty{{"lab", c.Lab.Name}, {"lab.kind", c.Lab.Kind}, {"lab.simulated", fmt.Sprint(c.Lab.Simulated)}},
	}
	all := junitSuites{junitCounts: junitCounts{Name: "rdmactl"}, Suites: []*junitSuite{suite}}
	add := func(name, output string, probed bool, concerns func(*health.Finding) bool) {
		test := checkupCase(c, name, output, concerns)
		if test.Failure == nil && !probed {
			test.Skipped = &junitProblem{Message: "no probe measured it"}
		}
		suite.Cases = append(suite.Cases, test)
		suite.count(&test)
		all.count(&test)
	}
	for i := range c.NICs {
		n := &c.NICs[i]
		figures := fmt.Sprintf("sends %s, receives %s, round trip %s", rateCell(n.SendBPS, "nothing"), rateCell(n.ReceiveBPS, "nothing"), tripCell(n.LatencyNS, "unknown"))
		add(n.Name, figures, n.LatencyNS != nil, func(f *health.Finding) bool {
			return slices.Contains(f.Suspects, n.Name) || len(f.Suspects) == 0 && slices.Contains(f.Hosts, n.Host)
		})
	}
	add("cables and switches", strings.Join(c.Notes, "\n"), len(c.Probes) > 0, func(f *health.Finding) bool {
		return len(f.Hosts) == 0 || len(f.Suspects) > 0 && !slices.ContainsFunc(c.NICs, func(n doctor.NICCheckup) bool { return slices.Contains(f.Suspects, n.Name) })
	})
	return all.writeTo(w)
}

func checkupCase(c *doctor.Checkup, name, output string, concerns func(*health.Finding) bool) junitCase {
	test := junitCase{Name: name, Class: "doctor", Seconds: "0", Output: output + "\n"}
	if c.Lab.Simulated {
		test.Output += simulatedNotice + "\n"
	}
	for _, f := range c.Findings {
		if !concerns(&f) {
			continue
		}
		story := fmt.Sprintf("%s\n%s\nFix: %s\n", headline(c, &f), f.Message, f.Fix)
		switch {
		case f.Warning:
			test.Output += story
		case test.Failure == nil:
			firstLine, _, _ := strings.Cut(f.Message, "\n")
			test.Failure = &junitProblem{Type: string(f.Kind), Message: firstLine, Detail: story}
		default:
			test.Failure.Detail += story
		}
	}
	return test
}
