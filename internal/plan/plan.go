// Package plan is a spec with every expression evaluated and every default filled in.
// Package blocks makes one, and the controller runs it.
//
// Package spec gives these types to other programs, so their exported fields and
// methods can never be taken back. What only rdmactl needs is a function here.
package plan

import (
	"encoding/json"
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/finding"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/msgr"
)

// Plan is a spec with every expression evaluated and every default filled in.
type Plan struct {
	Lab      Lab
	Hosts    []Host // in order of declaration
	Cases    []Case
	Warnings []string // each names its file and line

	findings   []finding.Finding
	origin     Origin
	topology   *topology.Graph
	variables  map[string]hcleval.Recorded
	dataFiles  []string
	moduleDirs []string
}

// ModuleDirs are the directories of the modules that the spec uses, directly or through
// others. Each is an absolute path with no symbolic link in it.
func ModuleDirs(p *Plan) []string { return p.moduleDirs }

// SetModuleDirs gives a plan those directories.
func SetModuleDirs(p *Plan, dirs []string) { p.moduleDirs = dirs }

// Origin says which spec a plan comes from.
type Origin struct {
	Dir    string // within its suite, with slashes; "." for a lone spec
	Digest string // of its files and variables, which comments and layout leave as it is
}

// OriginOf is the zero Origin for a plan that no command loaded.
func OriginOf(p *Plan) Origin { return p.origin }

// SetOrigin gives a plan its origin.
func SetOrigin(p *Plan, o Origin) { p.origin = o }

// DataFiles are the paths of the files that the spec's expressions read, such as an inventory.
func DataFiles(p *Plan) []string { return p.dataFiles }

// SetDataFiles gives a plan those paths.
func SetDataFiles(p *Plan, paths []string) { p.dataFiles = paths }

// Case is one combination of a scenario's matrix.
type Case struct {
	Scenario    string
	Name        string          // "incast[size=4KiB,mode=busy]"
	Matrix      json.RawMessage // an object with the axes in order of declaration
	Description string
	Tags        []string
	Enabled     bool // if false, nothing below is filled in

	Warmup        time.Duration
	Duration      time.Duration // 0 to run until the messages are delivered
	StallAfter    time.Duration
	Timeout       time.Duration
	Repeat        int // runs; at least 1
	ExpectFailure []msgr.Cause
	KeepGoing     bool // a flow that fails or stalls does not end the case
	Traffic       []Traffic
	Programs      []Program
	Faults        []Fault
	Compare       *Compare // nil without a compare block

	check  func(figures []byte) (failures, warnings []string) // nil without assertions
	fabric *network.Config

	checks        *Checks
	placeInChecks int
}

// Fault is a fault with the host that suffers it.
type Fault struct {
	fault.Fault
	Host int // an index into Plan.Hosts; for a fault on a link or a switch, the host whose agent times it
}

// Traffic is a workload with the connections that carry it.
type Traffic struct {
	pattern.Workload
	Connections []Connection
}

// Connection is one pair of queue pairs. It carries the flow from From to To,
// and the reverse flow too if the workload is bidirectional.
type Connection struct {
	From, To End
}

// End is one end of a connection. Ends with equal settings may share them.
type End struct {
	Host     int // an index into Plan.Hosts
	Settings *msgr.Settings
	Rail     int // which of the host's NICs it is on

	defaultInline bool
}

// DefaultInline reports whether an end's inline size is its pattern's default, which gives way to the device.
func DefaultInline(e End) bool { return e.defaultInline }

// SetDefaultInline says whether it is.
func SetDefaultInline(e *End, is bool) { e.defaultInline = is }

// SetAssertions gives a case the function behind its Check.
func SetAssertions(c *Case, check func(figures []byte) (failures, warnings []string)) {
	c.check = check
}

// HasAssertions reports whether Check has anything to evaluate.
func HasAssertions(c *Case) bool { return c.check != nil }

// Check evaluates the case's assertions against its figures: the JSON of one
// case of a result. It returns a message for each assertion that fails, with
// its place, its condition and the values that it read.
func (c *Case) Check(figures []byte) (failures []string) {
	failures, _ = JudgeAssertions(c, figures)
	return failures
}

// JudgeAssertions is Check, with a warning for each part of a true condition that tested nothing.
func JudgeAssertions(c *Case, figures []byte) (failures, warnings []string) {
	if c.check == nil {
		return nil, nil
	}
	return c.check(figures)
}

// DefaultTolerance is the change that counts as none, where no other is given.
const DefaultTolerance = 0.03

// Compare is a scenario's compare block, as it applies to one case.
type Compare struct {
	// Baseline names the case that differs from this one only in having the
	// baseline's value. It may be this case, or one that the plan does not run.
	Baseline  string
	Metrics   []metric.Metric
	Tolerance float64
	FailOn    []string // verdicts
}
