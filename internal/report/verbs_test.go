package report

import (
	"encoding/csv"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/runner/result"
)

// observedResult has a good run, and then one that stalled after restarts and left files.
func observedResult() *result.Result {
	connection := result.VerbsConnection{
		Transport: "RC", Number: 17, PeerAddress: new("192.0.2.2"), PeerNumber: new(uint32(18)), PeerProgram: new("<i>server"),
		SendDepth: 16, RecvDepth: 64, SharedReceives: true, SendsPosted: 216, SendsCompleted: 215,
		QP: &result.QP{MTU: 1024, AckTimeoutNS: 67e6, Retry: 7, RNRRetry: 6, RNRDelayNS: 640e3},
	}
	verbs := result.Verbs{
		QueuePairs: 34, SendsPosted: 216, SendsCompleted: 215, BytesSent: 12345678901, EmptyPolls: 4321,
		ThroughputBPS: new(9e9), LatencyNS: &result.Latency{P50: 11e3, P99: 22e3, P999: 33e3, Max: 44e3},
		Timeline: []result.Point{{AtNS: 1e9, Bytes: 1e9}, {AtNS: 4e9, Bytes: 1e9}},
	}
	good := result.Run{Status: result.Pass, Figures: result.Figures{Program: map[string]*result.Program{"client": {Verbs: new(verbs)}, "unseen": {}, "lost": nil}}}
	verbs.Connections = append([]result.VerbsConnection{connection}, slices.Repeat([]result.VerbsConnection{{Transport: "UD"}}, 33)...)
	stalled := result.Run{Status: result.Fail, Failure: &result.Failure{Cause: "mutual_wait", AtNS: 4e9}, Figures: result.Figures{Program: map[string]*result.Program{
		"client": {Verbs: &verbs, Stalls: 1, Restarts: 3, Collected: append([]string{"files/<i>\x1b[2J\nlog"}, slices.Repeat([]string{"files/core"}, 9)...)},
	}}}
	c := result.Case{Scenario: "s", Name: "s", Run: stalled, Runs: []result.Run{good, stalled}, Settings: &result.Settings{StallAfter: "3s"}}
	c.Figures = good.Figures
	return &result.Result{Cases: []result.Case{c}}
}

func TestEveryReportHasAnObservedProgram(t *testing.T) {
	terminal := func(w io.Writer, r *result.Result) error {
		Printer{Out: w}.Case(&r.Cases[0])
		Printer{Out: w}.Summary(r)
		return nil
	}
	everywhere := []string{"215", "9Gbit/s", "11us", "22us", "12345678901", "4321", "3 restarts in 2 runs", "left 10 files", "files/core"}
	for name, format := range map[string]struct {
		write func(io.Writer, *result.Result) error
		also  []string
	}{
		"terminal": {terminal, []string{"observed: queue_pairs=34 sends_posted=216", "bytes_received=0 empty_polls=4321", "and 2 more"}},
		"JUnit":    {JUnit, []string{"program client: 215 messages"}},
		"Markdown": {Markdown, []string{"| s | client | 34 | 216 | 215 | 0 | 0 | 12345678901 | 0 | - | 4321 | 0 |"}},
		"HTML": {HTML, []string{
			"Throughput over time, run 2 of 2", "stall: mutual_wait", "Latency percentiles", "Connections, run 2 of 2", "RC 17", "server, 18 at 192.0.2.2", "215 of 216",
			"send_depth=16 srq_depth=64 mtu=1024", "ack_timeout=67ms retry=7 rnr_retry=6 rnr_delay=640us", "2 more connections of client",
		}},
	} {
		var out strings.Builder
		if err := format.write(&out, observedResult()); err != nil {
			t.Fatal(err)
		}
		for _, want := range slices.Concat(everywhere, format.also) {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s lacks %q", name, want)
			}
		}
		if strings.Contains(out.String(), "\x1b") || name != "terminal" && strings.Contains(out.String(), "<i>") {
			t.Errorf("%s lets a name act as markup", name)
		}
	}
}

func TestCSVHasAnObservedProgram(t *testing.T) {
	var out strings.Builder
	if err := CSV(&out, observedResult()); err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for heading, want := range map[string]string{
		"program": "client,lost,unseen,client", "verbs.sends_posted": "216,,,216", "verbs.latency_ns.p99": "22000,,,22000",
		"verbs.fewest_receives": ",,,", "restarts": "0,,0,3",
	} {
		var cells []string
		for _, row := range rows[1:] {
			cells = append(cells, row[slices.Index(rows[0], heading)])
		}
		if got := strings.Join(cells, ","); got != want {
			t.Errorf("%s is %s, want %s", heading, got, want)
		}
	}
}

func TestACaseWithNoRateShowsNone(t *testing.T) {
	var out strings.Builder
	line := ProgressLine{Out: &out}
	if line.Show(apply.Progress{Case: "s", Run: 1, Runs: 1, Unmeasured: true}); out.String() != "[1/1] s: running\n" {
		t.Errorf("got %q", &out)
	}
}
