package compare

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/runner/result"
)

const trials = 2000

type noise func(*rand.Rand) float64

func normal(r *rand.Rand) float64 { return 1 + 0.03*r.NormFloat64() }
func skewed(r *rand.Rand) float64 { return math.Exp(0.5 * r.NormFloat64()) }

func spiky(r *rand.Rand) float64 {
	if r.IntN(10) == 0 {
		return normal(r) / 3
	}
	return normal(r)
}

func draw(r *rand.Rand, n int, scale float64, next noise) (values []float64) {
	for range n {
		values = append(values, scale*next(r))
	}
	return values
}

func TestFalseAlarms(t *testing.T) {
	for _, c := range []struct {
		name                 string
		noise                noise
		repeats, comparisons int
	}{
		{"normal", normal, 10, 1}, {"skewed", skewed, 10, 1}, {"spiky", spiky, 10, 1}, {"20 at once", skewed, 10, 20},
		{"4 repeats", skewed, 4, 1}, {"40 repeats", skewed, 40, 1},
	} {
		random, alarms := rand.New(rand.NewPCG(1, 2)), 0
		for range trials {
			for range c.comparisons {
				// With no tolerance, nothing but the interval holds an alarm back.
				v := Test{Comparisons: c.comparisons}.samples(draw(random, c.repeats, 1, c.noise), draw(random, c.repeats, 1, c.noise), "higher").Verdict
				if v == result.Better || v == result.Worse {
					alarms++
					break
				}
			}
		}
		t.Logf("%s: %.1f%% false alarms", c.name, 100*float64(alarms)/trials)
		if alarms > trials*6/100 || alarms < trials/100 {
			t.Errorf("%s: %d false alarms in %d trials; want 1%% to 6%%", c.name, alarms, trials)
		}
	}
}

func TestASlowdownIsCaught(t *testing.T) {
	for _, comparisons := range []int{1, 20} {
		random, caught, covered := rand.New(rand.NewPCG(3, 4)), 0, 0
		for range trials {
			c := Test{Tolerance: 0.03, Comparisons: comparisons}.samples(draw(random, 10, 1, normal), draw(random, 10, 0.9, normal), "higher")
			if c.Verdict == result.Worse {
				caught++
			}
			if *c.Low <= -0.1 && -0.1 <= *c.High {
				covered++
			}
		}
		t.Logf("among %d: %.1f%% caught, %.1f%% covered", comparisons, 100*float64(caught)/trials, 100*float64(covered)/trials)
		if caught < trials*90/100 || covered < trials*94/100 {
			t.Errorf("among %d comparisons: caught %d and covered %d of %d", comparisons, caught, covered, trials)
		}
	}
}

func TestLeastRepeatsIsExactlyEnough(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for comparisons, want := range map[int]int{1: 4, 2: 5, 6: 5, 7: 6, 23: 6, 24: 7, 85: 7, 86: 8, 321: 8, 322: 9, 1215: 9, 1216: 10} {
		with := func(n int) result.Comparison {
			return Test{Comparisons: comparisons}.samples(draw(random, n, 1, normal), draw(random, n, 2, normal), "higher")
		}
		if c := with(want - 1); c.Verdict != result.Inconclusive || c.RepeatsNeeded != want || !strings.Contains(c.Reason, "too few") {
			t.Errorf("%d comparisons of %d runs: %+v", comparisons, want-1, c)
		}
		if c := with(want); c.Verdict != result.Better {
			t.Errorf("%d comparisons of %d runs: %+v", comparisons, want, c)
		}
	}
}

func TestVerdicts(t *testing.T) {
	flat := func(v float64) []float64 { return []float64{v, v, v, v} }
	for _, c := range []struct {
		before, after []float64
		better, want  string
	}{
		{flat(100), flat(110), "higher", "better: +10.0% (+10.0% to +10.0%)"},
		{flat(100), flat(110), "lower", "worse: +10.0% (+10.0% to +10.0%)"},
		{flat(100), flat(90), "lower", "better: -10.0% (-10.0% to -10.0%)"},
		{flat(100), flat(98), "higher", "equivalent within 3%: -2.0% (-2.0% to -2.0%)"},
		{flat(-100), flat(-50), "higher", "better: +50.0% (+50.0% to +50.0%)"},
		{flat(0), flat(0), "lower", "equivalent within 3%: +0.0% (+0.0% to +0.0%)"},
		{flat(0), flat(7), "lower", "worse: from zero"},
		{flat(7), flat(0), "lower", "better: -100.0% (-100.0% to -100.0%)"},
		{flat(100), []float64{94, 99, 101, 106}, "higher", "inconclusive (the runs vary too much to tell: try repeat = 16): +0.0% (-6.0% to +6.0%)"},
	} {
		found := Test{Tolerance: 0.03}.samples(c.before, c.after, c.better)
		if got := Verdict(&found) + ": " + Change(&found); got != c.want {
			t.Errorf("%v to %v: got %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestAProgramsMetric(t *testing.T) {
	with := func(iops float64) *result.Case {
		c := new(result.Case)
		for range 4 {
			program := map[string]*result.Program{"client": {Metrics: map[string]*float64{"iops": &iops}}}
			c.Runs = append(c.Runs, result.Run{Status: result.Pass, Figures: result.Figures{Program: program}})
		}
		return c
	}
	metric := metric.Metric{Path: []string{"program", "client", "metrics", "iops"}, Better: "higher"}
	before, after := with(1000), with(500)
	if c := (Test{}).Cases(before, after, metric); c.Verdict != result.Worse || *c.Change != -0.5 {
		t.Errorf("%+v", c)
	}
	after.Runs[2].Program["client"] = nil
	if c := (Test{}).Cases(before, after, metric); c.Verdict != result.Inconclusive || !strings.Contains(c.Reason, "not measured") {
		t.Errorf("with a run that lacks it: %+v", c)
	}
}
