package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/doctor"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Checkup prints each host, the probes, and each finding with its fix.
func (p Printer) Checkup(c *doctor.Checkup) {
	p.printf("Lab %q: %s\n", c.Lab.Name, c.Lab.Description)
	nics := map[string][]*doctor.NICCheckup{}
	for i := range c.NICs {
		nics[c.NICs[i].Host] = append(nics[c.NICs[i].Host], &c.NICs[i])
	}
	for i := range c.Hosts {
		p.hostCheckup(&c.Hosts[i], nics[c.Hosts[i].Name])
	}
	if p.checkupGrid(probeGrid(c, mostRows)); len(c.Probes) > 0 {
		p.checkupGrid(nicGrid(c, mostRows))
	}
	p.printf("\n")
	for _, note := range c.Notes {
		p.printf("%s\n", note)
	}
	for _, f := range c.Findings {
		p.printf("\n%s\n", headline(c, &f))
		p.indented(f.Message)
		p.indented("Fix: " + f.Fix)
	}
	p.printf("\n%s.\n", checkupTotals(c))
}

func (p Printer) hostCheckup(h *doctor.HostCheckup, nics []*doctor.NICCheckup) {
	p.printf("\n")
	for _, n := range nics {
		p.printf("%s: %s\n", n.Name, chosenText(n.Chosen))
		if card := cardText(n); card != "" {
			p.printf("  %s\n", card)
		}
	}
	memlock := "needs " + quantity.FormatBytes(h.LockedBytes)
	if c := h.Chosen; c != nil && c.MemlockBytes != nil {
		memlock += ", limit " + quantity.FormatBytes(*c.MemlockBytes)
	} else if c != nil {
		memlock += ", no limit"
	}
	p.printf("  memlock: %s\n", memlock)
	for i := range h.Ports {
		port := &h.Ports[i]
		p.printf("  %s port %d: %s\n", port.Device, port.Number, portFacts(port))
		if slices.ContainsFunc(nics, func(n *doctor.NICCheckup) bool {
			return n.Chosen == nil || n.Chosen.Device == port.Device && n.Chosen.Port == port.Number
		}) {
			for _, gid := range port.GIDs {
				p.printf("    GID %d: %s (%s)\n", gid.Index, gid.Address, gid.Type)
			}
		}
	}
}

func portFacts(port *verbs.Port) string {
	facts := []string{port.State, port.LinkLayer, port.Rate, port.Netdev}
	if port.NetdevMTU != nil {
		facts[3] += fmt.Sprintf(" with MTU %d", *port.NetdevMTU)
	}
	if port.NUMANode != nil {
		facts = append(facts, fmt.Sprintf("NUMA node %d", *port.NUMANode))
	} else {
		facts = append(facts, "no NUMA node")
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")
}

func (p Printer) checkupGrid(g grid) {
	if len(g.Rows) == 0 {
		p.printf("\n%s\n", g.Title)
		return
	}
	p.printf("\n%s:\n", g.Title)
	rows := newTable(cellsOf(g.Headings)...)
	rows.alignRight(2, len(g.Headings)-1)
	for _, row := range g.Rows {
		rows.add(cellsOf(row)...)
	}
	p.table(rows)
	for _, note := range g.Notes {
		p.printf("%s\n", note)
	}
}

func cellsOf(texts []string) (cells []any) {
	for _, text := range texts {
		cells = append(cells, text)
	}
	return cells
}
