package hcleval

import (
	"maps"
	"slices"
)

// effects records why attributes had no effect. An attribute that took effect
// anywhere maps to "": a matrix or a shared profile is bound to carry settings
// that only some of its uses need.
type effects map[*Attribute]string

// TakesEffect notes one use of an attribute, which may be nil, and returns applies.
func (ev *Evaluator) TakesEffect(attr *Attribute, applies bool, whyNot string) bool {
	if attr == nil {
		return applies
	}
	if _, noted := ev.effects[attr]; applies {
		ev.effects[attr] = ""
	} else if !noted && !ev.Muted {
		ev.effects[attr] = whyNot
	}
	return applies
}

// GiveBenefitOfDoubt clears attributes whose effect is hidden by other mistakes.
func (ev *Evaluator) GiveBenefitOfDoubt(groups ...map[string]*Attribute) {
	for _, group := range groups {
		for _, attr := range group {
			ev.effects[attr] = ""
		}
	}
}

// ReportIdleAttributes refuses each attribute that took effect nowhere.
func (ev *Evaluator) ReportIdleAttributes() {
	for _, attr := range slices.SortedFunc(maps.Keys(ev.effects), inSourceOrder) {
		if whyNot := ev.effects[attr]; whyNot != "" {
			ev.Errorf(attr.At, "No effect", "%s has no effect: %s. Remove it.", attr.Name, whyNot)
		}
	}
}
