package plan

import (
	"regexp"
	"slices"
	"strings"
)

// Glob is a -target in which * stands for any text, and ? for one character. Brackets stand for themselves.
type Glob struct {
	whole *regexp.Regexp
	// These are set if it ends in brackets, as in incast*[size=*KiB].
	scenario *regexp.Regexp
	pairs    []*regexp.Regexp
}

// NewGlob takes any text.
func NewGlob(target string) Glob {
	compile := func(text string) *regexp.Regexp {
		text = regexp.QuoteMeta(strings.ToValidUTF8(text, "\ufffd"))
		return regexp.MustCompile("(?s)^" + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(text) + "$")
	}
	g := Glob{whole: compile(target)}
	if scenario, axes := SplitKey(target); axes != "" {
		g.scenario = compile(scenario)
		for pair := range strings.SplitSeq(axes, ",") {
			g.pairs = append(g.pairs, compile(strings.TrimSpace(pair)))
		}
	}
	return g
}

// CaseNames is what a Glob reads of a case.
type CaseNames struct {
	Name, Scenario string
	Prefix         string   // of both: the directory of its spec in a suite, with a slash
	Pairs          []string // of its matrix, as axis=value
}

// Matches tries a case's names both with its spec's directory and without.
func (g Glob) Matches(c CaseNames) bool {
	fits := func(pattern *regexp.Regexp, name string) bool {
		return pattern != nil && (pattern.MatchString(name) || pattern.MatchString(strings.TrimPrefix(name, c.Prefix)))
	}
	lacks := func(pair *regexp.Regexp) bool { return !slices.ContainsFunc(c.Pairs, pair.MatchString) }
	return fits(g.whole, c.Scenario) || fits(g.whole, c.Name) || fits(g.scenario, c.Scenario) && !slices.ContainsFunc(g.pairs, lacks)
}
