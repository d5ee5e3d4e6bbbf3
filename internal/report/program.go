package report

import (
	"maps"
	"slices"
	"strconv"

	"github.com/rdmactl/rdmactl/runner/result"
)

// programs prints the last that each of a case's programs told of itself.
func (p Printer) programs(c *result.Case) {
	number := func(value *float64) string {
		if value == nil {
			return "null"
		}
		return strconv.FormatFloat(*value, 'g', 12, 64)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		program := c.Program[name]
		if program == nil {
			continue
		}
		var words []string
		if program.Progress != nil {
			words = append(words, "progress="+number(program.Progress))
		}
		for _, metric := range slices.Sorted(maps.Keys(program.Metrics)) {
			words = append(words, metric+"="+number(program.Metrics[metric]))
		}
		if len(words) > 0 {
			p.printf("  program %q: %s\n", name, line(words))
		}
	}
}

func programRows(c *result.Case) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		if program := c.Program[name]; program != nil {
			for _, metric := range slices.Sorted(maps.Keys(program.Metrics)) {
				rows = append(rows, []string{name, metric, formatMetric(metric, program.Metrics[metric])})
			}
		}
	}
	return rows
}
