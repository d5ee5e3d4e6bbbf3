package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/agent/task"
)

var programSchema = &schema{
	kind: "program", labels: nameLabel, dynamic: true,
	required: []string{"host", "command"},
	optional: []string{"files", "env", "ready", "after", "service", "format"},
}

// Program is one of the user's commands, with the host that runs it. Until Bind,
// the parts of its Command and Env that depend on a device are placeholders.
type Program struct {
	task.Program
	Host  int      // an index into Plan.Hosts
	Files []string // paths on the controller's machine
	After []int    // indexes into Case.Programs

	late lateAttributes
}

// readAllPrograms returns the names of the programs, or nil if some are not known.
func (r *caseReader) readAllPrograms() []string {
	before, names := r.failures, []string{}
	blocks := distinct(r.loader, r.nested("program"))
	for _, s := range blocks {
		names = append(names, s.name())
	}
	complete := r.failures == before && !r.damaged
	for _, s := range blocks {
		r.result.Programs = append(r.result.Programs, readProgram(s, names))
	}
	if !complete {
		return nil
	}
	if r.failures == before && len(blocks) > 0 {
		r.checkOrder(blocks)
	}
	return names
}

func readProgram(s scope, names []string) Program {
	if lab, chosen := labKinds[string(s.plan.Lab.Kind)]; chosen && !lab.commands {
		s.errorf(s.at, "The lab cannot run programs", "A %s lab runs no programs. Use a real lab, such as -lab vm. A scenario's enabled can depend on lab.kind.", s.plan.Lab.Kind)
	}
	p := Program{
		Program: task.Program{
			Name:    s.name(),
			Ready:   get(s, "ready", readyPattern).value,
			Service: get(s, "service", boolean).value,
			Format:  get(s, "format", oneOf(task.FormatJSON, task.FormatPerftest)).or(task.FormatJSON),
		},
		Host:  need(s, "host", s.oneHost).value,
		Files: readFiles(s),
		After: get(s, "after", oneOrMore(func(v cty.Value) (int, error) {
			name, err := text(v)
			if err == nil && !slices.Contains(names, name) {
				err = fmt.Errorf("there is no program %q.%s", name, suggest(name, names))
			}
			return slices.Index(names, name), err
		})).value,
	}
	p.readLate(s)
	return p
}

func (l *loader) oneHost(v cty.Value) (int, error) {
	hosts, err := l.hostList(v)
	if err != nil {
		return 0, err
	}
	if len(hosts) != 1 {
		return 0, fmt.Errorf("a program runs on one host, and this is %d. Pick one with an index, or repeat the program with a dynamic block", len(hosts))
	}
	return hosts[0], nil
}

func readyPattern(v cty.Value) (string, error) {
	pattern, err := nonEmptyText(v)
	if err == nil {
		_, err = regexp.Compile(pattern)
	}
	return pattern, err
}

// readFiles only warns of a missing file, since a spec may be checked before the
// build that it tests exists.
func readFiles(s scope) (paths []string) {
	files := get(s, "files", oneOrMore(nonEmptyText))
	var names []string
	for _, path := range files.value {
		beside := filepath.Join(filepath.Dir(s.at.Filename), path)
		if !filepath.IsAbs(path) && (exists(beside) || !exists(path)) {
			path = beside
		}
		if !exists(path) {
			s.warnf(files.attr.at, "%s does not exist, and program %q cannot run without it.", path, s.name())
		}
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if filepath.Dir(path) == path {
			s.errorf(files.attr.at, "Invalid files", "The root directory cannot be copied. Name what the program needs.")
		}
		paths, names = append(paths, path), append(names, filepath.Base(path))
	}
	if name, found := firstRepeat(names); found {
		s.errorf(files.attr.at, "Invalid files", "Two of them are named %q, and all go into one directory.", name)
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// checkOrder refuses programs that would wait for ever.
func (r *caseReader) checkOrder(blocks []scope) {
	programs := r.result.Programs
	startable := make([]bool, len(programs))
	for changed := true; changed && r.spend(len(programs), r.at); {
		changed = false
		for i := range programs {
			if !startable[i] && !slices.ContainsFunc(programs[i].After, func(j int) bool { return !startable[j] }) {
				startable[i], changed = true, true
			}
		}
	}
	if i := slices.Index(startable, false); i >= 0 {
		r.errorf(blocks[i].placeOf("after"), "Cycle", "Program %q can never start: following after leads in a circle.", programs[i].Name)
	}
	for i := range programs {
		for _, j := range programs[i].After {
			if first := &programs[j]; first.Service && first.Ready == "" {
				r.errorf(blocks[i].placeOf("after"), "Service with no ready", "The service %q does not end, so it needs a ready pattern for %q to start after.", first.Name, programs[i].Name)
			}
		}
	}
	if len(r.result.Traffic) == 0 && !r.timed && !slices.ContainsFunc(programs, func(p Program) bool { return !p.Service }) {
		r.errorf(r.at, "Nothing ends the scenario", "It has only services. Add a duration, a traffic block, or a program that is not a service.")
	}
}
