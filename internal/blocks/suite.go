package blocks

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/specfile"
)

// member is one spec of a suite.
type member struct {
	paths []string
	dir   string // within the suite, with slashes; "." for a lone spec, and for the one at the top
}

// prefix stands before the name of each of its scenarios.
func (m member) prefix() string {
	if m.dir == "." || m.dir == "" {
		return ""
	}
	return m.dir + "/"
}

// suite is the specs that a command line names.
type suite struct {
	members   []member
	variables []string // that any of them declares
	isTree    bool
	warnings  []string
}

// LoadSuite is Load for paths that may be written as DIR/..., and for tags. It gives a plan
// for each spec that has a selected case. Their labs are all of one kind. The other specs are idle.
func LoadSuite(opts Options, tags []string) (plans, idle []*plan.Plan, err error) {
	s, err := findSuite(opts)
	if err != nil {
		return nil, nil, err
	}
	var loaders []*loader
	var errs []error
	for _, m := range s.members {
		ev := hcleval.New()
		ev.DeclaredElsewhere, opts.Paths = s.variables, m.paths
		l, err := readSpec(ev, opts, m)
		if err == nil {
			err = l.Err()
		}
		loaders, errs = append(loaders, l), append(errs, s.blame(m, err))
	}
	if err := joinDistinct(errs); err != nil {
		return nil, nil, err
	}
	selectCases(loaders, opts.Targets, tags, true)
	for _, l := range loaders {
		if len(plans) == 0 && len(l.plan.Cases) > 0 {
			l.Warnings = append(l.Warnings, s.warnings...)
		}
		p, err := l.finish(true)
		if err != nil {
			return nil, nil, err
		}
		if len(p.Cases) == 0 {
			idle = append(idle, p)
			continue
		}
		plan.SetOrigin(p, plan.Origin{Dir: l.member.dir, Digest: l.spec.Digest()})
		plans = append(plans, p)
	}
	return plans, idle, checkTogether(plans)
}

// memberError is a spec's error in a suite, where a place in a shared module would not say whose it is.
type memberError struct {
	dir string
	err error
}

func (e memberError) Error() string {
	return fmt.Sprintf("%v\n\nThat is in the spec in %s.\n", e.err, e.dir)
}
func (e memberError) Unwrap() error { return e.err }

func (s *suite) blame(m member, err error) error {
	if err == nil || !s.isTree {
		return err
	}
	return memberError{m.paths[0], err}
}

// joinDistinct reports once what many specs have in common, such as a wrong flag.
func joinDistinct(errs []error) error {
	seen := map[string]bool{}
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool {
		inSuite, ok := errors.AsType[memberError](err)
		if !ok {
			return false
		}
		repeated := seen[inSuite.err.Error()]
		seen[inSuite.err.Error()] = true
		return repeated
	})...)
}

// checkTogether refuses plans that cannot share a result.
func checkTogether(plans []*plan.Plan) error {
	owners := map[string]string{}
	for _, p := range plans {
		dir := plan.OriginOf(p).Dir
		if first := plans[0]; p.Lab.Kind != first.Lab.Kind {
			return fmt.Errorf("the spec in %s would run on a lab of kind %s, and the one in %s on %s. A suite has one result, and so one kind of lab: choose it with -lab",
				plan.OriginOf(first).Dir, first.Lab.Kind, dir, p.Lab.Kind)
		}
		for i := range p.Cases {
			scenario := p.Cases[i].Scenario
			if owner, taken := owners[scenario]; taken && owner != dir {
				return fmt.Errorf("the specs in %s and %s both have a scenario that the suite would name %q. Rename one", owner, dir, scenario)
			}
			owners[scenario] = dir
		}
	}
	return nil
}

