package metric

import (
	"slices"

	"github.com/rdmactl/rdmactl/runner/result"
)

// Headline is the few figures that stand for a program. Each is a path from a case's
// figures, and is nil if the program has no such figure.
type Headline struct {
	// These fill the summary's columns.
	Messages, Throughput, P50, P99 []string
	// Compared is what `rdmactl compare` takes by default: at most a rate and a latency.
	Compared []Metric
}

// OfProgram chooses a program's headline figures, for every report and for comparisons.
// What it prints comes before what the observer saw, since only it knows what its work is.
func OfProgram(f *result.Figures, program string) Headline {
	figure := func(path ...string) []string { return append([]string{"program", program}, path...) }
	printed := func(name string) []string { return figure("metrics", name) }
	observed := func(path ...string) []string { return append(figure("verbs"), path...) }
	first := func(paths ...[]string) []string {
		for _, path := range paths {
			if _, measured := f.Number(path...); measured {
				return path
			}
		}
		return nil
	}
	h := Headline{
		Messages:   first(figure("progress"), larger(f, observed("sends_completed"), observed("receives_completed"))),
		Throughput: first(printed("throughput_bps"), observed("throughput_bps")),
		P50:        first(printed("latency_p50_ns")),
		P99:        first(printed("latency_p99_ns")),
	}
	latency := first(h.P99, h.P50, printed("latency_mean_ns"))
	if h.P50 == nil && h.P99 == nil { // one row must not mix two meanings of latency
		h.P50, h.P99 = first(observed("latency_ns", "p50")), first(observed("latency_ns", "p99"))
	}
	h.Compared = slices.DeleteFunc([]Metric{
		{Path: first(printed("throughput_bps"), printed("messages_per_second"), printed("iops"), h.Throughput), Better: "higher"},
		{Path: first(latency, h.P99), Better: "lower"},
	}, func(m Metric) bool { return m.Path == nil })
	return h
}

func larger(f *result.Figures, a, b []string) []string {
	atA, _ := f.Number(a...)
	if atB, _ := f.Number(b...); atB > atA {
		return b
	}
	return a
}

// Shows reports whether a column has the figure at a path.
func (h Headline) Shows(path ...string) bool {
	return slices.ContainsFunc([][]string{h.Messages, h.Throughput, h.P50, h.P99}, func(shown []string) bool { return slices.Equal(shown, path) })
}
