package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr"
)

// mostListed bounds a list of flows or hosts.
const mostListed = 8

// Plans prints those of a suite, or a lone spec's.
func (p Printer) Plans(plans []*plan.Plan) {
	cases := 0
	for i, whole := range plans {
		if i > 0 {
			p.printf("\n")
		}
		if dir := plan.OriginOf(whole).Dir; dir != "." || len(plans) > 1 {
			p.printf("Spec %s\n", dir)
		}
		p.Plan(whole)
		for i := range whole.Cases {
			if whole.Cases[i].Enabled {
				cases++
			}
		}
	}
	if len(plans) > 1 {
		p.printf("\nSuite: %s in %d specs.\n", quantity.FormatCount(cases, "case"), len(plans))
	}
}

// Plan prints each case with its flows, its resolved settings and the memory
// that it locks.
func (p Printer) Plan(whole *plan.Plan) {
	p.printf("Lab %q (%s)", whole.Lab.Name, whole.Lab.Kind)
	if whole.Lab.Kind == plan.LabSim {
		p.printf(", latency %s", quantity.FormatDuration(whole.Lab.Latency))
	}
	p.printf("\n")
	var rails []plan.Host
	for i := range whole.Hosts {
		rails = append(rails, plan.Rails(&whole.Hosts[i])...)
	}
	for _, g := range groupHosts(rails, func(i int) string { return placement(&rails[i]) }) {
		p.printf("  %s: %s\n", g.hosts, g.value)
	}
	p.planLabels(whole)
	p.planTopology(whole)
	enabled := 0
	for i := range whole.Cases {
		c := &whole.Cases[i]
		if !c.Enabled {
			p.printf("\n%s: skipped\n", c.Name)
			continue
		}
		enabled++
		p.planCase(whole, c)
	}
	p.planChecks(whole)
	p.printf("\nPlan: %s on %s.\n", quantity.FormatCount(enabled, "case"), quantity.FormatCount(len(whole.Hosts), "host"))
}

func (p Printer) planLabels(whole *plan.Plan) {
	groups := groupHosts(whole.Hosts, func(i int) string { return labelText(whole.Hosts[i].Labels) })
	if groups = slices.DeleteFunc(groups, func(g hostGroup) bool { return g.value == "" }); len(groups) > 0 {
		p.printf("\nLabels\n")
	}
	for _, g := range groups {
		p.printf("  %s: %s\n", g.hosts, g.value)
	}
}

func (p Printer) planCase(whole *plan.Plan, c *plan.Case) {
	p.printf("\n%s: %s\n", c.Name, line(setting.Scenario.Show(c)))
	p.indented(c.Description)
	if len(c.Tags) > 0 {
		p.printf("  tags: %s\n", strings.Join(c.Tags, ", "))
	}
	if config := plan.Fabric(c); config != nil {
		p.printf("  fabric: %s\n", line(setting.Fabric.Show(config)))
	}
	for i := range c.Traffic {
		p.planTraffic(whole, &c.Traffic[i])
	}
	for i := range c.Programs {
		program := &c.Programs[i]
		p.printf("  program %q on %s: %s\n", program.Name, whole.Hosts[program.Host].Name, programLine(program, c))
	}
	for i := range c.Faults {
		f := &c.Faults[i]
		p.printf("  fault %q on %s: %s\n", f.Kind, plan.SiteName(whole, f), line(setting.Fault.Show(&f.Fault)))
	}
	if len(c.Traffic) == 0 {
		return // what a program locks is not known
	}
	locked := layout.LockedBytes(whole, c)
	p.printf("  locked memory\n")
	for _, g := range groupHosts(whole.Hosts, func(i int) string { return quantity.FormatBytes(locked[i]) }) {
		p.printf("    %s: %s\n", g.hosts, g.value)
	}
}

func (p Printer) planTraffic(whole *plan.Plan, t *plan.Traffic) {
	p.printf("  traffic %q: %s\n", t.Name, line(setting.Traffic.Show(&t.Workload)))
	arrow, flows := " → ", len(t.Connections)
	if t.Bidirectional {
		arrow, flows = " ↔ ", 2*flows
	}
	var pairs []string
	var ends []endGroup
	for _, c := range t.Connections {
		pairs = append(pairs, plan.EndName(whole, c.From)+arrow+plan.EndName(whole, c.To))
		ends = addEnd(ends, plan.EndName(whole, c.From), c.From.Settings, c.To.Settings)
		ends = addEnd(ends, plan.EndName(whole, c.To), c.To.Settings, c.From.Settings)
	}
	p.printf("    %s: %s\n", quantity.FormatCount(flows, "flow"), list(countRuns(pairs)))
	for _, g := range ends {
		p.printf("    at %s\n", list(g.hosts))
		for _, text := range endLines(g.settings, t.Pattern, whole.Lab.Kind == plan.LabSim) {
			p.printf("      %s\n", text)
		}
	}
}

// endGroup is the hosts whose ends of a traffic have the same settings.
type endGroup struct {
	settings msgr.Settings
	hosts    []string
}

// addEnd files an end under its settings, after the two ends have met halfway.
func addEnd(groups []endGroup, host string, local, peer *msgr.Settings) []endGroup {
	s := *local
	s.QP.MTU, s.Segmentation.Size = rules.PathMTU(&local.QP, &peer.QP), rules.SegmentSize(local, peer)
	at := slices.IndexFunc(groups, func(g endGroup) bool { return g.settings == s })
	if at < 0 {
		return append(groups, endGroup{s, []string{host}})
	}
	if !slices.Contains(groups[at].hosts, host) {
		groups[at].hosts = append(groups[at].hosts, host)
	}
	return groups
}

type hostGroup struct{ hosts, value string }

func groupHosts(hosts []plan.Host, value func(host int) string) (groups []hostGroup) {
	var order []string
	names := map[string][]string{}
	for i := range hosts {
		v := value(i)
		if names[v] == nil {
			order = append(order, v)
		}
		names[v] = append(names[v], hosts[i].Name)
	}
	for _, v := range order {
		groups = append(groups, hostGroup{list(names[v]), v})
	}
	return groups
}

// countRuns writes neighbours that are alike once, with their number.
func countRuns(items []string) (runs []string) {
	for len(items) > 0 {
		n := 1
		for n < len(items) && items[n] == items[0] {
			n++
		}
		if runs = append(runs, items[0]); n > 1 {
			runs[len(runs)-1] += " ×" + strconv.Itoa(n)
		}
		items = items[n:]
	}
	return runs
}

func list(items []string) string {
	if len(items) <= mostListed {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:mostListed], ", "), len(items)-mostListed)
}
