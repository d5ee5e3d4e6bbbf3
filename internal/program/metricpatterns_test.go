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
		{"nothing\n", nil, []string{"matches `IOPS=(\\S+)`, so its metric \"iops\" is null"}},
		{"", nil, []string{`"iops" is null`}},
		{`{"metrics": {"iops": 3}}`, new(3.0), nil},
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

func TestAPatternThatTakesPartOfANumberGetsAWarning(t *testing.T) {
	const iops, errors = `IOPS=([0-9.]+)`, `(\d+) errors`
	for _, c := range []struct{ pattern, printed, whole string }{
		{iops, "read: IOPS=81.5k, BW=318MiB/s", "81.5k"},
		{iops, "IOPS=2M", "2M"},
		{iops, "IOPS=81,5 at most", "81,5"},
		{iops, "IOPS=1,081,000", "1,081,000"},
		{iops, "IOPS=8.1e+04", "8.1e+04"},
		{iops, "IOPS=0x10", "0x10"},
		{iops, "IOPS=81Ki", "81Ki"},
		{iops, "IOPS=1_081_000", "1_081_000"},
		{iops, "IOPS=81'000", "81'000"},
		{`IOPS=(\d+)`, "IOPS=0.9", "0.9"},
		{errors, "1,234 errors", "1,234"},
		{errors, "2.5 errors", "2.5"},
		{`.*(\d+) errors`, "saw 25 errors", "25"},
		{errors, "saw -3 errors", "-3"},
		{errors, "saw .5 errors", ".5"},
		{errors, "1,23,456 errors", "1,23,456"},
		{`IOPS=(\d+\.\d+)`, "IOPS=1.234.567", "1.234.567"},
		{`took ([0-9.]+)`, "took 1:02.50", "1:02.50"},
		{`([0-9.]+)elapsed`, "0.01system 1:02.50elapsed", "1:02.50"},
		{`([0-9.]+)s`, "real 1m2.500s", "1m2.500"},

		{iops, "IOPS=815, BW=3MiB/s", ""},
		{`IOPS=(\d+)`, "IOPS=815.", ""},
		{`IOPS=([0-9.]+)k`, "IOPS=81.5k", ""},
		{`BW=(\d+)`, "BW=318MiB/s", ""},
		{`^(\d+),`, "1,234", ""},
		{`^\d+,(\d+)`, "1,234", ""},
		{errors, "queue-3 errors", ""},
		{errors, "checking...5 errors", ""},
		{errors, "qp1:25 errors", ""},
		{`port 1:(\d+)`, "port 1:25", ""},
		{`(\d+)m`, "real 1m2.500s", ""},
	} {
		t.Run(c.pattern+" in "+c.printed, func(t *testing.T) {
			var o output
			if err := o.watchFor(map[string]string{"n": c.pattern}); err != nil {
				t.Fatal(err)
			}
			o.read(strings.NewReader(c.printed))
			if c.whole == "" {
				wantWarnings(t, o.sample())
			} else {
				wantWarnings(t, o.sample(), " of "+c.whole+`"`)
			}
		})
	}
}
