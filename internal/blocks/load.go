// Package blocks gives rdmactl's blocks their meaning, and so turns a spec into a plan.
// Package hcleval evaluates the expressions, and package setting declares the attributes.
// What is left for this one is how blocks and attributes bear on each other:
//
//	globals.go              host and profile, and the names that every expression can read
//	nodes.go                count, for_each and labels of hosts and switches
//	rails.go, railplace.go  a host's NICs: how they are named, paired and placed
//	links.go                link, and the cables that it makes
//	topology.go, fabric.go  the graph of hosts and switches; a scenario's fabric, and its faults on them
//	lab.go, place.go        lab and place
//	scenario.go, matrix.go  a scenario and its cases; target.go selects among them
//	suite.go                the specs beneath a directory, each with a plan of its own
//	traffic.go, pairing.go  a workload, and who talks to whom
//	end.go, connect.go      the settings at each end of a connection, and those that are unsafe
//	fault.go, program.go, assert.go, check.go, compare.go  the other blocks of a scenario
package blocks

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// Options are the parts of a command line that shape a plan.
type Options struct {
	Paths   []string // files and directories; none means the current directory
	Lab     string
	Vars    []hcleval.Var // the last to set a variable wins
	Targets []string      // scenario or case names; none selects every case

	// Figures is usually nil, and assertions may then read the figures of a result. A
	// program that calls Case.Check with figures of its own gives a JSON example of them
	// here, with every figure present. An object whose only key is "*" takes any key.
	Figures []byte
}

// loader holds the state of one call of Load.
type loader struct {
	*hcleval.Evaluator
	plan     plan.Plan
	member   member
	expanded []expandedCase // selected or not

	scenarioAt map[string]hcl.Range
	labUnnamed bool // it is the simulator for want of any other

	spec         *hcleval.Use
	hostNames    []string
	hostIndex    map[string]int
	hostGroups   map[string][]int // by the name in the host block
	unsoundHosts map[string]bool  // the blocks that have a mistake, and so lack their hosts
	profiles     map[string]hcleval.Declared
	figures      *hcleval.Shape
	patching
	cabling
	railing

	// Running totals, for the limits.
	hosts, cases, traffic, flows int
}

// Load reads a spec and expands it into a plan.
func Load(opts Options) (*plan.Plan, error) { return load(hcleval.New(), opts, true) }

// LoadLab is Load for a caller that needs hosts, and no case to run on them.
func LoadLab(opts Options) (*plan.Plan, error) { return load(hcleval.New(), opts, false) }

func load(ev *hcleval.Evaluator, opts Options, needsCase bool) (*plan.Plan, error) {
	l, err := readSpec(ev, opts, member{})
	if err != nil {
		return nil, err
	}
	selectCases([]*loader{l}, opts.Targets, nil, needsCase)
	return l.finish(needsCase)
}

// readSpec expands all the cases. Its error is one that kept it from starting, and the loader has any others.
func readSpec(ev *hcleval.Evaluator, opts Options, m member) (*loader, error) {
	figures, err := shapeOfFigures(opts.Figures)
	if err != nil {
		return nil, err
	}
	l := &loader{
		Evaluator: ev, member: m, figures: figures, scenarioAt: map[string]hcl.Range{},
		patching:  patching{sockets: map[string][]int{}, cables: map[*hcleval.Block][]topology.Cable{}},
		hostIndex: map[string]int{}, hostGroups: map[string][]int{}, unsoundHosts: map[string]bool{}, profiles: map[string]hcleval.Declared{},
	}
	module, err := l.Read(hcleval.Sources{Paths: opts.Paths, Vars: opts.Vars}, fileSchema)
	if err != nil {
		return nil, err
	}

	labs := hcleval.Distinct(l.Evaluator, module.Everywhere("lab"))
	chosen := l.chooseLab(labs, opts.Lab, module.Damaged)
	l.defineLab()
	l.defineGlobals(module)
	l.readLabs(labs, chosen)
	l.fitLab(chosen)
	l.checkProfiles()
	l.expanded = l.expandAll()
	l.ReportIdleAttributes()
	plan.SetModuleDirs(&l.plan, module.ModuleDirs())
	return l, nil
}

// finish checks the selected cases.
func (l *loader) finish(willRun bool) (*plan.Plan, error) {
	if err := l.Err(); err != nil {
		return nil, err
	}

	for i := range l.plan.Cases {
		if err := l.checkLimits(&l.plan.Cases[i], willRun); err != nil {
			return nil, err
		}
	}
	l.plan.Warnings = l.Warnings
	plan.SetFindings(&l.plan, l.Findings())
	plan.SetVariables(&l.plan, l.RecordedVariables())
	plan.SetDataFiles(&l.plan, l.DataFiles())
	return &l.plan, nil
}

func (l *loader) checkLimits(c *plan.Case, willRun bool) error {
	err := layout.CheckLimits(&l.plan, c)
	if err == nil && willRun {
		err = layout.CheckSimDevices(&l.plan, c)
	}
	switch {
	case err == nil:
	case errors.As(err, new(layout.ModelError)):
		return fmt.Errorf("the case %s does not suit a NIC: %w", c.Name, err)
	case errors.As(err, new(layout.QueueError)) && l.labUnnamed: // the spec may be meant for real NICs
		l.Warnf(l.scenarioAt[c.Scenario], "the case %s needs another lab, since %v.", c.Name, err)
	default:
		return fmt.Errorf("the case %s is too large: %w", c.Name, err)
	}
	return nil
}

func (l *loader) expandAll() (cases []expandedCase) {
	named := map[string]bool{}
	for scenario := range l.spec.All("scenario") {
		for _, c := range l.expand(scenario.Scope()) {
			if named[c.Name] {
				l.Errorf(scenario.At, "Duplicate case", "Two cases would have the name %q. Change a matrix value or a scenario's name.", hcleval.Shorten(c.Name, 120))
			}
			cases, named[c.Name], l.scenarioAt[c.Scenario] = append(cases, c), true, scenario.At
		}
	}
	return cases
}

// checkProfiles finds wrong values even in a profile that no traffic uses.
func (l *loader) checkProfiles() {
	l.UnknownsExpected = true
	for profile := range l.spec.All("profile") {
		newEndSettings().apply(withMatrix(profile.Scope(), hcleval.Unknown))
		if profile.Use != l.spec { // what does nothing in this spec may be there for another
			for _, b := range profile.Children {
				l.GiveBenefitOfDoubt(b.Attrs)
			}
		}
	}
	l.UnknownsExpected = false
}
