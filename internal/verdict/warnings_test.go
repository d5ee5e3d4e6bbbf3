package verdict

import (
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
)

func TestPerftestsOptionsAtOneEndCastDoubtOnTheOther(t *testing.T) {
	perftest := func(name string, options ...string) evidence.Program {
		p := program.Program{Name: name, Format: program.FormatPerftest, Command: append([]string{"ib_write_bw"}, options...)}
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

// warningsOf is for programs that all ran on one host.
func warningsOf(report *control.Report, programs ...program.Program) []string {
	r := &evidence.Run{Layout: layout.New(&plan.Plan{Hosts: []plan.Host{{Name: "a"}}}, new(plan.Case)), Reports: []*control.Report{report}, Ended: time.Second}
	for _, p := range programs {
		r.Programs = append(r.Programs, evidence.Program{Program: &plan.Program{Program: p}, Bound: p})
	}
	return programWarnings(r)
}

func TestAServersRateIsHeldToWhatItsClientPrinted(t *testing.T) {
	report := &control.Report{
		Sample:  control.Sample{Programs: map[string]program.Sample{"server": {Metrics: map[string]*float64{"messages_per_second": new(3000.0)}}}},
		Outputs: map[string]string{"client": "Send BW Test\n#bytes #iterations MsgRate[Mpps]\n65536 50 0.001000\n"},
	}
	got := warningsOf(report, program.Program{Name: "server", Format: program.FormatPerftest, Command: []string{"ib_send_bw"}},
		program.Program{Name: "client", Command: []string{"./run.sh"}})
	if len(got) != 1 || !strings.Contains(got[0], `3 times the message rate of "client"`) {
		t.Errorf("the warnings are %q", got)
	}
}

func TestAReadyPatternThatNeverMatchedGetsAWarning(t *testing.T) {
	for name, c := range map[string]struct {
		sample program.Sample
		want   int
	}{
		"ended":      {program.Sample{Exit: &program.Exit{}}, 1},
		"was ready":  {program.Sample{Exit: &program.Exit{}, Ready: true}, 0},
		"failed":     {program.Sample{Exit: &program.Exit{Code: 1}}, 0},
		"stopped":    {program.Sample{Exit: &program.Exit{Stopped: true}}, 0},
		"still runs": {program.Sample{}, 0},
	} {
		report := &control.Report{Sample: control.Sample{Programs: map[string]program.Sample{"p": c.sample}}}
		got := warningsOf(report, program.Program{Name: "p", Ready: "listning"})
		if len(got) != c.want || c.want > 0 && !strings.Contains(got[0], `ready pattern, "listning"`) {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestAServiceThatEndsEarlyGetsAWarning(t *testing.T) {
	for name, c := range map[string]struct {
		service bool
		exit    *program.Exit
		warned  bool
	}{
		"at once":         {true, &program.Exit{Elapsed: time.Millisecond}, true},
		"with its client": {true, &program.Exit{Elapsed: 900 * time.Millisecond}, false},
		"failed":          {true, &program.Exit{Code: 1}, false},
		"stopped":         {true, &program.Exit{Stopped: true}, false},
		"still runs":      {true, nil, false},
		"no service":      {false, &program.Exit{}, false},
	} {
		report := &control.Report{Sample: control.Sample{Programs: map[string]program.Sample{"p": {Exit: c.exit}}}}
		got := warningsOf(report, program.Program{Name: "p", Service: c.service})
		if strings.Contains(strings.Join(got, ""), "is a service, and exited by itself after 1ms of a case that took 1s") != c.warned || !c.warned && got != nil {
			t.Errorf("%s gave %q", name, got)
		}
	}
}

func TestAServiceThatBeganLateMayEndSoon(t *testing.T) {
	brief := program.Printed{Program: &program.Program{Service: true}, Sample: program.Sample{Exit: &program.Exit{Elapsed: time.Millisecond}}}
	if got := endedEarly(brief, true, time.Second); got != "" {
		t.Errorf("one that waited for another program gave %q", got)
	}
	brief.Sample.Restarts = 1
	if got := endedEarly(brief, false, time.Second); got != "" {
		t.Errorf("one that was started again gave %q", got)
	}
}
