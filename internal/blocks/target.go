package blocks

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// selectCases gives each spec's plan the cases that the targets and the tags select. It
// reports what is wrong with those through the first spec.
func selectCases(specs []*loader, targets, tags []string, needsCase bool) {
	l := specs[0]
	if len(l.Errors) > 0 {
		return // cases may be missing
	}
	var cases []*expandedCase
	for _, spec := range specs {
		for i := range spec.expanded {
			cases = append(cases, &spec.expanded[i])
		}
	}
	targeted, selected, enabled := l.findTargets(cases, targets), 0, 0
	l.checkTags(cases, tags)
	for _, spec := range specs {
		for i := range spec.expanded {
			if c := &spec.expanded[i]; (len(targets) == 0 || targeted[c]) && hasTags(&c.Case, tags) {
				if spec.plan.Cases, selected = append(spec.plan.Cases, c.Case), selected+1; c.Enabled {
					enabled++
				}
			}
		}
	}
	switch {
	case len(l.Errors) > 0:
	case !needsCase && len(l.plan.Hosts) == 0:
		l.Errorf(hcleval.Nowhere, "No host", "The spec declares no host.")
	case !needsCase:
	case len(cases) == 0:
		l.Errorf(hcleval.Nowhere, "No case to run", "The spec has no scenario, or its matrices leave no case.")
	case selected == 0:
		l.Errorf(hcleval.Nowhere, "No case to run", "No case is left by every -target and -tag together.")
	case enabled == 0:
		l.Errorf(hcleval.Nowhere, "No case to run", "Every selected case has enabled = false on the lab %q.", l.plan.Lab.Name)
	}
}

// findTargets takes a target for a pattern only if it names no case as it stands.
func (l *loader) findTargets(cases []*expandedCase, targets []string) map[*expandedCase]bool {
	found, byName := map[*expandedCase]bool{}, map[string][]*expandedCase{}
	for _, c := range cases {
		byName[c.Scenario] = append(byName[c.Scenario], c)
		if c.Name != c.Scenario {
			byName[c.Name] = append(byName[c.Name], c)
		}
	}
	among := func(matches func(*expandedCase) bool) []*expandedCase {
		return slices.DeleteFunc(slices.Clone(cases), func(c *expandedCase) bool { return !matches(c) })
	}
	for _, target := range targets {
		named := byName[cty.NormalizeString(target)]
		if len(named) == 0 {
			named = among(func(c *expandedCase) bool { return c.matches(target) })
		}
		if len(named) == 0 {
			glob := plan.NewGlob(cty.NormalizeString(target))
			named = among(func(c *expandedCase) bool {
				return glob.Matches(plan.CaseNames{Name: c.Name, Scenario: c.Scenario, Prefix: c.prefix, Pairs: c.pairs})
			})
		}
		if len(named) == 0 {
			l.Errorf(hcleval.Nowhere, "Unknown target", "No scenario or case matches -target %q.%s", target, hcleval.Suggest(target, hcleval.SortedKeys(byName)))
		}
		for _, c := range named {
			found[c] = true
		}
	}
	return found
}

func (l *loader) checkTags(cases []*expandedCase, tags []string) {
	known := map[string]bool{}
	for _, c := range cases {
		for _, tag := range c.Tags {
			known[tag] = true
		}
	}
	for _, tag := range tags {
		if name := cty.NormalizeString(strings.TrimPrefix(tag, "!")); !known[name] {
			l.Errorf(hcleval.Nowhere, "Unknown tag", "No scenario has the tag %q.%s", name, hcleval.Suggest(name, hcleval.SortedKeys(known)))
		}
	}
}

// hasTags reports whether a case has one of the plain tags, if there are any, and none of those written as !TAG.
func hasTags(c *plan.Case, tags []string) bool {
	wantsOne, hasOne := false, false
	for _, tag := range tags {
		name, excluded := strings.CutPrefix(cty.NormalizeString(tag), "!")
		has := slices.Contains(c.Tags, name)
		if excluded && has {
			return false
		}
		wantsOne, hasOne = wantsOne || !excluded, hasOne || has
	}
	return hasOne || !wantsOne
}

// matches reports whether a target names this case, its scenario, or its
// scenario and some of its axes.
func (c expandedCase) matches(target string) bool {
	target = cty.NormalizeString(target)
	if target == c.Scenario || target == c.Name {
		return true
	}
	wanted, opened := strings.CutPrefix(target, c.Scenario+"[")
	wanted, closed := strings.CutSuffix(wanted, "]")
	if !opened || !closed {
		return false
	}
	// Values may hold commas, so the case's own pairs are matched, not the target split.
	for wanted += ","; wanted != ""; {
		i := slices.IndexFunc(c.pairs, func(pair string) bool { return strings.HasPrefix(wanted, pair+",") })
		if i < 0 {
			return false
		}
		wanted = strings.TrimLeft(wanted[len(c.pairs[i])+1:], " ")
	}
	return true
}
