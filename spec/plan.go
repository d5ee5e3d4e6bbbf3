// Package spec turns HCL files into a checked, fully expanded plan, and
// evaluates the plan's assertions. It is the only package that knows HCL.
package spec

import (
	"encoding/json"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/msgr"
)

// Options are the parts of a command line that shape a plan.
type Options struct {
	Paths   []string // files and directories; none means the current directory
	Lab     string
	Vars    []Var    // the last to set a variable wins
	Targets []string // scenario or case names; none selects every case

	// Figures is a JSON example of one case of a result, with every figure
	// present. An object whose only key is "*" takes any key. If it is given,
	// assertions may read only the figures in it. runner.Load sets it.
	Figures []byte
}

// Var is a -var or a -var-file.
type Var struct {
	Assignment string // NAME=VALUE; read only if File is empty
	File       string
}

func (o *Options) varFiles() (paths []string) {
	for _, v := range o.Vars {
		if v.File != "" {
			paths = append(paths, v.File)
		}
	}
	return paths
}

// Plan is a spec with every expression evaluated and every default filled in.
type Plan struct {
	Lab      Lab
	Hosts    []Host // in order of declaration
	Cases    []Case
	Warnings []string // each names its file and line
}

// Case is one combination of a scenario's matrix.
type Case struct {
	Scenario string
	Name     string          // "incast[size=4KiB,mode=busy]"
	Matrix   json.RawMessage // an object with the axes in order of declaration
	Enabled  bool            // if false, nothing below is filled in

	Warmup        time.Duration
	Duration      time.Duration // 0 to run until the messages are delivered
	StallAfter    time.Duration
	Timeout       time.Duration
	Repeat        int // runs; at least 1
	ExpectFailure []msgr.Cause
	Traffic       []Traffic
	Programs      []Program
	Faults        []Fault
	Compare       *Compare // nil without a compare block

	assertions []assertion
}

// Fault is a fault with the host that suffers it.
type Fault struct {
	task.Fault
	Host int // an index into Plan.Hosts
}

// Traffic is a workload with the connections that carry it.
type Traffic struct {
	task.Workload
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
}
