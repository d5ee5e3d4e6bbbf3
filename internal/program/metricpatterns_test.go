package program

import (
	"strings"
	"testing"
)

func TestMetricPatterns(t *testing.T) {
	for _, c := range []struct {
		printed string
		want    *float64
		warning []string
	}{
		{"IOPS=1 x\r\nlater IOPS=2.5e3\r\ndone\r\n", new(2500.0), nil},
		{"IOPS=-7", new(-7.0), nil},
		{"nothing\n", nil, nil},
		{"IOPS=5\nIOPS=1,234\n", nil, []string{`"iops=1,234"`}},
		{"IOPS=12.5k\n", nil, []string{`"iops=12.5k"`}},
		{"IOPS=inf\n", nil, []string{`"iops=inf"`}},
	} {
		var o output
		if err := o.watchFor(map[string]string{"iops": `IOPS=(\S+)`}); err != nil {
			t.Fatal(err)
		}
		o.read(strings.NewReader(c.printed))
		s := o.sample()
		if got, listed := s.Metrics["iops"]; !listed || (got == nil) != (c.want == nil) || got != nil && *got != *c.want {
			t.Errorf("%q gave %v", c.printed, s.Metrics)
		}
		wantWarnings(t, s, c.warning...)
	}
}
