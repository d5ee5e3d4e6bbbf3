package report

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestSummariesLeaveNothingOut(t *testing.T) {
	run := func(t result.Traffic) result.Run {
		return result.Run{Status: result.Pass, Figures: result.Figures{Traffic: map[string]*result.Traffic{"t": &t}}}
	}
	good := run(result.Traffic{})
	r := &result.Result{Cases: []result.Case{{Name: "s", Run: good, Runs: []result.Run{good, run(result.Traffic{Stalls: 77}), good}}}}
	c := &r.Cases[0]
	c.Warnings = []string{"Beware."}
	for _, high := range []*float64{nil, new(0.1)} {
		c.Comparisons = []result.Comparison{{Verdict: result.Inconclusive, High: high}}
		var terminal, md, page strings.Builder
		Printer{Out: &terminal}.Case(c)
		Printer{Out: &terminal}.Summary(r)
		if Markdown(&md, r) != nil || HTML(&page, r) != nil {
			t.Fatal("a report cannot be written")
		}
		for _, text := range []string{terminal.String(), md.String(), page.String()} {
			if !strings.Contains(text, "77") || !strings.Contains(text, "Beware.") || strings.Contains(text, "95% confidence") != (high != nil) {
				t.Errorf("want the stalls, the warning, and a note only of an interval (%v):\n%s", high != nil, text)
			}
		}
	}
}

func TestCSVExemptsOnlyPlainDecimals(t *testing.T) {
	for text, want := range map[string]string{"-1": "-1", "-0.5": "-0.5", "a-1": "a-1", "-inf": "'-inf", "+Inf": "'+Inf", "-0x1p2": "'-0x1p2", "-1+1": "'-1+1"} {
		if got := csvText(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestCSVHasAProgramWithNoMetric(t *testing.T) {
	figures := result.Figures{Program: map[string]*result.Program{"quiet": {}}}
	var out strings.Builder
	if err := CSV(&out, &result.Result{Cases: []result.Case{{Run: result.Run{Figures: figures}}}}); err != nil {
		t.Fatal(err)
	}
	if header, row, _ := strings.Cut(out.String(), "\n"); !strings.HasSuffix(header, ",program") || !strings.HasSuffix(row, ",quiet\n") {
		t.Errorf("the CSV is:\n%s", &out)
	}
}

func TestMarkdownLinksNothing(t *testing.T) {
	for text, want := range map[string]string{
		"www.host": "www^.host", "#12 GH-3": "#^12 GH-^3", ":smile:+1: a: b": ":^smile:^+1: a: b", "http://a @b": "http:^//a @^b",
	} {
		if got := strings.ReplaceAll(literal(text), "&#8203;", "^"); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestFormat1IsReported(t *testing.T) {
	r, err := result.Open("../../fixtures/results/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	if err := HTML(&page, r); err != nil {
		t.Fatal(err)
	}
	rest := page.String()
	for _, want := range []string{
		"Verdicts", "worse", "Sweep: depths", "throughput (Gbit/s)", "regression", "Throughput over time, run 1 of 4", "fault: pause_receiver",
		"Latency percentiles", "Credits and queues at a", "Credits and queues at b", "Wait cycle", "stall: no_credit", "Where the time was blocked",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order", want)
		}
	}
}

func TestAChartOfFewMessagesSaysThatItsStepsAreCoarse(t *testing.T) {
	for messages, want := range map[int64]bool{1: true, 1000: false} {
		traffic := &result.Traffic{
			Delivery: result.Delivery{MessagesDelivered: messages, BytesDelivered: 1e6}, Flows: make([]result.Flow, 1),
			Timeline: []result.Point{{AtNS: 900}, {AtNS: 1000, Bytes: 1e6}},
		}
		c := &result.Case{Run: result.Run{Figures: result.Figures{Traffic: map[string]*result.Traffic{"t": traffic}}}}
		if note := timelineChart(c).Note; strings.Contains(note, "above the link's rate") != want {
			t.Errorf("with %d messages, the note is %q", messages, note)
		}
	}
}

func TestAHugeTimeDoesNotTurnNegative(t *testing.T) {
	if got := formatMetric("latency_min_ns", new(float64(1<<64))); got != "1.84e+19ns" {
		t.Errorf("got %s", got)
	}
}

func TestTheTopologyIsDrawnWithNamesAsText(t *testing.T) {
	const name = `<b onload="x">`
	load := result.Load{Bytes: 9, Utilisation: new(0.5), PausedShare: new(0.25), Queue: []result.Point{{AtNS: 5, Bytes: 7}}}
	c := result.Case{Run: result.Run{Figures: result.Figures{Fabric: &result.Fabric{
		Tiers: [][]string{{"a"}, {name}}, Links: map[string]*result.Link{"l[0]": {From: "a", To: name, Load: load, Forward: load}, "damaged": nil},
	}}}}
	var page strings.Builder
	if err := HTML(&page, &result.Result{Cases: []result.Case{c}}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Load and pauses", "50% used, paused 25% of the time", "paused (dashes)", "The deepest queues over time"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(page.String(), "<b onload") {
		t.Error("a switch's name became markup")
	}
}

func TestMarkdownAndCSVHaveTheFabric(t *testing.T) {
	forward := result.Load{Bytes: 900, Utilisation: new(0.5), DeepestQueueBytes: new(int64(64))}
	link := &result.Link{From: "=a", To: "b", Load: forward, Forward: forward, Reverse: result.Load{PausedShare: new(0.25)}}
	fabric := &result.Fabric{PauseFrames: new(int64(7)), ECNMarks: new(int64(8)), Drops: new(int64(9)), Links: map[string]*result.Link{"up[0]": link}}
	r := &result.Result{Cases: []result.Case{{Name: "s", Run: result.Run{Figures: result.Figures{Fabric: fabric}}}}}
	var out strings.Builder
	if Markdown(&out, r) != nil || CSV(&out, r) != nil {
		t.Fatal("a report cannot be written")
	}
	for _, want := range []string{
		"| s | 7 | 8 | 9 | 50% at =a → b | 64B at =a → b | 25% at b → =a |\n",
		",fabric.pause_frames,fabric.ecn_marks,fabric.cnps,fabric.drops,link,link.from,link.to,link.bytes,link.utilisation,",
		",7,8,,9,,,,,,,,,\n", ",up[0],'=a,b,900,0.5,64,,,\n",
	} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
