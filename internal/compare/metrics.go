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
		d.leaveOutPrograms(p, wanted)
	}
	oneSided := 0
	var unmeasured []metric.Metric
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
		case len(asked) == 0 || ownerRan(p, m):
			unmeasured = append(unmeasured, m)
		}
	}
	if d.LeftOut.Figures += oneSided; len(p.metrics)+oneSided == 0 {
		d.LeftOut.Cases++
		d.warnf("%s is left out: it has no figure to compare.", p.newer.Name)
		return
	}
	for _, m := range unmeasured {
		d.LeftOut.Figures++
		d.warnf("%s of %s is left out: neither result has it.", m.Name(), p.newer.Scenario)
	}
}

// ownerRan tells a figure that a case failed to measure from one that was meant for another scenario.
func ownerRan(p *pair, m metric.Metric) (ran bool) {
	switch {
	case len(m.Path) < 2:
	case m.Path[0] == "traffic":
		_, ran = p.newer.Traffic[m.Path[1]]
	case m.Path[0] == "program":
		_, ran = p.newer.Program[m.Path[1]]
	}
	return ran
}

// leaveOutPrograms tells of each program of either case that has no figure to compare.
func (d *Difference) leaveOutPrograms(p *pair, wanted []metric.Metric) {
	printed := map[string][]string{} // the names of each program's metrics, but for those that are null
	for _, c := range []*result.Case{p.older, p.newer} {
		for name, program := range c.Program {
			printed[name] = append(printed[name], measuredMetrics(program)...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(printed)) {
		ofProgram := func(m metric.Metric) bool { return len(m.Path) > 1 && m.Path[0] == "program" && m.Path[1] == name }
		if slices.ContainsFunc(wanted, ofProgram) {
			continue
		}
		d.LeftOut.Programs++
		if len(printed[name]) == 0 {
			d.warnf("The program %s of %s is left out: it has no metrics.", name, p.newer.Scenario)
			continue
		}
		example := metric.Metric{Path: []string{"program", name, "metrics", slices.Min(printed[name])}}
		d.warnf("The program %s of %s is left out: it measured no rate or latency that rdmactl knows. Name a metric, as in -metric %s=higher.",
			name, p.newer.Scenario, example.Name())
	}
}

func measuredMetrics(program *result.Program) (names []string) {
	if program == nil {
		return nil
	}
	for name, value := range program.Metrics {
		if value != nil {
			names = append(names, name)
		}
	}
	return names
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
