package blocks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/internal/vmhost"
)

// readAllPrograms returns the names of the programs, or nil if some are not known.
func (r *caseReader) readAllPrograms() []string {
	before, names := r.Failures, []string{}
	blocks := hcleval.Distinct(r.Evaluator, r.Nested("program"))
	for _, s := range blocks {
		names = append(names, s.Name())
	}
	complete := r.Failures == before && !r.Damaged
	for _, s := range blocks {
		r.result.Programs = append(r.result.Programs, r.loader.readProgram(s, names))
	}
	if !complete {
		return nil
	}
	if r.Failures == before && len(blocks) > 0 {
		r.checkOrder(blocks)
	}
	return names
}

func (l *loader) readProgram(s hcleval.Scope, names []string) plan.Program {
	if lab, chosen := labKinds[l.plan.Lab.Kind]; chosen && !lab.commands {
		s.Errorf(s.At, "The lab cannot run programs", "A %s lab runs no programs. Use a real lab%s. A scenario's enabled can depend on lab.kind.",
			l.plan.Lab.Kind, vmhost.Advice(", such as -lab vm"))
	}
	p := plan.Program{
		Program: program.Program{Name: s.Name()},
		Host:    setting.ProgramHost.GetWith(s, l.oneHost).Value,
		Files:   readFiles(s),
		After:   setting.After.GetWith(s, programsAmong(names)).Value,
	}
	setting.Program.SetDefaults(&p)
	setting.Program.DropIdle(s.Evaluator, &p, setting.Program.Read(s, &p))
	plan.SetLate(&p, readLate(s, setting.Command.Name, setting.Command.Type.Parse), readLate(s, setting.Env.Name, setting.Env.Type.Parse))
	return p
}

// programsAmong parses names of programs into their indexes.
func programsAmong(names []string) hcleval.Parser[[]int] {
	return hcleval.OneOrMore(func(v cty.Value) (int, error) {
		name, err := hcleval.Text(v)
		if err == nil && !slices.Contains(names, name) {
			err = fmt.Errorf("there is no program %q.%s", name, hcleval.Suggest(name, names))
		}
		return slices.Index(names, name), err
	})
}

func (l *loader) oneHost(v cty.Value) (int, error) {
	hosts, err := l.partyList(v)
	if err != nil {
		return 0, err
	}
	if len(hosts) != 1 {
		return 0, fmt.Errorf("a program runs on one host, and this is %d. Pick one with an index, or repeat the program with a dynamic block", len(hosts))
	}
	if l.isRail(hosts[0]) {
		return 0, fmt.Errorf("a program runs on a host, and %s is a rail. Its command can read the rail's device, port, gid_index and address", l.parties[hosts[0]].name)
	}
	return hosts[0], nil
}

// readFiles only warns of a missing file, since a spec may be checked before the
// build that it tests exists.
func readFiles(s hcleval.Scope) (paths []string) {
	files := setting.Files.Get(s)
	var names []string
	for _, path := range files.Value {
		beside := filepath.Join(filepath.Dir(s.At.Filename), path)
		if !filepath.IsAbs(path) && (exists(beside) || !exists(path)) {
			path = beside
		}
		if !exists(path) {
			s.Warnf(files.Attr.At, "%s does not exist, and program %q cannot run without it.", path, s.Name())
		}
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if filepath.Dir(path) == path {
			s.Errorf(files.Attr.At, "Invalid files", "The root directory cannot be copied. Name what the program needs.")
		}
		paths, names = append(paths, path), append(names, filepath.Base(path))
	}
	if name, found := hcleval.FirstRepeat(names); found {
		s.Errorf(files.Attr.At, "Invalid files", "Two of them are named %q, and all go into one directory.", name)
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkOrder refuses programs that would wait for ever.
func (r *caseReader) checkOrder(blocks []hcleval.Scope) {
	programs := r.result.Programs
	startable := make([]bool, len(programs))
	for changed := true; changed && r.Spend(len(programs), r.At); {
		changed = false
		for i := range programs {
			if !startable[i] && !slices.ContainsFunc(programs[i].After, func(j int) bool { return !startable[j] }) {
				startable[i], changed = true, true
			}
		}
	}
	if i := slices.Index(startable, false); i >= 0 {
		r.Errorf(blocks[i].PlaceOf("after"), "Cycle", "Program %q can never start: following after leads in a circle.", programs[i].Name)
	}
	for i := range programs {
		for _, j := range programs[i].After {
			r.checkCanBeAwaited(blocks[i], &programs[j], strconv.Quote(programs[i].Name))
		}
	}
	if len(r.result.Traffic) == 0 && !r.timed && !slices.ContainsFunc(programs, func(p plan.Program) bool { return !p.Service }) {
		r.Errorf(r.At, "Nothing ends the scenario", "It has only services. Add a duration, a traffic block, or a program that is not a service.")
	}
}

// checkCanBeAwaited is for a program in the after of a block.
func (r *caseReader) checkCanBeAwaited(s hcleval.Scope, first *plan.Program, waiter string) {
	if first.Service && !program.SaysWhenReady(&first.Program) {
		r.Errorf(s.PlaceOf("after"), "Service with no ready", "The service %q does not end, so it needs a ready pattern or a ready_port for %s to start after.", first.Name, waiter)
	}
}
