package report

import (
	"io"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestEveryReportTellsOfACollective(t *testing.T) {
	flow := func(from, to string, bps float64) result.Flow {
		return result.Flow{From: from, To: to, Delivery: result.Delivery{ThroughputBPS: &bps}}
	}
	r := &result.Result{Cases: []result.Case{{Name: "s", Run: result.Run{Status: result.Pass, Figures: result.Figures{Traffic: map[string]*result.Traffic{"t": {
		Pattern: "all_reduce", StartedNS: new(int64(5e6)), Operations: new(int64(3)), OperationNS: &result.Latency{P50: 1000}, BusBandwidthBPS: new(25e9),
		WaitedFor: new("c"), WaitedForRail: new(""), WaitedForFlow: new(""), Flows: []result.Flow{flow("a", "b", 24e9), flow("b", "c", 25e9), flow("c", "a", 25e9)},
	}}}}}}}
	written := func(write func(io.Writer, *result.Result) error) string {
		var text strings.Builder
		if err := write(&text, r); err != nil {
			t.Fatal(err)
		}
		return text.String()
	}
	terminal := func(w io.Writer, r *result.Result) error {
		Printer{Out: w}.Case(&r.Cases[0])
		return nil
	}
	for _, text := range []string{written(terminal), written(Markdown), written(JUnit), written(HTML)} {
		for _, want := range []string{"started 5ms into", "bus bandwidth of 25Gbit/s", "The others waited for c."} {
			if !strings.Contains(text, want) {
				t.Errorf("no %q in:\n%s", want, text)
			}
		}
		if strings.Contains(text, "Slowest") {
			t.Errorf("flows that go at one pace are ranked in:\n%s", text)
		}
	}
	if text := written(CSV); !strings.HasSuffix(text, ",5000000,3,25000000000,1000,0,0,0,c,,\n") {
		t.Errorf("the CSV is:\n%s", text)
	}
}
