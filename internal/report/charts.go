package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/chart"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

var (
	timeUnits      = []string{"ns", "µs", "ms", "s"}
	timeAxis       = chart.Quantity{Name: "time from the start", Units: timeUnits}
	latencyAxis    = chart.Quantity{Name: "latency", Units: timeUnits}
	blockedAxis    = chart.Quantity{Name: "time blocked, summed over the ends", Units: timeUnits}
	throughputAxis = chart.Quantity{Name: "throughput", Units: []string{"bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s"}}
	levelAxis      = chart.Quantity{Name: "level", Units: []string{"count"}, Whole: true}
)

func spellNS(ns float64) string { return quantity.FormatDuration(time.Duration(ns)) }

// eachTraffic goes through those that have figures, by name.
func eachTraffic(f *result.Figures) func(func(string, *result.Traffic) bool) {
	return func(yield func(string, *result.Traffic) bool) {
		for _, name := range slices.Sorted(maps.Keys(f.Traffic)) {
			if t := f.Traffic[name]; t != nil && !yield(name, t) {
				return
			}
		}
	}
}

func caseCharts(c *result.Case) []*chart.Chart {
	charts := []*chart.Chart{timelineChart(c), latencyChart(c), blockedChart(c)}
	charts = append(charts, fabricCharts(c)...)
	for name, t := range eachTraffic(&c.Figures) {
		charts = append(charts, heatMap(name, t))
	}
	return slices.DeleteFunc(charts, func(c *chart.Chart) bool { return c == nil })
}

// shownRun is the first that went wrong, or else the first. Which ends a title.
func shownRun(c *result.Case) (run *result.Run, which string) {
	runs := c.EachRun()
	shown := max(0, slices.IndexFunc(runs, func(run result.Run) bool { return run.Status != result.Pass }))
	if len(runs) > 1 {
		which = fmt.Sprintf(", run %d of %d", shown+1, len(runs))
	}
	return &runs[shown], which
}

func timelineChart(c *result.Case) *chart.Chart {
	run, which := shownRun(c)
	var series []chart.Series
	var coarse bool
	add := func(name string, steps []chart.Point) {
		if len(steps) > 0 {
			series = append(series, chart.Series{Name: name, Points: steps})
		}
	}
	for name, t := range eachTraffic(&run.Figures) {
		steps := rates(t.Timeline)
		add(name, steps)
		coarse = coarse || len(steps) > 0 && peakIsCoarse(t, steps)
	}
	for name, v := range eachObserved(&run.Figures) {
		add("program "+name, rates(v.Timeline))
	}
	if len(series) == 0 {
		return nil
	}
	end, lastChange := extent(series)
	marks := bands(run, c.Settings, end, lastChange)
	whole := chart.Steps("Throughput over time"+which, timeAxis, throughputAxis, end, series, marks)
	if c.Settings != nil && c.Settings.Warmup != "" && len(run.Traffic) > 0 {
		whole.Note = "No traffic is counted during the warm-up of " + c.Settings.Warmup + "."
	}
	if coarse {
		whole.Note = strings.TrimSpace(whole.Note + " The highest step holds only a few messages. Each counts all at once when it arrives, so a step can stand above the link's rate.")
	}
	return whole
}

// peakIsCoarse reports whether the messages that crossed in part before the highest step can be a large share of it.
func peakIsCoarse(t *result.Traffic, steps []chart.Point) bool {
	if t.MessagesDelivered == 0 {
		return false
	}
	var peak, peakBytes, from float64
	for _, p := range steps {
		if p.Y > peak {
			peak, peakBytes = p.Y, p.Y*(p.X-from)/8e9
		}
		from = p.X
	}
	const enoughForEachFlow = 20
	meanSize := float64(t.BytesDelivered) / float64(t.MessagesDelivered)
	return peakBytes < enoughForEachFlow*meanSize*float64(len(t.Flows))
}

// rates turns running totals into the rate between each and the one before.
func rates(timeline []result.Point) (points []chart.Point) {
	var before result.Point
	for _, p := range timeline {
		if p.AtNS > before.AtNS {
			points = append(points, chart.Point{X: float64(p.AtNS), Y: 8e9 * float64(p.Bytes-before.Bytes) / float64(p.AtNS-before.AtNS)})
			before = p
		}
	}
	return points
}

// extent is when the last series ends, and from when all stay as they end.
func extent(series []chart.Series) (end, lastChange float64) {
	for _, s := range series {
		for i, p := range s.Points {
			if end = max(end, p.X); i > 0 && p.Y != s.Points[i-1].Y {
				lastChange = max(lastChange, s.Points[i-1].X)
			}
		}
	}
	return end, lastChange
}

