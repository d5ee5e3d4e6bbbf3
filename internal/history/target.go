package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/runner/result"
)

// target picks cases by a scenario's name, by a case's, or by a scenario's with some of its axes. A * stands for any text, and a ? for one character.
type target struct {
	text    string
	pattern *regexp.Regexp
	matched bool
}

func newTarget(text string) *target {
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(text, "")))
	return &target{text: text, pattern: regexp.MustCompile("(?s)^" + pattern + "$")}
}

func (t *target) matches(c *result.Case) bool {
	if t.pattern.MatchString(c.Scenario) || t.pattern.MatchString(c.Name) {
		return true
	}
	wanted, has := axes(t.text, c.Scenario), axes(c.Name, c.Scenario)
	return wanted != nil && !slices.ContainsFunc(wanted, func(pair string) bool { return !slices.Contains(has, strings.TrimSpace(pair)) })
}

// axes gives the pairs of "scenario[a=1,b=2]", or nil for any other name.
func axes(name, scenario string) []string {
	pairs, opened := strings.CutPrefix(name, scenario+"[")
	if pairs, closed := strings.CutSuffix(pairs, "]"); opened && closed {
		return strings.Split(pairs, ",")
	}
	return nil
}
