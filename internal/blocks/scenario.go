package blocks

import (
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// timeoutMargin is what a default timeout leaves for set-up and drain.
const timeoutMargin = time.Minute

// caseReader fills in one case.
type caseReader struct {
	hcleval.Scope
	loader        *loader
	result        *plan.Case
	matrix        cty.Value
	allowUnsafe   bool
	timed         bool // it has a duration, or one that is wrong
	caseFlows     int
	trafficBlocks []hcleval.Scope   // by the case's traffic
	persisted     map[string]string // the traffic that uses each persist_path
}

// expand returns a scenario's cases.
func (l *loader) expand(s hcleval.Scope) (cases []expandedCase) {
	before := len(l.Errors)
	m, ok := l.readMatrix(s)
	if !ok {
		// Any mistake that does not hang on the matrix can still be found.
		l.readCase(&plan.Case{}, s, hcleval.Unknown)
		return nil
	}
	for _, combination := range m.combinations() {
		c := m.newCase(l.member.prefix()+s.Name(), combination)
		c.prefix = l.member.prefix()
		if !l.Spend(len(c.Name)/hcleval.BlockWork, s.At) {
			break
		}
		if len(c.pairs) > 0 {
			l.InCase = hcleval.Shorten(c.Name, 120)
		}
		l.readCase(&c.Case, s, c.values)
		cases = append(cases, c)
	}
	l.InCase = ""
	l.readChecks(s, cases, len(l.Errors) == before && !s.Damaged)
	l.readCompare(s, cases)
	return cases
}

func (l *loader) readCase(c *plan.Case, scenario hcleval.Scope, matrix cty.Value) {
	s := withMatrix(scenario, matrix)
	c.Description, c.Tags = strings.TrimSpace(setting.ScenarioDescription.Get(s).Value), setting.Tags.Get(s).Value
	if c.Enabled = setting.Enabled.Get(s).Value; !c.Enabled {
		// A disabled case may be wrong for this lab or these variables. It is read
		// only to learn which attributes of shared profiles take effect in it.
		c, l.Muted = &plan.Case{}, true
		defer func() { l.Muted = false }()
	}
	r := caseReader{Scope: s, loader: l, result: c, matrix: matrix, persisted: map[string]string{}}
	r.readAttributes()
	routing := r.readFabric()

	before := l.Failures
	names := map[string][]string{"traffic": r.readAllTraffic(), "program": r.readAllPrograms(), "hosts": l.hostNames}
	sound := l.Failures == before && !s.Damaged
	if sound && len(c.Traffic)+len(c.Programs) == 0 {
		r.Errorf(r.At, "Nothing to run", "A scenario needs at least one traffic or program block.")
	}
	if sound && !l.Muted && !r.Stopped {
		r.checkStarts(names["traffic"], names["program"])
	}
	r.checkPaths(routing)
	for _, block := range s.Nested("fault") {
		faults := l.readFault(block)
		if c.Faults = append(c.Faults, faults...); sound {
			r.checkFabricFault(block, faults)
			r.checkFaultsAreFelt(block, faults)
			r.checkFaultCanStart(block, names["program"])
			r.checkFaultDelays(block, faults)
		}
	}
	assignFabricFaults(c, len(l.plan.Hosts))
	l.readAssertions(s, c, names)
}

func (r *caseReader) readAttributes() {
	c, before := r.result, r.Failures
	setting.Scenario.SetDefaults(c)
	given := setting.Scenario.Read(r.Scope, c)
	r.timed = c.Duration > 0 || r.Attrs["duration"] != nil && r.Failures > before || r.Damaged
	if given["timeout"] == nil {
		c.Timeout = max(c.Timeout, c.Warmup+c.Duration+timeoutMargin)
	}
	r.allowUnsafe = setting.AllowUnsafe.Get(r.Scope).Value
}

// readAllTraffic returns the names of the traffic, or nil if some are not known.
func (r *caseReader) readAllTraffic() []string {
	before, names := r.Failures, []string{}
	blocks := r.Nested("traffic")
	complete := r.Failures == before && !r.Damaged
	if r.loader.traffic += len(blocks); r.loader.traffic > plan.MaxTraffic {
		r.Stopf(r.At, "Too much traffic", "A spec may have at most %d traffic blocks over all its cases.", plan.MaxTraffic)
	}
	for _, s := range hcleval.Distinct(r.Evaluator, blocks) {
		if r.Stopped {
			break
		}
		names, r.trafficBlocks = append(names, s.Name()), append(r.trafficBlocks, s)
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
		r.Warnf(at, "unsafe: "+format, args...)
		return
	}
	r.Errorf(at, summary, format+" To run it anyway, set allow_unsafe = true in the scenario.", args...)
}
