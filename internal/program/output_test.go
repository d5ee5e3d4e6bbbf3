package program

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func metricValues(metrics map[string]*float64) map[string]float64 {
	values := map[string]float64{}
	for name, value := range metrics {
		if values[name] = null; value != nil {
			values[name] = *value
		}
	}
	return values
}

const null = -1

// wantWarnings has a phrase from each, in order.
func wantWarnings(t *testing.T, s Sample, phrases ...string) {
	t.Helper()
	if !slices.EqualFunc(s.Warnings, phrases, strings.Contains) {
		t.Errorf("the warnings are %q, want %q", s.Warnings, phrases)
	}
}

func TestNothingIsDroppedWithoutAWarning(t *testing.T) {
	metrics := func(n int) (lines string) {
		for i := range n {
			lines += fmt.Sprintf(`{"metrics": {"m%d": 1}}`+"\n", i)
		}
		return lines
	}
	padded := func(length int) string { return fmt.Sprintf("%*s\r\n", length, `{"metrics": {"a": 1}}`) }
	for name, c := range map[string]struct {
		printed  string
		metrics  int
		warnings []string
	}{
		"the most metrics":       {metrics(mostMetrics) + metrics(1), mostMetrics, nil},
		"more metrics":           {metrics(mostMetrics + 2), mostMetrics, []string{`more than 1024 metrics, and the rest were dropped. The first to go was "m1024"`}},
		"the longest line":       {padded(longestLine), 1, nil},
		"a longer line":          {padded(2*longestLine) + metrics(1), 1, []string{"more than 64 KiB"}},
		"NaN":                    {`{"metrics": {"a": 1, "b": NaN}}`, 0, []string{"not one JSON object"}},
		"a logger's prefix":      {"\a12:00 " + `{"progress": 1}`, 0, []string{`"\a12:00 `}},
		"colours":                {"\x1b[1;39m{\x1b[0m\x1b[34;1m\"metrics\"\x1b[0m\x1b[1;39m:\x1b[0m{\"a\":\x1b[0;39m5\x1b[0m}}\x1b[0m", 1, nil},
		"inside another member":  {`{"fields": {"metrics": {"a": 1}}}`, 0, []string{"inside another member"}},
		"no metrics yet":         {`{"metrics": null}`, 0, nil},
		"a Python dict":          {`{'progress': 1}`, 0, []string{"not one JSON object"}},
		"several lines":          {"{\n \"metrics\": {\n \"a\": 1\n }\n}", 0, []string{"not one JSON object"}},
		"two on a line":          {`{"progress": 1}` + "\r" + `{"progress": 2}`, 0, []string{"not one JSON object"}},
		"a list of metrics":      {`{"metrics": [1]}`, 0, []string{"is an object"}},
		"a number in quotes":     {`{"progress": "5", "metrics": {"a": "1"}}`, 1, []string{`read as null. The first was "a"`, "progress that is not a number"}},
		"nested metrics":         {`{"metrics": {"a": {"p50": 1}}}`, 1, []string{"read as null"}},
		"null, and other output": {`{"progress": null, "metrics": {"a": null}}` + "\nprogress: 5%\n{\"level\": 1}\n{oops", 1, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var o output
			o.read(strings.NewReader(c.printed))
			s := o.sample()
			if wantWarnings(t, s, c.warnings...); len(s.Metrics) != c.metrics {
				t.Errorf("there are %d metrics, want %d", len(s.Metrics), c.metrics)
			}
		})
	}
}

func TestProgressLines(t *testing.T) {
	var clock time.Duration
	var advanced int64
	o := output{
		now:      func() time.Duration { clock++; return clock },
		advanced: func(by int64, _ time.Duration) { advanced += by },
		ready:    regexp.MustCompile(`^up$`),
	}
	o.read(iotest.OneByteReader(strings.NewReader("{not json\nup\r\n" + `{"progress": 5, "metrics": {"a": 1, "b": 2}}
		{"progress": 5}
		{"progress": "soon", "metrics": {"b": "text", "c": 0}}
		{"progress": 12}`)))
	s := o.sample()
	if !s.Ready || *s.Progress != 12 || s.Lines != 3 || s.Advances != 2 || advanced != 12 {
		t.Errorf("got %+v, advanced by %d", s, advanced)
	}
	if got, want := metricValues(s.Metrics), (map[string]float64{"a": 1, "b": null, "c": 0}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLongOutputKeepsItsEnds(t *testing.T) {
	var o output
	o.read(strings.NewReader("first\n" + strings.Repeat("x", 5*keptOutput) + strings.Repeat("\xffline\n", keptOutput) + "last"))
	text := o.text()
	if !strings.HasPrefix(text, "first\n") || !strings.HasSuffix(text, "?line\nlast\n") || !strings.Contains(text, "bytes left out]\n") || len(text) > 3*keptOutput {
		t.Errorf("kept %d bytes, from %.20q to %q", len(text), text, text[len(text)-20:])
	}
}
