// Package hcleval reads and evaluates HCL as Terraform does, within limits on its work.
// It knows no scenario, traffic or lab: what those blocks mean is in package blocks.
//
//	files.go, syntax.go               find, decode and parse the files
//	schema.go, block.go               check a block's structure
//	scope.go, parse.go                evaluate an attribute into a Go value, and expand dynamic blocks
//	variables.go, definitions.go      variables, and locals in the order that their references demand
//	modules.go, uses.go               read each module once, and evaluate it for each of its uses
//	foreach.go                        expand a block's for_each
//	functions.go, statistics.go       the functions
//	datafiles.go, csv.go, yaml.go     those that read an inventory
//	meter.go, prepaid.go, numbers.go  bound the work of evaluation
//	assert.go, shape.go, watch.go     conditions on figures that only a run can give
//	check.go                          such a condition across a scenario's cases
//	alltrue.go, units.go              the elements for which such a condition failed
//	hollow.go                         the parts of such a condition that tested nothing
//	digest.go                         tell whether a spec has changed
//	diagnostics.go, effects.go        collect every mistake, and the attributes that did nothing
//	editing.go                        unsaved and half-typed text, and mistakes as data
package hcleval

import (
	"maps"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// Evaluator holds the state of one reading of a spec.
type Evaluator struct {
	recorded map[string]Recorded

	*Report
	// UnknownsExpected is set while a block is read without all the names that it may use.
	UnknownsExpected bool
	// DeclaredElsewhere names the variables of a suite's other specs. A value for one of those is no mistake.
	DeclaredElsewhere []string

	meter     *meter
	effects   effects
	constants *hcl.EvalContext
	bytesRead int
	uses      int // of modules, so far
	// texts keeps each data file, by its path, so that an assertion reads what the plan did.
	texts map[string]string
}

// New makes an evaluator that has the functions, and no names.
func New() *Evaluator {
	m := &meter{left: maxWork}
	ev := &Evaluator{
		Report: newReport(), meter: m, effects: effects{}, texts: map[string]string{},
		constants: &hcl.EvalContext{Functions: functions(m), Variables: map[string]cty.Value{}},
	}
	maps.Copy(ev.constants.Functions, ev.fileFunctions())
	return ev
}

// DefineConstant gives a name that every expression can read, even a variable's default.
func (ev *Evaluator) DefineConstant(name string, value cty.Value) {
	ev.constants.Variables[name] = value
}

// FunctionNames lists the functions that expressions can call.
func FunctionNames() []string { return SortedKeys(New().constants.Functions) }

// Sources are where a spec and the values of its variables come from.
type Sources struct {
	Paths []string // files and directories; none means the current directory
	Vars  []Var    // the last to set a variable wins
}

// Var is a -var or a -var-file.
type Var struct {
	Assignment string // NAME=VALUE; read only if File is empty
	File       string
}

func (s *Sources) varFiles() (paths []string) {
	for _, v := range s.Vars {
		if v.File != "" {
			paths = append(paths, v.File)
		}
	}
	return paths
}

// Read finds and parses the files of a spec and of its modules. It returns an error if one is
// broken or missing, since what that declares would be missed everywhere.
func (ev *Evaluator) Read(sources Sources, schema *Schema) (*Module, error) {
	specPaths, varPaths := ev.findFiles(sources)
	specFiles, varFiles := ev.parseFiles(specPaths), ev.parseFiles(varPaths)
	if err := ev.Err(); err != nil {
		return nil, err
	}
	dir := "."
	if len(specPaths) > 0 {
		dir = filepath.Dir(specPaths[0])
	}
	r := moduleReader{Evaluator: ev, schema: schema, byDir: map[string]*Module{}}
	m := r.read(realPath(dir), specFiles, 0)
	if r.broken {
		return nil, ev.Err()
	}
	m.sources, m.varFiles, m.modules = sources, varFiles, r.all
	return m, nil
}

// Eval evaluates an expression. What fails is unknown, and so is whatever
// depends on it, which keeps one mistake from being reported many times.
func (ev *Evaluator) Eval(expr hcl.Expression, ctx *hcl.EvalContext) cty.Value {
	if ev.Stopped {
		return Unknown
	}
	value, diags := ev.meter.evaluate(expr, ctx)
	ev.Add(diags...)
	if !ev.Spend(0, expr.Range()) || diags.HasErrors() {
		return Unknown
	}
	return value
}

// Spend charges for work outside expressions, and reports whether to go on.
func (ev *Evaluator) Spend(work int, at hcl.Range) bool {
	m := ev.meter
	if m.left -= work; m.left < 0 && m.err == nil {
		m.err = errTooMuchWork
	}
	if m.err != nil {
		ev.Stopf(at, "Expression too large", "A limit is passed here: %v.", m.err)
	}
	return !ev.Stopped
}
