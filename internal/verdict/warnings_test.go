package verdict

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
)

func TestPerftestsOptionsAtOneEndCastDoubtOnTheOther(t *testing.T) {
	perftest := func(name string, options ...string) evidence.Program {
		p := program.Program{Name: name, Format: program.FormatPerftest, Command: append([]string{"ib_send_bw"}, options...)}
		return evidence.Program{Program: &plan.Program{Program: p}, Bound: p}
	}
	samples := map[string]program.Sample{"server": {Metrics: map[string]*float64{"latency_mean_ns": new(5e6), "throughput_bps": new(1e6)}}}
	for option, want := range map[string]int{"--latency_gap=10000": 1, "--latency_gap=0": 0, "--report_gbits": 1} {
		r := &evidence.Run{
			Layout:   layout.New(&plan.Plan{Hosts: []plan.Host{{Name: "a"}}}, new(plan.Case)),
			Programs: []evidence.Program{perftest("server", "--output=bandwidth"), perftest("client", option)},
			Reports:  []*control.Report{{Sample: control.Sample{Programs: samples}}},
		}
		for _, format := range []program.Format{program.FormatPerftest, program.FormatJSON} {
			r.Programs[1].Bound.Format = format
			if got := programWarnings(r); len(got) != want || want > 0 && !strings.Contains(got[0], `its peer is "client"`) {
				t.Errorf("%s with the format %s gave %q", option, format, got)
			}
		}
		r.Programs[1].Bound.Command = []string{"mine", "--latency", "5"}
		if got := programWarnings(r); got != nil {
			t.Errorf("a program that is not perftest gave %q", got)
		}
	}
}
