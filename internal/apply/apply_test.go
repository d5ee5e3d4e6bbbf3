package apply

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestAMedianThatLeavesOutRunsGetsAWarning(t *testing.T) {
	iops := 81000.0
	run := func(status result.Status, metrics map[string]*float64) (r result.Run) {
		r.Status, r.Program = status, map[string]*result.Program{"p": {Metrics: metrics}}
		return r
	}
	measured, null := run(result.Pass, map[string]*float64{"iops": &iops}), run(result.Pass, map[string]*float64{"iops": nil})
	for name, c := range map[string]struct {
		runs []result.Run
		want string
	}{
		"null in some":    {[]result.Run{null, measured, null}, ": program.p.metrics.iops (1 of 3 runs)."},
		"absent from one": {[]result.Run{measured, run(result.Pass, nil)}, ": program.p.metrics.iops (1 of 2 runs)."},
		"measured in all": {[]result.Run{measured, measured}, ""},
		"null in all":     {[]result.Run{null, null}, ""},
		"interrupted":     {[]result.Run{measured, run(result.Interrupted, nil)}, ""},
	} {
		got := strings.Join(combine(c.runs).Warnings, "\n")
		if !strings.HasSuffix(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the warnings are %q, want %q", name, got, c.want)
		}
	}
}