func bands(run *result.Run, settings *result.Settings, end, lastChange float64) (marks []chart.Band) {
	for _, f := range run.Faults {
		for _, span := range f.Spans {
			marks = append(marks, chart.Band{Name: "fault: " + f.Kind, From: min(float64(span.FromNS), end), To: min(float64(span.ToNS), end)})
		}
	}
	for _, f := range run.FailedFlows {
		until := *cmp.Or(f.ResumedNS, &f.AtNS)
		marks = append(marks, chart.Band{Name: "flow failed: " + string(f.Cause), From: min(float64(f.AtNS), end), To: min(float64(until), end), Alarming: true})
	}
	if run.Failure == nil || run.Failure.AtNS == 0 || len(run.FailedFlows) > 0 {
		return marks
	}
	failure := chart.Band{Name: "noticed: " + string(run.Failure.Cause), From: end, To: end, Alarming: true}
	if hasStalled(&run.Figures) && settings != nil {
		// Other flows may have gone on, so the total need not have fallen to nothing.
		quiet, _ := time.ParseDuration(settings.StallAfter)
		failure.Name, failure.From = "stall: "+string(run.Failure.Cause), max(0, min(lastChange, end-float64(quiet)))
	}
	return append(marks, failure)
}

// hasStalled looks at those that have a timeline.
func hasStalled(f *result.Figures) (stalled bool) {
	for _, t := range eachTraffic(f) {
		stalled = stalled || t.Stalls > 0
	}
	for name := range eachObserved(f) {
		stalled = stalled || f.Program[name].Stalls > 0
	}
	return stalled
}

// gaugeCharts draw the levels at both ends of the connection that failed.
func gaugeCharts(f *result.Failure) (charts []*chart.Chart) {
	if f == nil {
		return nil
	}
	var ends [][]chart.Series
	for _, e := range f.Ends {
		series := []chart.Series{{Name: "credits held"}, {Name: "sends in flight"}, {Name: "receives posted"}}
		for _, g := range e.History {
			for i, level := range []int{g.Credits, g.SendsInFlight, g.ReceivesPosted} {
				series[i].Points = append(series[i].Points, chart.Point{X: float64(g.AtNS), Y: float64(level)})
			}
		}
		ends = append(ends, series)
	}
	end, _ := extent(slices.Concat(ends...))
	for i, series := range ends {
		if e := &f.Ends[i]; len(e.History) > 0 {
			c := chart.Steps("Credits and queues at "+e.Host, timeAxis, levelAxis, end, series, nil)
			last := e.History[len(e.History)-1]
			c.Note = fmt.Sprintf("At the end: %s held, %s in flight, %s posted.",
				quantity.FormatCount(last.Credits, "credit"), quantity.FormatCount(last.SendsInFlight, "send"), quantity.FormatCount(last.ReceivesPosted, "receive"))
			charts = append(charts, c)
		}
	}
	return charts
}

func latencyChart(c *result.Case) *chart.Chart {
	var rows []chart.Row
	add := func(name string, l *result.Latency) {
		if l != nil {
			rows = append(rows, chart.Row{Name: name, Values: []float64{float64(l.P50), float64(l.P99), float64(l.P999), float64(l.Max)}})
		}
	}
	for name, t := range eachTraffic(&c.Figures) {
		if add(name, t.LatencyNS); t.LatencyNS != nil {
			for _, size := range slices.Sorted(maps.Keys(t.LatencyNS.BySize)) {
				add(name+", "+size, t.LatencyNS.BySize[size])
			}
		}
	}
	for name, v := range eachObserved(&c.Figures) {
		add("program "+name, v.LatencyNS)
	}
	if len(rows) == 0 {
		return nil
	}
	return chart.Bars("Latency percentiles", latencyAxis, []string{"p50", "p99", "p99.9", "max"}, rows, spellNS)
}

// blockedChart is nil if nothing had to wait.
func blockedChart(c *result.Case) *chart.Chart {
	var rows []chart.Row
	for name, t := range eachTraffic(&c.Figures) {
		if b := t.BlockedNS; b != (result.Blocked{}) {
			rows = append(rows, chart.Row{Name: name, Values: []float64{float64(b.Credit), float64(b.SendQueue), float64(b.Ring)}})
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return chart.Bars("Where the time was blocked", blockedAxis, []string{"credit", "send queue", "ring"}, rows, spellNS)
}

// heatMap is nil for a traffic between just one pair.
func heatMap(name string, t *result.Traffic) *chart.Chart {
	var senders, receivers []string
	var pairs [][2]string
	sums := map[[2]string]float64{}
	for i := range t.Flows {
		f := &t.Flows[i]
		pair := nicsOf(f)
		if _, seen := sums[pair]; !seen {
			pairs, senders, receivers = append(pairs, pair), append(senders, pair[0]), append(receivers, pair[1])
		}
		sums[pair] += *cmp.Or(f.ThroughputBPS, new(0.0))
	}
	if len(pairs) < 2 {
		return nil
	}
	senders, receivers = inHostOrder(senders), inHostOrder(receivers)
	cells := make([]chart.Cell, len(pairs))
	for i, pair := range pairs {
		cells[i] = chart.Cell{From: slices.Index(senders, pair[0]), To: slices.Index(receivers, pair[1]), Value: sums[pair]}
	}
	return chart.HeatMap("Host to host: "+name, throughputAxis, senders, receivers, cells)
}

var indexInName = regexp.MustCompile(`\[\d+\]`)

// inHostOrder gives each name once, with client[2] before client[10].
func inHostOrder(names []string) []string {
	padded := func(name string) string {
		return indexInName.ReplaceAllStringFunc(name, func(index string) string { return fmt.Sprintf("\x00%08s", index[1:]) })
	}
	keys := map[string]string{}
	for _, name := range names {
		keys[name] = padded(name)
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) })
	return slices.Compact(names)
}
