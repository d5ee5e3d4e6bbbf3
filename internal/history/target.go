package history

import (
	"path"
	"strings"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// target is one -target.
type target struct {
	text    string
	glob    plan.Glob
	matched bool
}

func newTarget(text string) *target { return &target{text: text, glob: plan.NewGlob(text)} }

func (t *target) matches(c *result.Case, spec string) bool {
	names := plan.CaseNames{Name: c.Name, Scenario: c.Scenario, Prefix: spec + "/"}
	if _, axes := plan.SplitKey(strings.TrimPrefix(c.Name, c.Scenario)); axes != "" {
		names.Pairs = strings.Split(axes, ",")
	}
	return t.glob.Matches(names)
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
