package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Difference is how a result differs from an older one.
type Difference struct {
	Outcome   Outcome  `json:"outcome"`
	Simulated bool     `json:"simulated"` // either of them
	Warnings  []string `json:"warnings"`
	// Broken names the cases that passed, and now fail or cannot run.
	Broken []string `json:"broken"`
	// NotJudged says why the comparisons are not enough to pass on, if they are not.
	NotJudged []string `json:"not_judged"`
	LeftOut   LeftOut  `json:"left_out"`
	// Comparisons each have the name of their case as their Baseline.
	Comparisons []result.Comparison `json:"comparisons"`

	dropped bool // the old result ran a case or a check that the new one did not
}

// LeftOut counts what has no comparison.
type LeftOut struct {
	Cases    int `json:"cases"`
	Programs int `json:"programs"`
	Figures  int `json:"figures"`
	Checks   int `json:"checks"`
}

// Options tune Results.
type Options struct {
	// Metrics are by default each traffic's throughput and p99 latency, each program's
	// headline figures, and those of compare blocks.
	Metrics   []metric.Metric
	Tolerance float64
	FailOn    []result.Verdict
}

// Results compares the cases that have the same name in both.
func Results(older, newer *result.Result, o Options) (*Difference, error) {
	d := &Difference{
		Simulated: older.Lab.Simulated || newer.Lab.Simulated,
		Warnings:  []string{}, Broken: []string{}, NotJudged: []string{}, Comparisons: []result.Comparison{},
	}
	d.requireFinished(older, "old")
	d.requireFinished(newer, "new")
	d.requireSameShards(older, newer)
	pairs, unrunnable := d.pair(older, newer)
	shared := slices.Concat(pairs, unrunnable)
	for _, m := range o.Metrics {
		if len(shared) > 0 && !slices.ContainsFunc(shared, func(p pair) bool { return measured(p.older, m) || measured(p.newer, m) }) {
			return nil, fmt.Errorf("no case that the results share has a number at %s", m.Name())
		}
	}
	if reflect.DeepEqual(older, newer) { // as when "last" is still the baseline, since apply never ran
		d.warnf("The two results are identical, down to when they started. Check that they are not one run.")
	}
	if older.Lab != newer.Lab {
		d.warnf("The labs differ: %s, then %s.", describeLab(older.Lab), describeLab(newer.Lab))
	}
	test, declared := Test{Tolerance: o.Tolerance, Simulated: older.Lab.Simulated && newer.Lab.Simulated}, declaredMetrics(newer, older)
	onHardware := mayBeHardware(older.Lab) && mayBeHardware(newer.Lab)
	for i := range pairs {
		p := &pairs[i]
		d.warnOfDifferences(p.older, p.newer, onHardware)
		if !failed(p.older) && failed(p.newer) {
			d.Broken = append(d.Broken, p.newer.Name)
		} else if failed(p.newer) {
			d.warnf("%s fails in both results, as %s and then as %s, so its figures have no verdict.", p.newer.Name, causeOf(p.older), causeOf(p.newer))
		}
		d.chooseMetrics(p, o.Metrics, declared[p.newer.Scenario])
		test.Comparisons += len(p.metrics)
	}
	d.compareChecks(older, newer)
	d.passOnWarnings(pairs)
	for _, p := range pairs {
		for _, m := range p.metrics {
			c := test.Cases(p.older, p.newer, m)
			d.requireTested(&p, &c)
			if warning := Hollow(&c, m, p.older, p.newer); warning != "" && !slices.Contains(p.newer.Warnings, warning) { // those are passed on already
				d.warnf("In %s, %s", p.newer.Scenario, warning)
			}
			d.Comparisons = append(d.Comparisons, c)
		}
	}
	d.requireAnyVerdict(len(pairs))
	d.Outcome = d.outcome(o.FailOn)
	d.warnIfWorsePasses()
	return d, nil
}

type pair struct {
	older, newer *result.Case
	metrics      []metric.Metric
}

func ended(c *result.Case) bool { return c.Status == result.Pass || c.Status == result.Fail }

func regressed(run *result.Run) bool {
	return run.Failure != nil && run.Failure.Cause == msgr.CauseRegression
}

// failed leaves out a verdict within the result, which says nothing about the other.
func failed(c *result.Case) bool { return c.Status == result.Fail && !regressed(&c.Run) }

func causeOf(c *result.Case) msgr.Cause {
	if c.Failure == nil {
		return "unknown"
	}
	return c.Failure.Cause
}

