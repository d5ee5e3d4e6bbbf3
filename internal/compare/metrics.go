package compare

import (
	"maps"
	"slices"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/runner/result"
)

// chooseMetrics gives a pair the figures that both of its cases have, and accounts for the rest.
func (d *Difference) chooseMetrics(p *pair, asked, declared []metric.Metric) {
	wanted := asked
	if len(asked) == 0 {
		wanted = addDefaultMetrics(addDefaultMetrics(slices.Clone(declared), p.newer), p.older)
		d.warnOfUnknownMetrics(p, wanted)
	}
	oneSided := 0
	for _, m := range wanted {
		switch before, after := measured(p.older, m), measured(p.newer, m); {
		case before && after:
			p.metrics = append(p.metrics, m)
		case before && !failed(p.older) && !failed(p.newer):
			oneSided++
			d.cannotJudgef("The new result lacks %s of %s, which the old one has.", m.Name(), p.newer.Scenario)
		case before || after:
			oneSided++
			d.warnf("%s of %s is left out: only one result has it.", m.Name(), p.newer.Scenario)
		}
	}
	if d.LeftOut.Figures += oneSided; len(p.metrics)+oneSided == 0 {
		d.LeftOut.Cases++
		d.warnf("%s is left out: it has no figure to compare.", p.newer.Name)
	}
}

// warnOfUnknownMetrics tells of each program that prints metrics in either case, and has none compared.
func (d *Difference) warnOfUnknownMetrics(p *pair, wanted []metric.Metric) {
	printing := map[string]*result.Program{}
	for _, c := range []*result.Case{p.older, p.newer} {
		for name, program := range c.Program {
			if program != nil && len(program.Metrics) > 0 {
				printing[name] = program
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(printing)) {
		program := printing[name]
		ofProgram := func(m metric.Metric) bool { return len(m.Path) > 1 && m.Path[0] == "program" && m.Path[1] == name }
		if slices.ContainsFunc(wanted, ofProgram) {
			continue
		}
		d.LeftOut.Programs++
		example := metric.Metric{Path: []string{"program", name, "metrics", slices.Min(slices.Collect(maps.Keys(program.Metrics)))}}
		d.warnf("The program %s of %s is left out: it measured no rate or latency that rdmactl knows. Name a metric, as in -metric %s=higher.",
			name, p.newer.Scenario, example.Name())
	}
}

func measured(c *result.Case, m metric.Metric) bool {
	_, ok := c.Number(m.Path...)
	return ok
}

// declaredMetrics are those of the results' compare blocks, by scenario.
// The first result to name a figure says which way is better.
func declaredMetrics(results ...*result.Result) map[string][]metric.Metric {
	declared := map[string][]metric.Metric{}
	for _, r := range results {
		for i := range r.Cases {
			c := &r.Cases[i]
			for _, comparison := range c.Comparisons {
				if m, err := metric.Parse(comparison.Metric, comparison.Better); err == nil {
					declared[c.Scenario] = addMetric(declared[c.Scenario], m)
				}
			}
		}
	}
	return declared
}

func addDefaultMetrics(metrics []metric.Metric, c *result.Case) []metric.Metric {
	for _, name := range slices.Sorted(maps.Keys(c.Traffic)) {
		rate, times := "throughput_bps", "latency_ns"
		if t := c.Traffic[name]; t != nil && t.Operations != nil {
			rate, times = "bus_bandwidth_bps", "operation_ns"
		} else if t != nil && t.MessagesDelivered > 0 && t.BytesDelivered == 0 {
			rate = "messages_per_second" // empty messages have no throughput, however fast they go
		}
		metrics = addMetric(metrics, metric.Metric{Path: []string{"traffic", name, rate}, Better: "higher"})
		metrics = addMetric(metrics, metric.Metric{Path: []string{"traffic", name, times, "p99"}, Better: "lower"})
	}
	for _, name := range slices.Sorted(maps.Keys(c.Program)) {
		for _, m := range metric.OfProgram(&c.Figures, name).Compared {
			metrics = addMetric(metrics, m)
		}
	}
	return metrics
}

func addMetric(metrics []metric.Metric, m metric.Metric) []metric.Metric {
	if slices.ContainsFunc(metrics, func(other metric.Metric) bool { return slices.Equal(other.Path, m.Path) }) {
		return metrics
	}
	return append(metrics, m)
}
