package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// trafficNotes has what the table of figures has no column for: when a traffic started late, and how a collective went.
func trafficNotes(c *result.Case) (notes []string) {
	for name, t := range eachTraffic(&c.Figures) {
		if t.StartedNS != nil {
			notes = append(notes, fmt.Sprintf("Traffic %q started %s into the run.", name, quantity.FormatDuration(time.Duration(*t.StartedNS))))
		}
		if t.Operations == nil || *t.Operations == 0 || t.BusBandwidthBPS == nil || t.OperationNS == nil {
			continue
		}
		note := fmt.Sprintf("Traffic %q: %s of %s at a bus bandwidth of %s, p50 %s each.", name, quantity.FormatCount(int(*t.Operations), "operation"),
			t.Pattern, quantity.FormatBitRate(*t.BusBandwidthBPS), quantity.FormatDuration(time.Duration(t.OperationNS.P50)))
		notes = append(notes, note+waitedFor(t))
	}
	return notes
}

// waitedForNames are by their names in a result. It is nil for a traffic that has none.
func waitedForNames(t *result.Traffic) map[string]string {
	if t == nil || t.WaitedFor == nil || t.WaitedForRail == nil || t.WaitedForFlow == nil {
		return nil
	}
	return map[string]string{"waited_for": *t.WaitedFor, "waited_for_rail": *t.WaitedForRail, "waited_for_flow": *t.WaitedForFlow}
}

// waitedFor gives the narrowest finding, or nothing.
func waitedFor(t *result.Traffic) string {
	names := waitedForNames(t)
	if name := cmp.Or(names["waited_for_rail"], names["waited_for"], names["waited_for_flow"]); name != "" {
		return " The others waited for " + name + "."
	}
	return ""
}

// csvTrafficExtras are the figures that have a column only if some traffic has a use for them.
func csvTrafficExtras(r *result.Result) (figures []string) {
	var late, collective, reconnected bool
	for i := range r.Cases {
		for _, run := range r.Cases[i].EachRun() {
			for _, t := range eachTraffic(&run.Figures) {
				late, collective = late || t.StartedNS != nil, collective || t.Operations != nil
				reconnected = reconnected || lostConnection(t)
			}
		}
	}
	if late {
		figures = append(figures, "started_ns")
	}
	if reconnected {
		figures = append(figures, "reconnections", "reconnect_ns.total", "reconnect_ns.max", "resent")
	}
	if collective {
		figures = append(figures, strings.Fields(`operations bus_bandwidth_bps operation_ns.p50 operation_ns.p99 operation_ns.p999 operation_ns.max
			waited_for waited_for_rail waited_for_flow`)...)
	}
	return figures
}

func csvExtraCells(f *result.Figures, extras []string, traffic string) []string {
	cells, names := csvNumbers(f, extras, "traffic", traffic), waitedForNames(f.Traffic[traffic])
	for i, figure := range extras {
		cells[i] = cmp.Or(cells[i], csvText(names[figure]))
	}
	return cells
}
