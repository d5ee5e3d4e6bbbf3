package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr"
)

// line joins settings that are each NAME=VALUE.
func line(words []string) string { return strings.Join(words, " ") }

func placement(h *plan.Host) string {
	return cmp.Or(line(setting.Place.Show(h)), "device and address chosen at run time")
}

// endLines has a line for each block of an end's settings. It leaves out what the
// pattern has no use for.
func endLines(end msgr.Settings, shape pattern.Name, simulated bool) (lines []string) {
	if simulated && end.QP.Connect != msgr.ConnectController {
		end.QP.Connect += "(modelled)"
	}
	applies := func(d setting.Description) bool { return pattern.Lacks(shape, d.Needs) == "" }
	for _, table := range setting.End {
		if words := table.Where(applies).Show(&end); len(words) > 0 {
			lines = append(lines, fmt.Sprintf("%-13s %s", table.Block, line(words)))
		}
	}
	return lines
}

// programLine starts with the attributes that the table cannot print, since they refer to other things.
func programLine(p *plan.Program, c *plan.Case) string {
	var after, words []string
	for _, i := range p.After {
		after = append(after, c.Programs[i].Name)
	}
	add := func(name string, list []string) {
		if len(list) > 0 {
			words = append(words, fmt.Sprintf("%s=%q", name, list))
		}
	}
	add(setting.Command.Name, p.Command)
	add(setting.Env.Name, p.Env)
	add(setting.Files.Name, p.Files)
	add(setting.After.Name, after)
	return line(append(words, setting.Program.Show(p)...))
}
