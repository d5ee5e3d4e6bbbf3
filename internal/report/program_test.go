package report

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestACasesLineGivesMetricsAsTheTablesDo(t *testing.T) {
	program := &result.Program{Progress: new(1234567.0), Metrics: map[string]*float64{
		"iops": new(81000.0), "latency_p99_ns": new(22e3), "throughput_bps": new(9e9), "unknown_bps": nil,
	}}
	c := result.Case{Name: "s", Run: result.Run{Status: result.Pass, Figures: result.Figures{Program: map[string]*result.Program{"p": program}}}}
	var out strings.Builder
	Printer{Out: &out}.Case(&c)
	for _, want := range []string{"progress=1234567", "iops=81000", "latency_p99_ns=22us", "throughput_bps=9Gbit/s", "unknown_bps=null"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in:\n%s", want, &out)
		}
	}
}
