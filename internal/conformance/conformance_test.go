package conformance

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// readTable has the cells of the rows that follow a heading row, by their first cell.
func readTable(t *testing.T, path, heading string) map[string][]string {
	t.Helper()
	page, err := os.ReadFile(path)
	_, rest, found := strings.Cut(string(page), heading+"\n")
	if err != nil || !found {
		t.Fatalf("%s has no table under %q: %v", path, heading, err)
	}
	table, _, _ := strings.Cut(rest, "\n\n")
	rows := map[string][]string{}
	for _, row := range strings.Split(strings.TrimSpace(table), "\n")[1:] {
		cells := strings.Split(strings.Trim(row, "| "), " | ")
		rows[cells[0]] = cells[1:]
	}
	return rows
}

// The columns of the manual's table of differences.
const (
	simulator = iota
	softRoCE
)

// conform holds a kind of device to the answers that all must give, and to its column in the manual.
func conform(t *testing.T, column int, experiments []Experiment, open func(*testing.T) Bench) {
	answers := readTable(t, "testdata/answers.md", "| Experiment | Answer |")
	for name, cells := range readTable(t, "../../docs/simulator.md", "| Experiment | Simulator | Soft-RoCE |") {
		if answers[name] != nil || cells[simulator] == cells[softRoCE] {
			t.Errorf("%q is no difference, or is in both tables", name)
		}
		answers[name] = cells[column:]
	}
	for _, e := range experiments {
		t.Run(e.Name, func(t *testing.T) {
			b := open(t)
			if seen := e.Run(b); answers[e.Name] == nil || seen != answers[e.Name][0] {
				t.Errorf("got | %s | %s |\nwant %q", e.Name, seen, answers[e.Name])
			}
			if err := errors.Join(b.Devices[0].Close(), b.Devices[1].Close()); err != nil {
				t.Error(err)
			}
		})
	}
	for name := range answers {
		if !slices.ContainsFunc(everyExperiment, func(e Experiment) bool { return e.Name == name }) {
			t.Errorf("%q is not an experiment", name)
		}
	}
}

var everyExperiment = slices.Concat(Experiments(), ofSimulatorAndSoftRoCE)

func TestTheSimulatorConforms(t *testing.T) {
	for _, jitter := range []time.Duration{0, 50 * time.Microsecond} {
		t.Run(jitter.String(), func(t *testing.T) {
			conform(t, simulator, everyExperiment, func(*testing.T) Bench { return Simulated(jitter) })
		})
	}
}

// deaf is a device whose clock runs, and on which nothing completes.
func deaf() Bench {
	b, now := Simulated(0), time.Duration(0)
	b.Now, b.Sleep = func() time.Duration { return now }, func(d time.Duration) { now += d }
	return b
}

func TestEveryExperimentEndsOnADeviceThatDoesNothing(t *testing.T) {
	for _, e := range Experiments() {
		b := deaf()
		if seen := e.Run(b); b.Now() > 2*patience*tick || b.Devices[0].Close() != nil || b.Devices[1].Close() != nil {
			t.Errorf("%q took %v or left something open, and saw %q", e.Name, b.Now(), seen)
		}
	}
}

type withoutSRQ struct{ verbs.Device }

func (withoutSRQ) CreateSRQ(int) (verbs.SRQ, error) { return nil, errors.ErrUnsupported }

func TestARefusalIsWhatAnExperimentSaw(t *testing.T) {
	b := Simulated(0)
	b.Devices[1] = withoutSRQ{b.Devices[1]}
	e := Experiment{observe: func(r *rig) string { return say(r.newShared()) }}
	if seen := e.Run(b); seen != "stopped: unsupported operation" {
		t.Errorf("it saw %q", seen)
	}
}
