package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/chart"
	"github.com/rdmactl/rdmactl/runner/result"
)

// sweep is the curves of one scenario's matrix.
type sweep struct {
	Scenario string
	Charts   []*chart.Chart
}

func sweeps(r *result.Result) (all []sweep) {
	for rest := r.Cases; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Scenario == rest[0].Scenario {
			n++
		}
		if charts := sweepCharts(rest[:n]); len(charts) > 0 {
			all = append(all, sweep{rest[0].Scenario, charts})
		}
		rest = rest[n:]
	}
	return all
}

// curve is a figure that a sweep draws.
type curve struct {
	title string
	axis  chart.Quantity
	path  []string
}

func sweepCharts(cases []result.Case) (charts []*chart.Chart) {
	const mostLines = 8 // as many as there are colours
	across, categories := longestAxis(cases)
	if len(categories) < 2 {
		return nil
	}
	for _, figure := range curvesOf(cases) {
		for series := range slices.Chunk(sweepSeries(cases, across, categories, figure.path), mostLines) {
			charts = append(charts, chart.Curves(figure.title, axisTitle(across), categories, figure.axis, series))
		}
	}
	return charts
}

// longestAxis is the one with the most values, which come in the matrix's order.
func longestAxis(cases []result.Case) (longest string, categories []string) {
	axes, _ := matrixOf(&cases[0])
	taken := map[string][]string{}
	for i := range cases {
		_, values := matrixOf(&cases[i])
		for axis, value := range values {
			if !slices.Contains(taken[axis], value) {
				taken[axis] = append(taken[axis], value)
			}
		}
	}
	for _, axis := range axes {
		if len(taken[axis]) > len(categories) {
			longest, categories = axis, taken[axis]
		}
	}
	return longest, categories
}

// axisTitle can give a unit only to a size: any other axis means what its spec makes of it.
func axisTitle(axis string) string {
	if strings.HasSuffix(axis, "size") {
		return "matrix." + axis + " (bytes)"
	}
	return "matrix." + axis
}

func curvesOf(cases []result.Case) (curves []curve) {
	byTitle := map[string]curve{}
	add := func(title string, axis chart.Quantity, path ...string) { byTitle[title] = curve{title, axis, path} }
	for i := range cases {
		for name := range cases[i].Traffic {
			add(name+": Throughput", throughputAxis, "traffic", name, "throughput_bps")
			add(name+": p99 latency", latencyAxis, "traffic", name, "latency_ns", "p99")
		}
		for name := range eachObserved(&cases[i].Figures) {
			add("program "+name+": Throughput", throughputAxis, "program", name, "verbs", "throughput_bps")
			add("program "+name+": p99 latency", latencyAxis, "program", name, "verbs", "latency_ns", "p99")
		}
		for _, row := range programRows(&cases[i]) {
			program, metric := row[0], row[1]
			add(program+": "+metric, chart.Quantity{Name: metric, Units: []string{"as reported"}}, "program", program, "metrics", metric)
		}
	}
	for _, title := range slices.Sorted(maps.Keys(byTitle)) {
		curves = append(curves, byTitle[title])
	}
	return curves
}

// sweepSeries has a line for each combination of the other axes.
func sweepSeries(cases []result.Case, across string, categories, path []string) (series []chart.Series) {
	for i := range cases {
		value, measured := cases[i].Number(path...)
		axes, values := matrixOf(&cases[i])
		category := slices.Index(categories, values[across])
		if !measured || category < 0 {
			continue
		}
		var others []string
		for _, axis := range axes {
			if axis != across {
				others = append(others, axis+"="+values[axis])
			}
		}
		name := strings.Join(others, ", ")
		at := slices.IndexFunc(series, func(s chart.Series) bool { return s.Name == name })
		if at < 0 {
			at, series = len(series), append(series, chart.Series{Name: name})
		}
		series[at].Points = append(series[at].Points, chart.Point{X: float64(category), Y: value})
	}
	return series
}
