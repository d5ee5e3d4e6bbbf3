package compare

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/rdmactl/rdmactl/runner/result"
)

// caseWarning is a warning that cases have in the old result, the new one or both.
type caseWarning struct{ where, text string }

// passOnWarnings repeats the warnings of the cases, since a verdict is no better than the
// figures behind it. Cases that have the same warning share a line.
func (d *Difference) passOnWarnings(pairs []pair) {
	var order []caseWarning
	cases := map[caseWarning][]string{}
	for _, p := range pairs {
		for _, w := range warningsOf(&p) {
			if cases[w] == nil {
				order = append(order, w)
			}
			cases[w] = append(cases[w], p.newer.Name)
		}
	}
	for _, w := range order {
		who := cases[w][0] + " has"
		if others := len(cases[w]) - 1; others > 0 {
			who = fmt.Sprintf("%s and %d more have", cases[w][0], others)
		}
		d.warnf("In %s, %s this warning: %s", w.where, who, w.text)
	}
}

func warningsOf(p *pair) (warnings []caseWarning) {
	before, after := distinctWarnings(p.older), distinctWarnings(p.newer)
	for _, text := range before {
		if !slices.Contains(after, text) {
			warnings = append(warnings, caseWarning{"the old result", text})
		}
	}
	for _, text := range after {
		if slices.Contains(before, text) {
			warnings = append(warnings, caseWarning{"both results", text})
		} else {
			warnings = append(warnings, caseWarning{"the new result", text})
		}
	}
	return warnings
}

// runNumber starts each warning of a repeated case.
var runNumber = regexp.MustCompile(`^Run \d+: `)

// figure is a word that starts with a digit. A digit within a name is none.
var figure = regexp.MustCompile(` \d\S*`)

// distinctWarnings lets the first run's warning stand for those that differ from it only in figures.
func distinctWarnings(c *result.Case) (texts []string) {
	const most, andOthers = 8, " Other runs have it with other figures."
	type source struct {
		run, text string
		at        int
	}
	firsts := map[string]source{}
	for _, warning := range c.Warnings {
		run := runNumber.FindString(warning)
		text := warning[len(run):]
		shape := figure.ReplaceAllString(text, " 0")
		switch first, seen := firsts[shape]; {
		case seen && first.text == text, slices.Contains(texts, text):
		case seen && first.run != run:
			texts[first.at] = first.text + andOthers
		case len(texts) == most:
			return append(texts, "There are more warnings, which rdmactl show prints.")
		default:
			firsts[shape], texts = source{run, text, len(texts)}, append(texts, text)
		}
	}
	return texts
}
