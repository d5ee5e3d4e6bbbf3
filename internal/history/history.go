// Package history follows figures across results, and marks the runs where they shifted.
//
// A Collector takes results one at a time, and keeps of each only what a History needs.
// Package shift has the statistics, and changes.go says what else differed between two runs.
package history

import (
	"time"

	"github.com/rdmactl/rdmactl/runner/result"
)

// History is some figures over some runs.
type History struct {
	Runs      int      `json:"runs"`
	Tolerance float64  `json:"tolerance"`
	Alpha     float64  `json:"alpha"` // the most chance that a steady series gets a mark
	Warnings  []string `json:"warnings"`
	Series    []Series `json:"series"`
}

// Series is one figure of one case on one lab.
type Series struct {
	Lab    Lab    `json:"lab"`
	Case   string `json:"case"`
	Metric string `json:"metric"`
	Better string `json:"better,omitempty"` // "higher" or "lower", if that is known
	Method Method `json:"method"`
	// Counted is the number of points that shifts were looked for in.
	Counted int     `json:"counted"`
	Points  []Point `json:"points"` // oldest first
	Shifts  []Shift `json:"shifts"`
}

// Lab is what keeps the figures of one lab from those of another.
type Lab struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Simulated bool   `json:"simulated"`
}

// Method is how a series was searched for shifts.
type Method string

// The methods.
const (
	Tested Method = "tested"
	Exact  Method = "exact" // the simulator repeats its figures, so each step is a shift
	TooFew Method = "too_few_runs"
)

// Point is one run of a series.
type Point struct {
	Run     string            `json:"run"` // its number, or its file
	Started time.Time         `json:"started"`
	Commit  *result.Commit    `json:"commit"`
	Labels  map[string]string `json:"labels,omitempty"`
	Value   *float64          `json:"value"`
	// LeftOut says why the point does not count, if it does not.
	LeftOut string `json:"left_out,omitempty"`
	// Changes are what differs from the point before, of the things that bear on a figure.
	Changes []string `json:"changes,omitempty"`
}

// Shift is a change of a series' level. Its places are indexes into the points.
type Shift struct {
	// At is the first run of the new level. It may well be any from Earliest to Latest.
	At       int     `json:"at"`
	Earliest int     `json:"earliest"`
	Latest   int     `json:"latest"`
	Before   float64 `json:"before"`
	After    float64 `json:"after"`
	// Change is a fraction of Before, and nil if that is zero.
	Change  *float64       `json:"change"`
	Verdict result.Verdict `json:"verdict,omitempty"` // better or worse, if that is known
}
