package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/selftest"
)

// Selftest prints Markdown that reads well as it is, so that it can be pasted into a bug report.
func (p Printer) Selftest(r *selftest.Report) {
	p.printf("rdmactl %s selftest. Lab: %s\n\n", r.Version, r.Lab)
	headings := []string{"Experiment", "Simulator"}
	for i, g := range r.Groups {
		name := fmt.Sprint("Device ", i+1)
		headings = append(headings, name)
		p.printf("- %s (%s): %s, driver %s, firmware %s, %s, MTU %d\n", name, list(g.Devices),
			cmp.Or(g.Hardware, "unknown hardware"), cmp.Or(g.Driver, "unknown"), cmp.Or(g.Firmware, "unknown"), g.LinkLayer, g.MTU)
		if g.Error != "" {
			p.printf("  - Not finished: %s\n", oneLine(g.Error))
		}
	}
	if len(r.Differences) > 0 {
		p.printf("\n")
		p.pipeRow(headings)
		p.printf("|%s\n", strings.Repeat(" --- |", len(headings)))
	}
	for _, d := range r.Differences {
		cells := []string{d.Experiment, d.Simulator}
		for _, seen := range d.Groups {
			switch {
			case seen == nil:
				cells = append(cells, "not run")
			case *seen == d.Simulator:
				cells = append(cells, "the same")
			default:
				cells = append(cells, *seen)
			}
		}
		p.pipeRow(cells)
	}
	p.printf("\n%s from the simulator in %d experiments.\n", quantity.FormatCount(len(r.Differences), "difference"), r.Experiments)
}

func (p Printer) pipeRow(cells []string) {
	for _, cell := range cells {
		p.printf("| %s ", strings.ReplaceAll(oneLine(cell), "|", `\|`))
	}
	p.printf("|\n")
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
