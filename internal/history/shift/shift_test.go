package shift

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const alpha, tolerance = 0.01, 0.03

// noise gives one run's error, as a fraction of its level.
type noise func(*rand.Rand) float64

func normal(sigma float64) noise {
	return func(r *rand.Rand) float64 { return sigma * r.NormFloat64() }
}

// student has three degrees of freedom, and is scaled to a standard deviation.
func student(sigma float64) noise {
	return func(r *rand.Rand) float64 {
		a, b, c := r.NormFloat64(), r.NormFloat64(), r.NormFloat64()
		return sigma * r.NormFloat64() / math.Sqrt(a*a+b*b+c*c)
	}
}

// disturbed makes one run in twenty slower by 10% to 50%.
func disturbed(usual noise) noise {
	return func(r *rand.Rand) float64 {
		if r.IntN(20) == 0 {
			return -0.1 - 0.4*r.Float64()
		}
		return usual(r)
	}
}

// series has n runs, of which those from one index up to another are 10% lower.
func series(seed uint64, n, from, to int, e noise) []float64 {
	r, values := rand.New(rand.NewPCG(seed, 7)), make([]float64, n)
	for i := range values {
		if values[i] = 1e9 * (1 + e(r)); from <= i && i < to {
			values[i] *= 0.9
		}
	}
	return values
}

func places(shifts []Shift) (at []int) {
	for _, s := range shifts {
		at = append(at, s.At)
	}
	return at
}

// With -v, this prints the table of docs/history.md.
func TestADropAtThe18thOf30Runs(t *testing.T) {
	const seeds, runs, planted = 100, 30, 17
	for _, model := range []struct {
		name          string
		noise         noise
		exact, within int // the least
	}{
		{"normal, 1%", normal(0.01), 97, 97},
		{"normal, 2%", normal(0.02), 90, 95},
		{"normal, 3%", normal(0.03), 80, 92},
		{"normal, 5%", normal(0.05), 45, 80},
		{"Student's t, 2%", student(0.02), 90, 95},
		{"Student's t, 3%", student(0.03), 85, 90},
		{"normal, 2%, with slow runs", disturbed(normal(0.02)), 80, 85},
	} {
		var exact, within, found, alarms int
		for seed := range uint64(seeds) {
			shifts := Find(series(seed, runs, planted, runs, model.noise), alpha, tolerance)
			if slices.Equal(places(shifts), []int{planted}) {
				exact++
			}
			if slices.ContainsFunc(shifts, func(s Shift) bool { return s.Earliest <= planted && planted <= s.Latest }) {
				within++
			}
			found += min(len(shifts), 1)
			alarms += min(len(Find(series(seeds+seed, runs, 0, 0, model.noise), alpha, tolerance)), 1)
		}
		t.Logf("%-28s found %3d, that run alone %3d, within the range %3d, with no drop %d", model.name, found, exact, within, alarms)
		if exact < model.exact || within < model.within || alarms > 5 {
			t.Errorf("%s: want at least %d and %d, and at most 5", model.name, model.exact, model.within)
		}
	}
}

func TestFalseAlarmsKeepToAlphaWithNoTolerance(t *testing.T) {
	const seeds = 2000
	skewed := func(r *rand.Rand) float64 { return r.ExpFloat64() * r.ExpFloat64() }
	coarse := func(r *rand.Rand) float64 { return float64(r.IntN(3)) }
	for _, e := range []noise{skewed, coarse} {
		alarms := 0
		for seed := range uint64(seeds) {
			alarms += min(len(Find(series(seed, 30, 0, 0, e), alpha, 0)), 1)
		}
		if alarms == 0 || alarms > 1.6*alpha*seeds {
			t.Errorf("%d false alarms in %d series, want about %v", alarms, seeds, alpha*seeds)
		}
	}
}

func TestShapes(t *testing.T) {
	stairs := series(1, 60, 20, 60, normal(0.01))
	for i := range stairs[40:] {
		stairs[40+i] *= 0.8
	}
	outlier := series(1, 30, 0, 0, normal(0.01))
	outlier[29] = 0
	for name, c := range map[string]struct {
		values []float64
		want   []int
	}{
		"a week's dip in a year": {series(1, 365, 200, 207, normal(0.01)), []int{200, 207}},
		"a drop four runs ago":   {series(1, 30, 26, 30, normal(0.01)), []int{26}},
		"two drops":              {stairs, []int{20, 40}},
		"no noise":               {series(1, 30, 17, 30, normal(0)), []int{17}},
		"from zero":              {slices.Concat(make([]float64, 10), slices.Repeat([]float64{5}, 10)), []int{10}},
		"one wild run":           {outlier, nil},
		"too few runs":           {series(1, Fewest(alpha)-1, 4, 30, normal(0.01)), nil},
		"nothing":                {nil, nil},
	} {
		if got := places(Find(c.values, alpha, tolerance)); !slices.Equal(got, c.want) {
			t.Errorf("%s: shifts at %v, want %v", name, got, c.want)
		}
	}
	if got := Find(series(1, 30, 17, 30, normal(0.01)), alpha, 0.15); got != nil {
		t.Errorf("a drop of 10%% passed a tolerance of 15%%: %v", got)
	}
}

func BenchmarkAYear(b *testing.B) {
	for name, values := range map[string][]float64{"steady": series(1, 365, 0, 0, normal(0.02)), "shifted": series(1, 365, 200, 365, normal(0.02))} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Find(values, alpha, tolerance)
			}
		})
	}
}
