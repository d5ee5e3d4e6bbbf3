package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/chart"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

var queueAxis = chart.Quantity{Name: "deepest queue", Units: []string{"B", "kB", "MB", "GB"}}

// fabricLine is empty unless the lab counted these.
func fabricLine(f *result.Fabric) string {
	if f == nil || f.PauseFrames == nil || f.ECNMarks == nil || f.Drops == nil {
		return ""
	}
	return fmt.Sprintf("Fabric: %s, %s, %s.", quantity.FormatCount(int(*f.PauseFrames), "pause frame"),
		quantity.FormatCount(int(*f.ECNMarks), "ECN mark"), quantity.FormatCount(int(*f.Drops), "drop"))
}

// eachLink goes through the cables in the order of their names and indexes.
func eachLink(f *result.Fabric) func(func(string, *result.Link) bool) {
	return func(yield func(string, *result.Link) bool) {
		for _, name := range inHostOrder(slices.Collect(maps.Keys(f.Links))) {
			if l := f.Links[name]; l != nil && !yield(name, l) {
				return
			}
		}
	}
}

// fabricCharts draw one run, since each run of a case has its own paths.
func fabricCharts(c *result.Case) []*chart.Chart {
	run, suffix := shownRun(c)
	if run.Fabric == nil || len(run.Fabric.Tiers) == 0 {
		return nil
	}
	return []*chart.Chart{topologyChart("Load and pauses"+suffix, run.Fabric), queueChart("The deepest queues over time"+suffix, run.Fabric, c.Settings)}
}

func topologyChart(title string, f *result.Fabric) *chart.Chart {
	var most int64 = 1
	for _, l := range eachLink(f) {
		most = max(most, l.Bytes)
	}
	var edges []chart.Edge
	for name, l := range eachLink(f) {
		e := chart.Edge{From: l.From, To: l.To, Load: float64(l.Bytes) / float64(most)}
		e.Tip = fmt.Sprintf("%s, %s ↔ %s: %s", name, l.From, l.To, quantity.FormatBytes(l.Bytes))
		if l.Utilisation != nil && l.PausedShare != nil {
			e.Load, e.Paused = *l.Utilisation, *l.PausedShare
			e.Tip += fmt.Sprintf(", %.0f%% used, paused %.0f%% of the time", 100*e.Load, 100*e.Paused)
		}
		edges = append(edges, e)
	}
	drawing := chart.Graph(title, f.Tiers, edges)
	if drawing.Note = fabricLine(f); drawing.Note == "" {
		drawing.Note = "The load is relative to that of the busiest cable."
	}
	return drawing
}

// queueChart is nil if nothing waited.
func queueChart(title string, f *result.Fabric, settings *result.Settings) *chart.Chart {
	var warmup time.Duration
	if settings != nil {
		warmup, _ = time.ParseDuration(settings.Warmup)
	}
	var series []chart.Series
	add := func(from, to string, queue []result.Point) {
		s := chart.Series{Name: from + " → " + to, Points: []chart.Point{{X: float64(warmup)}}}
		for _, p := range queue {
			s.Points = append(s.Points, chart.Point{X: float64(p.AtNS), Y: float64(p.Bytes)})
		}
		if len(queue) > 0 {
			if queue[0].AtNS < int64(warmup) { // the run failed before the warm-up ended
				s.Points = s.Points[1:]
			}
			series = append(series, s)
		}
	}
	for _, l := range eachLink(f) {
		add(l.From, l.To, l.Forward.Queue)
		add(l.To, l.From, l.Reverse.Queue)
	}
	if len(series) == 0 {
		return nil
	}
	end, _ := extent(series)
	drawing := chart.Steps(title, timeAxis, queueAxis, end, series, nil)
	if warmup > 0 {
		drawing.Note = "Nothing is counted during the warm-up of " + settings.Warmup + "."
	}
	return drawing
}
