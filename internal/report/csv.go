package report

import (
	"encoding/csv"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/runner/result"
)

var csvTrafficFigures = strings.Fields(`messages_sent messages_delivered bytes_delivered elapsed_ns throughput_bps messages_per_second
	latency_ns.p50 latency_ns.p99 latency_ns.p999 latency_ns.max longest_gap_ns stalls corrupt messages_lost retries
	segments credit_updates idle_sends wakeups fairness blocked_ns.credit blocked_ns.send_queue blocked_ns.ring connect.setup_ns`)

var csvVerbsFigures = strings.Fields(`queue_pairs sends_posted sends_completed receives_posted receives_completed bytes_sent bytes_received
	throughput_bps latency_ns.p50 latency_ns.p99 latency_ns.p999 latency_ns.max fewest_receives empty_polls wakeups`)

// CSV writes a row for each traffic, program and cable of each run. Medians have no
// row, so that a spreadsheet counts nothing twice.
func CSV(w io.Writer, r *result.Result) error {
	ofTraffic, ofPrograms := csvTrafficExtras(r), csvProgramFigures(r)
	columns := slices.Concat([]string{"traffic"}, csvTrafficFigures, ofTraffic)
	if _, programs := csvColumns(r); programs {
		columns = append(columns, "program")
	}
	for _, path := range ofPrograms {
		columns = append(columns, strings.Join(path, "."))
	}
	return writeRuns(w, r, slices.Concat(columns, csvFabricColumns(r)), func(f *result.Figures) [][]string {
		return append(csvFigures(f, ofTraffic, ofPrograms), csvFabricRows(f, len(columns))...)
	})
}

// writeRuns writes the rows of every run, each after the columns that say which run it is.
func writeRuns(w io.Writer, r *result.Result, columns []string, rowsOf func(*result.Figures) [][]string) error {
	axes, _ := csvColumns(r)
	header := []string{"lab", "simulated", "scenario", "case"}
	for _, axis := range axes {
		header = append(header, "matrix."+axis)
	}
	header = slices.Concat(header, []string{"run", "seed", "status", "cause"}, columns)

	rows := [][]string{header}
	for i := range r.Cases {
		c := &r.Cases[i]
		lead := []string{csvText(r.Lab.Name), strconv.FormatBool(r.Lab.Simulated), csvText(c.Scenario), csvText(c.Name)}
		_, values := matrixOf(c)
		for _, axis := range axes {
			lead = append(lead, csvText(values[axis]))
		}
		for n, run := range c.EachRun() {
			var cause string
			if run.Failure != nil {
				cause = string(run.Failure.Cause)
			}
			ofRun := []string{strconv.Itoa(n + 1), strconv.FormatUint(run.Seed, 10), csvText(string(run.Status)), csvText(cause)}
			parts := rowsOf(&run.Figures)
			if len(parts) == 0 {
				parts = [][]string{nil} // the run's status is still worth a row
			}
			for _, figures := range parts {
				row := slices.Concat(lead, ofRun, figures)
				rows = append(rows, append(row, make([]string, len(header)-len(row))...))
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvColumns(r *result.Result) (axes []string, programs bool) {
	for i := range r.Cases {
		names, _ := matrixOf(&r.Cases[i])
		axes = append(axes, slices.DeleteFunc(names, func(name string) bool { return slices.Contains(axes, name) })...)
		programs = programs || slices.ContainsFunc(r.Cases[i].EachRun(), func(run result.Run) bool { return len(run.Program) > 0 })
	}
	return axes, programs
}

// csvProgramFigures are paths from a program's figures. Each is there only if some program has a use for it.
func csvProgramFigures(r *result.Result) (paths [][]string) {
	var metrics []string
	var observed, restarted bool
	for i := range r.Cases {
		for _, run := range r.Cases[i].EachRun() {
			for _, program := range run.Program {
				if program != nil {
					metrics = slices.AppendSeq(metrics, maps.Keys(program.Metrics))
					observed, restarted = observed || program.Verbs != nil, restarted || program.Restarts > 0
				}
			}
		}
	}
	slices.Sort(metrics)
	for _, metric := range slices.Compact(metrics) {
		paths = append(paths, []string{"metrics", metric})
	}
	if observed {
		for _, figure := range csvVerbsFigures {
			paths = append(paths, strings.Split("verbs."+figure, "."))
		}
	}
	if restarted {
		paths = append(paths, []string{"restarts"})
	}
	return paths
}

func csvFigures(f *result.Figures, ofTraffic []string, ofPrograms [][]string) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(f.Traffic)) {
		rows = append(rows, slices.Concat([]string{csvText(name)}, csvNumbers(f, csvTrafficFigures, "traffic", name), csvExtraCells(f, ofTraffic, name)))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Program)) {
		row := append(make([]string, 1+len(csvTrafficFigures)+len(ofTraffic)), csvText(name))
		for _, path := range ofPrograms {
			row = append(row, csvNumber(f, append([]string{"program", name}, path...)))
		}
		rows = append(rows, row)
	}
	return rows
}

// csvNumbers has a cell for each of some figures, which lie under one path.
func csvNumbers(f *result.Figures, figures []string, under ...string) (cells []string) {
	for _, figure := range figures {
		cells = append(cells, csvNumber(f, slices.Concat(under, strings.Split(figure, "."))))
	}
	return cells
}

func csvNumber(f *result.Figures, path []string) string {
	if value, ok := f.Number(path...); ok {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return ""
}

var plainDecimal = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// csvText keeps a spreadsheet from taking a name for a formula.
func csvText(s string) string {
	if !plainDecimal.MatchString(s) && strings.IndexAny(strings.TrimLeft(s, " "), "=+-@\t\r\n") == 0 {
		return "'" + s
	}
	return s
}
