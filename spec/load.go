package spec

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// loader holds the state of one call of Load.
type loader struct {
	*report
	meter *meter
	plan  Plan

	base       *hcl.EvalContext // see constants
	globals    *hcl.EvalContext
	hostNames  []string
	hostIndex  map[string]int
	hostGroups map[string][]int // by the name in the host block
	profiles   map[string]*block
	figures    *shape // nil if assertions' names are not checked
	effects    effects

	unknownsExpected bool // while a profile is read outside any case

	// Running totals, for the limits.
	bytesRead, cases, traffic, flows int
}

// Load reads a spec and expands it into a plan. It contacts nothing. The error
// lists every mistake that was found, each with its file, line and source.
func Load(opts Options) (*Plan, error) {
	l := &loader{
		report: newReport(), meter: &meter{left: maxWork}, effects: effects{},
		hostIndex: map[string]int{}, hostGroups: map[string][]int{}, profiles: map[string]*block{},
	}
	if opts.Figures != nil {
		var err error
		if l.figures, err = parseShape(opts.Figures); err != nil {
			return nil, fmt.Errorf("reading the example of a case's figures: %w", err)
		}
	}
	specPaths, varPaths := l.findFiles(opts)
	specFiles, varFiles := l.parseFiles(specPaths), l.parseFiles(varPaths)
	if err := l.err(); err != nil {
		return nil, err // what a broken file declares would be missed everywhere
	}
	root := &block{schema: fileSchema}
	for _, body := range specFiles {
		file := l.readBlock(body, fileSchema, nowhere)
		root.children = append(root.children, file.children...)
		root.damaged = root.damaged || file.damaged
	}

	labs := distinct(l, root.childrenOf("lab"))
	chosen := l.chooseLab(labs, opts.Lab, root.damaged)
	variables := distinct(l, root.childrenOf("variable"))
	l.defineGlobals(root, l.variableValues(variables, varFiles, opts))
	l.validateVariables(variables)
	l.readLabs(labs, chosen)
	l.checkProfiles()

	var cases []expandedCase
	named := map[string]bool{}
	for _, scenario := range distinct(l, root.childrenOf("scenario")) {
		for _, c := range l.expand(scenario) {
			if named[c.Name] {
				l.errorf(scenario.at, "Duplicate case", "Two cases would have the name %q. Change a matrix value or a scenario's name.", shorten(c.Name, 120))
			}
			cases, named[c.Name] = append(cases, c), true
		}
	}
	l.reportIdleAttributes()
	l.selectCases(cases, opts.Targets)
	if err := l.err(); err != nil {
		return nil, err
	}
	l.plan.Warnings = l.warnings
	return &l.plan, nil
}

// checkProfiles finds wrong values even in a profile that no traffic uses.
func (l *loader) checkProfiles() {
	l.unknownsExpected = true
	ctx := withNames(l.globals, map[string]cty.Value{"matrix": unknown})
	for _, name := range sortedKeys(l.profiles) {
		newEndSettings().apply(scope{l, l.profiles[name], ctx})
	}
	l.unknownsExpected = false
}
