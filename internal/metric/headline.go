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
func OfProgram(f *result.Figures, program string) Headline {
	figure := func(path ...string) []string { return append([]string{"program", program}, path...) }
	printed := func(name string) []string { return figure("metrics", name) }
	first := func(paths ...[]string) []string {
		for _, path := range paths {
			if _, measured := f.Number(path...); measured {
				return path
			}
		}
		return nil
	}
	h := Headline{
		Messages:   first(figure("progress")),
		Throughput: first(printed("throughput_bps")),
		P50:        first(printed("latency_p50_ns")),
		P99:        first(printed("latency_p99_ns")),
	}
	h.Compared = slices.DeleteFunc([]Metric{
		{Path: first(h.Throughput, printed("messages_per_second"), printed("iops")), Better: "higher"},
		{Path: first(h.P99, h.P50, printed("latency_mean_ns")), Better: "lower"},
	}, func(m Metric) bool { return m.Path == nil })
	return h
}

// Shows reports whether a column has the figure at a path.
func (h Headline) Shows(path ...string) bool {
	return slices.ContainsFunc([][]string{h.Messages, h.Throughput, h.P50, h.P99}, func(shown []string) bool { return slices.Equal(shown, path) })
}
