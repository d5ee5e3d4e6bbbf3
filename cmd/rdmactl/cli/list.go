package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// listedRun is a row of show -list. If its result cannot be read, it has Error and none of the rest.
type listedRun struct {
	Run   int         `json:"run"`
	Path  string      `json:"path"`
	State store.State `json:"state"`
	Error string      `json:"error,omitempty"`

	Status    result.Status         `json:"status,omitempty"`
	Started   time.Time             `json:"started,omitzero"`
	Lab       result.Lab            `json:"lab,omitzero"`
	Cases     map[result.Status]int `json:"cases,omitempty"`
	Scenarios []string              `json:"scenarios,omitempty"`
}

func describeRun(kept store.Store, run int) listedRun {
	// The state comes first: a run that ends meanwhile then has its last result, and is not taken for interrupted.
	row := listedRun{Run: run, Path: kept.Path(run), State: kept.State(run)}
	r, err := result.Open(row.Path)
	if err != nil {
		row.Error = err.Error()
		return row
	}
	row.Status, row.Started, row.Lab, row.Cases = r.Status, r.Started, r.Lab, map[result.Status]int{}
	for i := range r.Cases {
		row.Cases[r.Cases[i].Status]++
		row.Scenarios = append(row.Scenarios, r.Cases[i].Scenario)
	}
	row.Scenarios = slices.Compact(row.Scenarios)
	return row
}

func listRuns(out io.Writer, kept store.Store, asJSON bool) error {
	runs, err := kept.Runs()
	if err != nil {
		return err
	}
	var rows []listedRun
	for _, run := range runs {
		rows = append(rows, describeRun(kept, run))
	}
	if asJSON {
		return json.NewEncoder(escaped(out)).Encode(rows)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Run\tStarted\tLab\tStatus\tCases\tScenarios")
	for _, r := range rows {
		if r.Error != "" {
			fmt.Fprintf(table, "%d\t\t\tunreadable\t\t%s\n", r.Run, termtext.Line(r.Error))
			continue
		}
		status, cases := string(r.Status), 0
		if r.State != store.Ended {
			status = string(r.State)
		}
		for _, n := range r.Cases {
			cases += n
		}
		fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%d\t%.60s\n",
			r.Run, r.Started.Local().Format(time.DateTime), termtext.Line(r.Lab.Name), termtext.Line(status),
			cases, termtext.Line(strings.Join(r.Scenarios, ", ")))
	}
	return table.Flush()
}
