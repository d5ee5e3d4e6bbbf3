package spec

import (
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/msgr"
)

const (
	defaultStallAfter = 5 * time.Second
	defaultTimeout    = 10 * time.Minute
	timeoutMargin     = time.Minute // for set-up and drain
)

// caseReader fills in one case.
type caseReader struct {
	scope
	result      *Case
	allowUnsafe bool
	timed       bool // it has a duration, or one that is wrong
	caseFlows   int
	persisted   map[string]string // the traffic that uses each persist_path
}

// expand returns a scenario's cases.
func (l *loader) expand(b *block) (cases []expandedCase) {
	m, ok := readMatrix(scope{l, b, l.globals})
	if !ok {
		// Any mistake that does not hang on the matrix can still be found.
		l.readCase(&Case{}, b, unknown)
		return nil
	}
	for _, combination := range m.combinations() {
		c := m.newCase(b.name(), combination)
		if !l.spend(len(c.Name)/blockWork, b.at) {
			break
		}
		if len(c.pairs) > 0 {
			l.inCase = shorten(c.Name, 120)
		}
		l.readCase(&c.Case, b, c.values)
		cases = append(cases, c)
	}
	l.inCase = ""
	l.readCompare(b, cases)
	return cases
}

func (l *loader) readCase(c *Case, b *block, matrix cty.Value) {
	s := scope{l, b, withNames(l.globals, map[string]cty.Value{"matrix": matrix})}
	if c.Enabled = get(s, "enabled", boolean).or(true); !c.Enabled {
		// A disabled case may be wrong for this lab or these variables. It is read
		// only to learn which attributes of shared profiles take effect in it.
		c, l.muted = &Case{}, true
		defer func() { l.muted = false }()
	}
	r := caseReader{scope: s, result: c, persisted: map[string]string{}}
	before := l.failures
	c.Duration = get(s, "duration", positiveDuration).value
	r.timed = c.Duration > 0 || l.failures > before || b.damaged
	c.Warmup = get(s, "warmup", duration).value
	c.StallAfter = get(s, "stall_after", positiveDuration).or(defaultStallAfter)
	c.Timeout = get(s, "timeout", positiveDuration).or(max(defaultTimeout, c.Warmup+c.Duration+timeoutMargin))
	c.Repeat = get(s, "repeat", integer(1, maxRepeat)).or(1)
	c.ExpectFailure = get(s, "expect_failure", oneOrMore(oneOf(msgr.Causes()...))).value
	r.allowUnsafe = get(s, "allow_unsafe", boolean).value

	before = l.failures
	names := map[string][]string{"traffic": r.readAllTraffic(), "program": r.readAllPrograms(), "hosts": l.hostNames}
	sound := l.failures == before && !b.damaged
	if sound && len(c.Traffic)+len(c.Programs) == 0 {
		r.errorf(r.at, "Nothing to run", "A scenario needs at least one traffic or program block.")
	}
	for _, fault := range s.nested("fault") {
		faults := readFault(fault)
		if c.Faults = append(c.Faults, faults...); sound {
			r.checkFaultsReach(fault, faults)
		}
	}
	for _, assert := range s.nested("assert") {
		c.assertions = append(c.assertions, readAssertion(assert, names))
	}
}

// readAllTraffic returns the names of the traffic, or nil if some are not known.
func (r *caseReader) readAllTraffic() []string {
	before, names := r.failures, []string{}
	blocks := r.nested("traffic")
	complete := r.failures == before && !r.damaged
	if r.traffic += len(blocks); r.traffic > maxTraffic {
		r.stopf(r.at, "Too much traffic", "A spec may have at most %d traffic blocks over all its cases.", maxTraffic)
	}
	for _, s := range distinct(r.loader, blocks) {
		if r.stopped {
			break
		}
		names = append(names, s.name())
		r.result.Traffic = append(r.result.Traffic, r.readTraffic(s))
	}
	if !complete {
		return nil
	}
	return names
}

// unsafef refuses settings that can hang or crawl, unless the scenario allows them.
func (r *caseReader) unsafef(at hcl.Range, summary, format string, args ...any) {
	if r.allowUnsafe {
		r.warnf(at, "unsafe: "+format, args...)
		return
	}
	r.errorf(at, summary, format+" To run it anyway, set allow_unsafe = true in the scenario.", args...)
}
