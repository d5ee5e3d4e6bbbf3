package history

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// target picks cases by a scenario's name, by a case's, or by a scenario's with some of its axes. A * stands for any text, and a ? for one character.
type target struct {
	text    string
	whole   *regexp.Regexp
	matched bool
	// These are set if it ends in brackets.
	scenario *regexp.Regexp
	pairs    []*regexp.Regexp
}

func newTarget(text string) *target {
	t := &target{text: text, whole: glob(text)}
	if scenario, axes := plan.SplitKey(text); axes != "" {
		t.scenario = glob(scenario)
		for pair := range strings.SplitSeq(axes, ",") {
			t.pairs = append(t.pairs, glob(strings.TrimSpace(pair)))
		}
	}
	return t
}

func glob(text string) *regexp.Regexp {
	pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(text, "")))
	return regexp.MustCompile("(?s)^" + pattern + "$")
}

// matches tries a case's names both with its spec's directory and without.
func (t *target) matches(c *result.Case, spec string) bool {
	fits := func(pattern *regexp.Regexp, name string) bool {
		return pattern != nil && (pattern.MatchString(name) || pattern.MatchString(strings.TrimPrefix(name, spec+"/")))
	}
	_, axes := plan.SplitKey(strings.TrimPrefix(c.Name, c.Scenario))
	lacks := func(pair *regexp.Regexp) bool {
		return !slices.ContainsFunc(strings.Split(axes, ","), pair.MatchString)
	}
	return fits(t.whole, c.Scenario) || fits(t.whole, c.Name) || axes != "" && fits(t.scenario, c.Scenario) && !slices.ContainsFunc(t.pairs, lacks)
}

// specOf is the directory of a case's spec within its suite, or ".".
func specOf(r *result.Result, c *result.Case) string {
	dir := path.Dir(c.Scenario)
	for r.Selection != nil && dir != path.Dir(dir) && r.Selection.Specs[dir] == "" { // a scenario's own name may have a slash
		dir = path.Dir(dir)
	}
	if dir == "/" {
		return "."
	}
	return dir
}
