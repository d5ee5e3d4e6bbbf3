package report

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/runner/result"
)

var (
	csvHostFigures = strings.Fields(`port throughput_bps outbound_bps inbound_bps cpu_ns longest_pause_ns rnr_events retransmits pause_frames`)
	csvRailFigures = strings.Fields(`port throughput_bps outbound_bps inbound_bps rnr_events retransmits pause_frames`)
	csvFlowFigures = strings.Fields(`messages_sent messages_delivered bytes_delivered elapsed_ns throughput_bps messages_per_second
		latency_ns.p50 latency_ns.p99 latency_ns.p999 latency_ns.max longest_gap_ns`)
)

// HostsCSV writes a row for each host of each run, with a column for each label and columns for each rail.
func HostsCSV(w io.Writer, r *result.Result) error {
	labels := labelNames(r)
	columns := []string{"host"}
	for _, label := range labels {
		columns = append(columns, "labels."+label)
	}
	columns = slices.Concat(columns, []string{"device", "address"}, csvHostFigures)
	for rail := range mostRails(r) {
		for _, name := range slices.Concat([]string{"device", "address"}, csvRailFigures) {
			columns = append(columns, "rails."+strconv.Itoa(rail)+"."+name)
		}
	}
	return writeRuns(w, r, columns, func(f *result.Figures) (rows [][]string) {
		for _, name := range inHostOrder(slices.Collect(maps.Keys(f.Hosts))) {
			row := []string{csvText(name)}
			if h := f.Hosts[name]; h != nil {
				for _, label := range labels {
					row = append(row, csvText(h.Labels[label]))
				}
				row = slices.Concat(row, []string{csvText(h.Device), csvText(h.Address)}, csvNumbers(f, csvHostFigures, "hosts", name))
				for i, rail := range h.Rails {
					row = slices.Concat(row, []string{csvText(rail.Device), csvText(rail.Address)}, csvNumbers(f, csvRailFigures, "hosts", name, "rails", strconv.Itoa(i)))
				}
			}
			rows = append(rows, row)
		}
		return rows
	})
}

func labelNames(r *result.Result) []string {
	names := map[string]string{}
	for i := range r.Cases {
		for _, h := range r.Cases[i].Hosts {
			if h != nil {
				maps.Copy(names, h.Labels)
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// FlowsCSV writes a row for each flow of each run.
func FlowsCSV(w io.Writer, r *result.Result) error {
	numbers := csvFlowFigures
	if mostRails(r) > 0 {
		numbers = slices.Concat([]string{"from_rail", "to_rail"}, numbers)
	}
	columns := slices.Concat([]string{"traffic", "flow", "from", "to", "path"}, numbers)
	return writeRuns(w, r, columns, func(f *result.Figures) (rows [][]string) {
		for _, name := range slices.Sorted(maps.Keys(f.Traffic)) {
			t := f.Traffic[name]
			if t == nil {
				rows = append(rows, []string{csvText(name)})
				continue
			}
			for i := range t.Flows {
				flow, index := &t.Flows[i], strconv.Itoa(i)
				row := []string{csvText(name), index, csvText(flow.From), csvText(flow.To), csvText(flow.Path)}
				rows = append(rows, append(row, csvNumbers(f, numbers, "traffic", name, "flows", index)...))
			}
		}
		return rows
	})
}
