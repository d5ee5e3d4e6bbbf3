package compare

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/runner/result"
)

// UsualMetrics gives the figures that are compared for a case of a result, where none are asked for.
func UsualMetrics(r *result.Result) func(*result.Case) []metric.Metric {
	declared := declaredMetrics(r)
	return func(c *result.Case) []metric.Metric { return addDefaultMetrics(slices.Clone(declared[c.Scenario]), c) }
}

// Changes has a sentence for each way in which two runs of a case on a lab were not alike.
func Changes(older, newer *result.Case, lab result.Lab) []string {
	var d Difference
	d.warnOfDifferences(older, newer, mayBeHardware(lab))
	return d.Warnings
}