// pair gives the cases that ended in both results, and those that passed and now cannot run.
func (d *Difference) pair(older, newer *result.Result) (pairs, unrunnable []pair) {
	unpaired := map[string]*result.Case{}
	for i := range older.Cases {
		if c := &older.Cases[i]; ended(c) {
			unpaired[c.Name] = c
		}
	}
	for i := range newer.Cases {
		switch c := &newer.Cases[i]; {
		case c.Status == result.Error && unpaired[c.Name] != nil && !failed(unpaired[c.Name]):
			d.Broken = append(d.Broken, c.Name)
			d.warnf("%s could not run in the new result: %s", c.Name, cmp.Or(newer.Error, c.Error))
			unrunnable = append(unrunnable, pair{older: unpaired[c.Name], newer: c})
			delete(unpaired, c.Name)
		case !ended(c):
		case unpaired[c.Name] == nil && failed(c):
			d.cannotJudgef("%s fails in the new result, and the old one has no run of it to say whether it passed before.", c.Name)
		case unpaired[c.Name] == nil:
			d.warnf("%s is left out: it ran to its end only in the new result.", c.Name)
		default:
			pairs = append(pairs, pair{older: unpaired[c.Name], newer: c})
			delete(unpaired, c.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unpaired)) {
		d.warnf("%s is left out: it ran to its end only in the old result.", name)
	}
	meant := map[string]bool{} // to run, by either result
	for _, r := range []*result.Result{older, newer} {
		for i := range r.Cases {
			if c := &r.Cases[i]; c.Status != result.Skipped {
				meant[c.Name] = true
			}
		}
	}
	d.LeftOut.Cases, d.dropped = len(meant)-len(pairs), len(unpaired) > 0
	return pairs, unrunnable
}

func (d *Difference) warnf(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(d.Warnings, warning) {
		d.Warnings = append(d.Warnings, warning)
	}
}

func describeLab(l result.Lab) string {
	return fmt.Sprintf("%s %q (%s)", l.Kind, l.Name, l.Description)
}

func mayBeHardware(l result.Lab) bool { return !l.Simulated && l.Kind != string(plan.LabVM) }

func (d *Difference) warnOfDifferences(older, newer *result.Case, onHardware bool) {
	differ := func(what string, of func(*result.Host) string) {
		for _, name := range slices.Sorted(maps.Keys(newer.Hosts)) {
			if before, after := older.Hosts[name], newer.Hosts[name]; before != nil && after != nil && of(before) != of(after) {
				d.warnf("The %s differ: %s has %q, then %q.", what, name, of(before), of(after))
				return
			}
		}
	}
	differ("kernels", func(h *result.Host) string { return h.Kernel })
	differ("devices", func(h *result.Host) string {
		text := fmt.Sprintf("%s port %d", h.Device, h.Port)
		for i := 1; i < len(h.Rails); i++ {
			text += fmt.Sprintf(", %s port %d", h.Rails[i].Device, h.Rails[i].Port)
		}
		return text
	})
	for _, name := range slices.Sorted(maps.Keys(newer.Program)) {
		if before, after := older.Program[name], newer.Program[name]; before != nil && after != nil && !slices.Equal(before.Command, after.Command) {
			d.warnf("The commands of the program %s of %s differ: %.300q, then %.300q.",
				name, newer.Scenario, strings.Join(before.Command, " "), strings.Join(after.Command, " "))
		}
	}

	const mostNamed = 3
	changed := differences("", generic(older.Settings), generic(newer.Settings))
	if !onHardware { // relaxed ordering changes no figure there, and older results lack it
		changed = slices.DeleteFunc(changed, func(change string) bool { return strings.Contains(change, ".qp.relaxed_ordering is ") })
	}
	if len(changed) > mostNamed {
		d.warnf("The settings of %s differ: %s; and %d more.", newer.Scenario, strings.Join(changed[:mostNamed], "; "), len(changed)-mostNamed)
	} else if len(changed) > 0 {
		d.warnf("The settings of %s differ: %s.", newer.Scenario, strings.Join(changed, "; "))
	}
}

// generic is the settings as plain JSON values, so that a new one is never forgotten.
func generic(s *result.Settings) (tree map[string]any) {
	data, _ := json.Marshal(s) // they were decoded from JSON, or will be encoded as it
	_ = json.Unmarshal(data, &tree)
	delete(tree, "repeat") // it changes no figure
	addUnits(tree)
	return tree
}

func differences(path string, before, after any) (found []string) {
	switch b := before.(type) {
	case map[string]any:
		if a, ok := after.(map[string]any); ok {
			keys := slices.AppendSeq(slices.Collect(maps.Keys(b)), maps.Keys(a))
			slices.Sort(keys)
			for _, key := range slices.Compact(keys) {
				found = append(found, differences(strings.TrimPrefix(path+"."+key, "."), b[key], a[key])...)
			}
			return found
		}
	case []any:
		if a, ok := after.([]any); ok && len(a) == len(b) {
			for i := range b {
				found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), b[i], a[i])...)
			}
			return found
		}
	}
	was, _ := json.Marshal(before)
	is, _ := json.Marshal(after)
	if string(was) == string(is) {
		return nil
	}
	return []string{fmt.Sprintf("%s is %s, then %s", path, inBrief(before, was), inBrief(after, is))}
}

// inBrief is a value's JSON or, if that is long, what sort of value it is.
func inBrief(value any, encoded []byte) string {
	const longest = 120
	if len(encoded) > longest {
		switch v := value.(type) {
		case []any:
			return "a list of " + quantity.FormatCount(len(v), "item")
		case map[string]any:
			return "a block of " + quantity.FormatCount(len(v), "setting")
		case string:
			return "a text of " + quantity.FormatCount(utf8.RuneCountInString(v), "character")
		}
	}
	return string(encoded)
}