// findSuite gives each spec its directory, and the paths that are not written as DIR/...
func findSuite(opts Options) (*suite, error) {
	var roots, shared []string
	for _, path := range opts.Paths {
		if root, ok := specfile.SuiteRoot(path); ok {
			roots = append(roots, root)
		} else {
			shared = append(shared, path)
		}
	}
	if len(roots) == 0 {
		return &suite{members: []member{{opts.Paths, "."}}}, nil
	}
	if len(shared) > 0 {
		if found := hcleval.Headers(shared, scenarioSchema); len(found) > 0 {
			return nil, fmt.Errorf("%s has a scenario, and a path beside DIR/... becomes part of every spec. To run it as a spec of its own, name its directory as DIR/... too", found[0].DefRange.Filename)
		}
	}
	dirs, err := specfile.Beneath(roots)
	if err != nil {
		return nil, fmt.Errorf("cannot read the suite: %w", err)
	}
	s := &suite{isTree: true}
	opts.Paths = shared
	if dirs, err = s.survey(dirs, opts); err != nil {
		return nil, err
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("no directory at or beneath %s has a spec with a scenario", strings.Join(roots, " or "))
	}
	top := commonDir(roots)
	for _, dir := range dirs {
		within, err := filepath.Rel(top, absolute(dir.Path))
		if err != nil {
			return nil, err
		}
		if strings.ContainsFunc(within, unicode.IsControl) {
			return nil, fmt.Errorf("the directory %q has a control character, which a case's name cannot hold", dir.Path)
		}
		s.members = append(s.members, member{append([]string{dir.Path}, shared...), cty.NormalizeString(filepath.ToSlash(within))})
	}
	return s, nil
}

// survey keeps the directories that are specs, and notes their variables. One with a mistake
// counts as a spec, so that a misspelt scenario is never passed over in silence. The paths of opts are those that every spec shares.
func (s *suite) survey(dirs []specfile.Dir, opts Options) ([]specfile.Dir, error) {
	var errs []error
	specs := map[string]*hcleval.Module{}
	for _, dir := range dirs {
		ev := hcleval.New()
		m, err := ev.Read(hcleval.Sources{Paths: []string{dir.Path}}, fileSchema)
		if err != nil {
			errs = append(errs, memberError{dir.Path, err})
			continue
		}
		if len(m.Everywhere(scenarioSchema.Kind)) > 0 || len(ev.Errors) > 0 {
			specs[dir.Real] = m
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir specfile.Dir) bool { return specs[dir.Real] == nil })
	dirs = s.withoutModules(dirs, specs, opts)
	s.variables = variablesOf(dirs, specs)
	return dirs, joinDistinct(errs)
}

func variablesOf(dirs []specfile.Dir, specs map[string]*hcleval.Module) (names []string) {
	for _, dir := range dirs {
		for _, v := range specs[dir.Real].ChildrenOf(hcleval.VariableSchema.Kind) {
			names = append(names, v.Name())
		}
	}
	return names
}

// withoutModules drops each directory whose scenarios run as part of another spec. One that is
// a module with no instance stays, or else gets a warning if it cannot stand alone.
func (s *suite) withoutModules(dirs []specfile.Dir, specs map[string]*hcleval.Module, opts Options) []specfile.Dir {
	sources, dropped := map[string]bool{}, map[string]bool{}
	for _, m := range specs {
		for _, source := range m.ModuleDirs() {
			sources[source] = true
		}
	}
	// A spec reaches more modules than any that it uses, and so comes before them.
	usersFirst := slices.SortedStableFunc(slices.Values(dirs), func(a, b specfile.Dir) int {
		return len(specs[b.Real].ModuleDirs()) - len(specs[a.Real].ModuleDirs())
	})
	shared, variables := opts.Paths, variablesOf(dirs, specs)
	for _, dir := range usersFirst {
		used := specs[dir.Real].ModuleDirs()
		bringsScenarios := slices.ContainsFunc(used, func(source string) bool { return specs[source] != nil })
		if dropped[dir.Real] || !sources[dir.Real] && !bringsScenarios {
			continue
		}
		ev := hcleval.New()
		ev.DeclaredElsewhere, opts.Paths = variables, append([]string{dir.Path}, shared...)
		if l, err := readSpec(ev, opts, member{}); err == nil && l.Err() == nil {
			used = l.spec.UsedDirs()
		} else if sources[dir.Real] {
			dropped[dir.Real] = true
			s.warnings = append(s.warnings, fmt.Sprintf("the scenarios in %s run nowhere: it is a module with no instance, and is not a valid spec by itself.", dir.Path))
			continue
		}
		for _, source := range used {
			dropped[source] = true
		}
	}
	return slices.DeleteFunc(dirs, func(dir specfile.Dir) bool { return dropped[dir.Real] })
}

// commonDir is the deepest that holds them all.
func commonDir(dirs []string) string {
	top := absolute(dirs[0])
	for _, dir := range dirs {
		for top != filepath.Dir(top) && !strings.HasPrefix(absolute(dir)+string(filepath.Separator), top+string(filepath.Separator)) {
			top = filepath.Dir(top)
		}
	}
	return top
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}
