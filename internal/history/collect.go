package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Options choose what a history shows. The zero value takes every run and case, with the figures that compare takes.
type Options struct {
	Metrics []metric.Metric // their Better may be empty
	Targets []string        // scenarios or cases, as -target names them
	Lab     string
	// Labels must all be on a run. An empty value stands for any.
	Labels    map[string]string
	Last      int // runs of each case; 0 for all
	Tolerance float64
}

// Collector gathers results, in any order.
type Collector struct {
	Options
	warnings []string
	runs     int
	targets  []*target
	subjects []*subject
	byKey    map[subjectKey]*subject
}

type subjectKey struct {
	lab  Lab
	name string
}

// subject is one case on one lab.
type subject struct {
	subjectKey
	metrics   []metric.Metric
	sightings []sighting
}

// sighting is a subject in one run.
type sighting struct {
	*run
	spec       string // its directory in the suite
	conditions conditions
	values     map[string]float64 // by the metric's name
	leftOut    string
	seed       uint64 // 0 if it changes no figure
	figures    [sha256.Size]byte
}

type run struct {
	name    string
	started time.Time
	result.Origin
	lab     result.Lab
	version string
	isShard bool
}

// NewCollector has no result yet.
func NewCollector(o Options) *Collector {
	c := &Collector{Options: o, warnings: []string{}, byKey: map[subjectKey]*subject{}}
	for _, text := range o.Targets {
		c.targets = append(c.targets, newTarget(text))
	}
	return c
}

// Warnf adds a warning to the history.
func (c *Collector) Warnf(format string, args ...any) {
	c.warnings = append(c.warnings, fmt.Sprintf(format, args...))
}

// Add takes a result, under the name that the user knows it by.
func (c *Collector) Add(name string, r *result.Result) {
	if !c.wants(r) {
		return
	}
	c.runs++
	of := &run{name: name, started: r.Started, Origin: r.Origin, lab: r.Lab, version: r.Version}
	of.isShard = r.Selection != nil && r.Selection.ShardCount > 0
	lab, usual := Lab{r.Lab.Kind, r.Lab.Name, r.Lab.Simulated}, compare.UsualMetrics(r)
	for i := range r.Cases {
		one := &r.Cases[i]
		if spec := specOf(r, one); c.isTargeted(one, spec) && one.Status != result.Skipped {
			metrics := c.Metrics
			if len(metrics) == 0 {
				metrics = usual(one)
			}
			c.subject(subjectKey{lab, one.Name}).add(of, spec, one, metrics)
		}
	}
}

func (c *Collector) wants(r *result.Result) bool {
	for name, wanted := range c.Labels {
		if value, has := r.Labels[name]; !has || wanted != "" && value != wanted {
			return false
		}
	}
	return c.Lab == "" || c.Lab == r.Lab.Name
}

func (c *Collector) isTargeted(one *result.Case, spec string) (is bool) {
	for _, t := range c.targets {
		if t.matches(one, spec) {
			t.matched, is = true, true
		}
	}
	return is || len(c.Targets) == 0
}

func (c *Collector) subject(key subjectKey) *subject {
	if c.byKey[key] == nil {
		c.byKey[key] = &subject{subjectKey: key}
		c.subjects = append(c.subjects, c.byKey[key])
	}
	return c.byKey[key]
}

func (s *subject) add(of *run, spec string, c *result.Case, metrics []metric.Metric) {
	seen := sighting{run: of, spec: spec, conditions: conditionsOf(c), values: map[string]float64{}, leftOut: whyLeftOut(c)}
	if !compare.SeedFree(c.Settings) {
		seen.seed = c.Seed
	}
	figures, _ := json.Marshal(c.Figures) // they were decoded from JSON
	seen.figures = sha256.Sum256(figures)
	for _, m := range metrics {
		value, measured := c.Number(m.Path...)
		if !measured {
			continue
		}
		seen.values[m.Name()] = value
		if !slices.ContainsFunc(s.metrics, func(known metric.Metric) bool { return slices.Equal(known.Path, m.Path) }) {
			s.metrics = append(s.metrics, m)
		}
	}
	s.sightings = append(s.sightings, seen)
}

// whyLeftOut is empty if a case's figures are of a whole run. A case that only missed
// its own thresholds counts, since that is what a drop looks like.
func whyLeftOut(c *result.Case) string {
	switch {
	case c.Status == result.Error:
		return "it could not run"
	case c.Status != result.Pass && c.Status != result.Fail:
		return "it did not finish"
	}
	for _, run := range c.EachRun() {
		if f := run.Failure; run.Status == result.Fail && f != nil && f.Cause != msgr.CauseAssertion && f.Cause != msgr.CauseRegression {
			return "it failed with " + string(f.Cause)
		}
	}
	return ""
}

// History is an error if it would be empty, or if a target or a metric was found nowhere.
func (c *Collector) History() (*History, error) {
	if c.runs == 0 && (c.Lab != "" || len(c.Labels) > 0) {
		return nil, errors.New("no run has the lab and the labels that were asked for")
	}
	for _, t := range c.targets {
		if !t.matched {
			return nil, fmt.Errorf("no run has a scenario or a case that matches -target %q", t.text)
		}
	}
	h := &History{Tolerance: c.Tolerance, Warnings: c.warnings}
	count, found, labs, shown := 0, map[string]bool{}, map[Lab]bool{}, map[*run]bool{}
	for _, s := range c.subjects {
		s.settle(c.Last)
		for _, m := range s.metrics {
			count, found[m.Name()], labs[s.lab] = count+1, true, true
		}
		for i := range s.sightings {
			shown[s.sightings[i].run] = true
		}
	}
	for _, m := range c.Metrics {
		if !found[m.Name()] {
			return nil, fmt.Errorf("no case of these runs has a number at %s", m.Name())
		}
	}
	if count == 0 {
		return nil, errors.New("no case of these runs has a figure to follow: name one with -metric")
	}
	if len(labs) > 1 {
		h.Warnings = append(h.Warnings, fmt.Sprintf("The runs are from %d labs, and each has series of its own. -lab takes only one.", len(labs)))
	}
	h.Runs, h.Alpha = len(shown), alphaForEach(count)
	slices.SortStableFunc(c.subjects, func(a, b *subject) int { return cmp.Compare(a.lab.Name, b.lab.Name) })
	for _, s := range c.subjects {
		h.Series = append(h.Series, s.series(h.Alpha, c.Tolerance)...)
	}
	return h, nil
}

// settle puts the sightings in order, leaves out the copies, and keeps the last few.
func (s *subject) settle(last int) {
	slices.SortStableFunc(s.sightings, func(a, b sighting) int { return a.started.Compare(b.started) })
	if !s.replays() { // or else runs repeat every figure anyway, and no test counts them
		s.leaveOutCopies()
	}
	if last > 0 {
		s.sightings = s.sightings[max(0, len(s.sightings)-last):]
	}
}

// leaveOutCopies finds a run that has a second file, was resumed from a file, or was merged. The copy has the
// same figures and the same start, except that a merged result starts with the earliest of its shards.
func (s *subject) leaveOutCopies() {
	latestWith := map[[sha256.Size]byte]*sighting{}
	for i := range s.sightings {
		seen := &s.sightings[i]
		switch earlier := latestWith[seen.figures]; {
		case seen.leftOut != "":
		case earlier != nil && (earlier.started.Equal(seen.started) || seen.isShard && !earlier.isShard):
			seen.leftOut = "its figures are a copy of those of " + RunName(earlier.name)
		default:
			latestWith[seen.figures] = seen
		}
	}
}
