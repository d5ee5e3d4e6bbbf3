package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/doctor"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// mostRows keeps a checkup's tables short. They list the worst first.
const mostRows = 16

func checkupTotals(c *doctor.Checkup) string {
	warnings := 0
	for _, f := range c.Findings {
		if f.Warning {
			warnings++
		}
	}
	return quantity.FormatCount(len(c.Findings)-warnings, "problem") + ", " + quantity.FormatCount(warnings, "warning")
}

// headline has the labels of a finding's only host, which say where to walk to.
func headline(c *doctor.Checkup, f *health.Finding) string {
	level, places := "Problem", f.Suspects
	if f.Warning {
		level = "Warning"
	}
	if len(places) < len(f.Hosts) {
		places = f.Hosts
	}
	line := fmt.Sprintf("%s at %s (%s)", level, list(places), f.Kind)
	if labels := labelsOf(c, f.Hosts...); labels != "" {
		line += ", with " + labels
	}
	return line
}

// labelsOf is empty unless there is just one host.
func labelsOf(c *doctor.Checkup, hosts ...string) string {
	if at := slices.IndexFunc(c.Hosts, func(h doctor.HostCheckup) bool { return len(hosts) == 1 && h.Name == hosts[0] }); at >= 0 {
		return labelText(c.Hosts[at].Labels)
	}
	return ""
}

func rateCell(bps *float64, otherwise string) string {
	if bps == nil {
		return otherwise
	}
	return quantity.FormatBitRate(*bps)
}

func tripCell(ns *int64, otherwise string) string {
	if ns == nil {
		return otherwise
	}
	return quantity.FormatDuration(time.Duration(*ns))
}

// slower takes a missing rate for 0. Rates that differ by less than a table shows count as equal.
func slower(a, b *float64) float64 {
	return math.Round(500 * math.Log1p(min(*cmp.Or(a, new(0.0)), *cmp.Or(b, new(0.0)))))
}

func nicGrid(c *doctor.Checkup, most int) grid {
	g := grid{Title: "Each NIC's medians, the slowest first", Headings: []string{"NIC", "Sends", "Receives", "Round trip", "Errors that rose"}}
	nics := slices.SortedStableFunc(slices.Values(c.NICs), func(a, b doctor.NICCheckup) int {
		return cmp.Compare(slower(a.SendBPS, a.ReceiveBPS), slower(b.SendBPS, b.ReceiveBPS))
	})
	for _, n := range nics[:min(len(nics), most)] {
		g.Rows = append(g.Rows, []string{n.Name, rateCell(n.SendBPS, "-"), rateCell(n.ReceiveBPS, "-"), tripCell(n.LatencyNS, "-"), cmp.Or(doctor.FormatErrors(&n), "-")})
	}
	if len(nics) > most {
		g.Notes = []string{fmt.Sprintf("and %s that did no worse", quantity.FormatCount(len(nics)-most, "NIC"))}
	}
	return g
}

func cardGrid(c *doctor.Checkup) grid {
	g := grid{Title: "What each NIC is", Headings: []string{"NIC", "Labels", "Port", "Card"}}
	for i := range c.NICs {
		n := &c.NICs[i]
		g.Rows = append(g.Rows, []string{n.Name, labelsOf(c, n.Host), chosenText(n.Chosen), cardText(n)})
	}
	return g
}

func chosenText(c *doctor.ChosenPort) string {
	if c == nil {
		return "no device is open"
	}
	return fmt.Sprintf("%s port %d, %s at GID index %d, active MTU %d", c.Device, c.Port, c.Address, c.GIDIndex, c.MTU)
}

func cardText(n *doctor.NICCheckup) string {
	var facts []string
	for _, fact := range [][2]string{{"model ", n.Model}, {"firmware ", n.Firmware}, {"driver ", n.Driver}, {fmt.Sprintf("x%d at ", n.PCIeWidth), n.PCIeSpeed}} {
		if fact[1] != "" {
			facts = append(facts, fact[0]+fact[1])
		}
	}
	return strings.Join(facts, ", ")
}

// probeTotals tells pairs from probes, since a pair may be probed under several flow labels.
func probeTotals(probes []doctor.Probe) string {
	pairs := map[[2]string]bool{}
	for i := range probes {
		pairs[probes[i].NICs] = true
	}
	text := fmt.Sprintf("Probed %s in %s", quantity.FormatCount(len(pairs), "pair"), quantity.FormatCount(probes[len(probes)-1].Round, "round"))
	if len(probes) > len(pairs) {
		text += fmt.Sprintf(", with %d probes", len(probes))
	}
	return text
}

func probeGrid(c *doctor.Checkup, most int) grid {
	if len(c.Probes) == 0 {
		return grid{Title: "No pair of hosts could be probed."}
	}
	g := grid{
		Title:    probeTotals(c.Probes) + ". Median round trips and bandwidth, the slowest first",
		Headings: []string{"Pair", "Small", "Full-size", "There", "Back", "Through"},
	}
	probes := slices.SortedStableFunc(slices.Values(c.Probes), func(a, b doctor.Probe) int {
		return cmp.Or(cmp.Compare(slower(a.BandwidthBPS[0], a.BandwidthBPS[1]), slower(b.BandwidthBPS[0], b.BandwidthBPS[1])),
			cmp.Compare(*cmp.Or(b.LargeNS, new(int64(math.MaxInt64))), *cmp.Or(a.LargeNS, new(int64(math.MaxInt64)))))
	})
	for _, p := range probes[:min(len(probes), most)] {
		// The switches on the way of the slower transfer.
		from := 0
		if slower(p.BandwidthBPS[1], p.BandwidthBPS[1]) < slower(p.BandwidthBPS[0], p.BandwidthBPS[0]) {
			from = 1
		}
		through := strings.TrimSuffix(strings.TrimPrefix(p.Paths[from], p.NICs[from]+" → "), " → "+p.NICs[1-from])
		g.Rows = append(g.Rows, []string{
			p.NICs[0] + " ↔ " + p.NICs[1], tripCell(p.SmallNS, "failed"), tripCell(p.LargeNS, "failed"),
			rateCell(p.BandwidthBPS[0], "-"), rateCell(p.BandwidthBPS[1], "-"), cmp.Or(through, "-"),
		})
	}
	if len(probes) > most {
		g.Notes = []string{fmt.Sprintf("and %s that did no worse", quantity.FormatCount(len(probes)-most, "probe"))}
	}
	return g
}
