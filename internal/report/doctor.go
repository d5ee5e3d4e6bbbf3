package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/doctor"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Checkup prints each host, the probes, and each finding with its fix.
func (p Printer) Checkup(c *doctor.Checkup) {
	p.printf("Lab %q: %s\n", c.Lab.Name, c.Lab.Description)
	for i := range c.Hosts {
		p.hostCheckup(&c.Hosts[i])
	}
	p.probes(c.Probes)
	warnings := 0
	for _, f := range c.Findings {
		level := "Problem"
		if f.Warning {
			level, warnings = "Warning", warnings+1
		}
		p.printf("\n%s at %s (%s)\n", level, list(f.Hosts), f.Kind)
		p.indented(f.Message)
		p.indented("Fix: " + f.Fix)
	}
	p.printf("\n%s, %s.\n", quantity.FormatCount(len(c.Findings)-warnings, "problem"), quantity.FormatCount(warnings, "warning"))
}

func (p Printer) hostCheckup(h *doctor.HostCheckup) {
	needs := "needs " + quantity.FormatBytes(h.LockedBytes)
	if c := h.Chosen; c == nil {
		p.printf("\n%s: no device is open\n  memlock: %s\n", h.Name, needs)
	} else {
		limit := "no limit"
		if c.MemlockBytes != nil {
			limit = "limit " + quantity.FormatBytes(*c.MemlockBytes)
		}
		p.printf("\n%s: %s port %d, %s at GID index %d, active MTU %d\n", h.Name, c.Device, c.Port, c.Address, c.GIDIndex, c.MTU)
		p.printf("  memlock: %s, %s\n", needs, limit)
	}
	for i := range h.Ports {
		port := &h.Ports[i]
		p.printf("  %s port %d: %s\n", port.Device, port.Number, portFacts(port))
		if c := h.Chosen; c == nil || c.Device == port.Device && c.Port == port.Number {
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

// probes lists the worst pairs first, since a large lab has too many to show.
func (p Printer) probes(probes []doctor.Probe) {
	const most = 16
	if len(probes) == 0 {
		p.printf("\nNo pair of hosts could be probed.\n")
		return
	}
	p.printf("\nProbed %s in %s. Median round trips:\n", quantity.FormatCount(len(probes), "pair"), quantity.FormatCount(probes[len(probes)-1].Round, "round"))
	badness := func(probe doctor.Probe) int64 { return *cmp.Or(probe.LargeNS, new(int64(1<<62))) }
	probes = slices.SortedStableFunc(slices.Values(probes), func(a, b doctor.Probe) int { return cmp.Compare(badness(b), badness(a)) })
	cell := func(ns *int64) string {
		if ns == nil {
			return "failed"
		}
		return quantity.FormatDuration(time.Duration(*ns))
	}
	rows := newTable("Pair", "Small", "Full-size")
	rows.alignRight(2, 3)
	for _, probe := range probes[:min(len(probes), most)] {
		rows.add(probe.Hosts[0]+" ↔ "+probe.Hosts[1], cell(probe.SmallNS), cell(probe.LargeNS))
	}
	p.table(rows)
	if len(probes) > most {
		p.printf("and %s that did no worse\n", quantity.FormatCount(len(probes)-most, "pair"))
	}
}
