package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

var fabricHeadings = []string{"Case", "Pause frames", "ECN marks", "Drops", "Busiest link", "Deepest queue", "Most paused"}

// fabricRows has a row for each case that had a fabric. It shows one run, since each has its own paths.
func fabricRows(r *result.Result) (rows [][]string) {
	count := func(n *int64) string {
		if n == nil {
			return ""
		}
		return strconv.FormatInt(*n, 10)
	}
	percent := func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }
	for i := range r.Cases {
		run, suffix := shownRun(&r.Cases[i])
		f := run.Fabric
		if f == nil {
			continue
		}
		busiest := cmp.Or(
			highest(f, func(l *result.Load) *float64 { return l.Utilisation }, percent),
			highest(f, func(l *result.Load) *int64 { return &l.Bytes }, quantity.FormatBytes))
		rows = append(rows, []string{
			r.Cases[i].Name + suffix, count(f.PauseFrames), count(f.ECNMarks), count(f.Drops), busiest,
			highest(f, func(l *result.Load) *int64 { return l.DeepestQueueBytes }, quantity.FormatBytes),
			highest(f, func(l *result.Load) *float64 { return l.PausedShare }, percent),
		})
	}
	return rows
}

// highest names the port where a figure is highest. It is empty if the figure is above 0 nowhere.
func highest[T int64 | float64](f *result.Fabric, figure func(*result.Load) *T, format func(T) string) (cell string) {
	var most T
	consider := func(from, to string, load *result.Load) {
		if value := figure(load); value != nil && *value > most {
			most, cell = *value, fmt.Sprintf("%s at %s → %s", format(*value), from, to)
		}
	}
	for _, l := range eachLink(f) {
		consider(l.From, l.To, &l.Forward)
		consider(l.To, l.From, &l.Reverse)
	}
	return cell
}

var (
	csvFabricFigures = []string{"pause_frames", "ecn_marks", "cnps", "drops"}
	csvLinkFigures   = []string{"bytes", "utilisation", "deepest_queue_bytes", "paused_ns", "paused_share", "drops"}
)

// csvFabricColumns is empty unless some run had a fabric.
func csvFabricColumns(r *result.Result) (columns []string) {
	if !slices.ContainsFunc(r.Cases, func(c result.Case) bool {
		return slices.ContainsFunc(c.EachRun(), func(run result.Run) bool { return run.Fabric != nil })
	}) {
		return nil
	}
	for _, figure := range csvFabricFigures {
		columns = append(columns, "fabric."+figure)
	}
	columns = append(columns, "link", "link.from", "link.to")
	for _, figure := range csvLinkFigures {
		columns = append(columns, "link."+figure)
	}
	return columns
}

// csvFabricRows are one for the fabric's totals and one for each cable. Each starts with so many empty cells.
func csvFabricRows(f *result.Figures, indent int) (rows [][]string) {
	if f.Fabric == nil {
		return nil
	}
	if f.Fabric.PauseFrames != nil {
		rows = append(rows, append(make([]string, indent), csvNumbers(f, csvFabricFigures, "fabric")...))
	}
	for name, l := range eachLink(f.Fabric) {
		rows = append(rows, slices.Concat(make([]string, indent+len(csvFabricFigures)),
			[]string{csvText(name), csvText(l.From), csvText(l.To)}, csvNumbers(f, csvLinkFigures, "fabric", "links", name)))
	}
	return rows
}
