// Package result is the result file: its types, and how it is saved and opened.
// Units are in the names, and a figure that was not measured is nil.
package result

import (
	"encoding/json"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
)

// FormatVersion is the version of the files that this package writes.
const FormatVersion = 1

// Result is the outcome of applying a plan.
type Result struct {
	FormatVersion int       `json:"format_version"`
	Status        Status    `json:"status"`
	Error         string    `json:"error,omitempty"` // why the lab could not start or stop
	Started       time.Time `json:"started"`
	Version       string    `json:"rdmactl_version"`
	Seed          uint64    `json:"seed"` // of each case's first run, and of the order of compared runs
	Lab           Lab       `json:"lab"`
	Origin
	Cases []Case `json:"cases"`
	// Checks has one for each check block of the scenarios that have a case here.
	Checks []Check `json:"checks,omitempty"`

	// Selection is nil unless the command wrote the result.
	Selection *Selection  `json:"selection,omitempty"`
	Resumed   []time.Time `json:"resumed,omitempty"` // each time that the run went on
}

// Status is how a case, or a whole result, ended.
type Status string

// The statuses.
const (
	Skipped     Status = "skipped"
	Pass        Status = "pass"
	Fail        Status = "fail"
	Error       Status = "error" // the lab could not run it
	Interrupted Status = "interrupted"
)

// Lab is what the cases ran on.
type Lab struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Simulated bool   `json:"simulated"`
	// Description says what the figures come from, for people.
	Description string `json:"description"`
}

// Case is one combination of a scenario's matrix. If it was repeated, its figures
// are the medians of its Runs, and its failure is that of the first of the worst.
type Case struct {
	Scenario    string          `json:"scenario"`
	Name        string          `json:"name"`
	Matrix      json.RawMessage `json:"matrix"`
	Description string          `json:"description,omitempty"`
	Tags        []string        `json:"tags,omitempty"`
	Run
	Runs []Run `json:"runs"`
	// Abandoned are the runs that were made anew after a resume. They count towards no figure.
	Abandoned []Run `json:"abandoned,omitempty"`
	// Comparisons has one for each metric of a compare block. A baseline has none.
	Comparisons []Comparison `json:"comparisons,omitempty"`
	Settings    *Settings    `json:"settings"` // nil if the case was skipped
}

// EachRun is the case's runs, whether or not it was repeated.
func (c *Case) EachRun() []Run {
	if len(c.Runs) > 0 {
		return c.Runs
	}
	return []Run{c.Run}
}

// Run is one run of a case.
type Run struct {
	Seed uint64 `json:"seed"`
	// Order is its place among all the result's runs, from 1. Medians have none.
	Order  int    `json:"order,omitempty"`
	Status Status `json:"status"`
	// Failure is filled even when the failure was expected, and the run passed.
	Failure  *Failure `json:"failure"`
	Error    string   `json:"error,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// FailedFlows are those that a case with keep_going went on without, in order.
	FailedFlows []FailedFlow `json:"failed_flows,omitempty"`
	Figures
}

// Figures is what a run measured, and what an assert reads. A traffic or a host
// is nil if an agent that it needed was lost.
type Figures struct {
	Traffic map[string]*Traffic `json:"traffic"`
	Program map[string]*Program `json:"program"`
	Hosts   map[string]*Host    `json:"hosts"`
	Faults  []Fault             `json:"faults"`
	// Fabric is nil unless the lab built a topology.
	Fabric *Fabric `json:"fabric,omitempty"`
}

// Failure is why a run failed.
type Failure struct {
	Cause   msgr.Cause `json:"cause"`
	Message string     `json:"message"`
	// WaitCycle has a step for each wait, if they form a circle.
	WaitCycle []string `json:"wait_cycle,omitempty"`
	// Traffic and Ends name the connection at fault, if there is one.
	Traffic string `json:"traffic,omitempty"`
	Ends    []End  `json:"ends,omitempty"`
	AtNS    int64  `json:"at_ns"` // when it was noticed, from the start
	Rerun   string `json:"rerun,omitempty"`
}

// End is one end of the connection that a failure is about.
type End struct {
	Host    string      `json:"host"`
	Ledger  msgr.Ledger `json:"ledger"`
	History []Gauges    `json:"history"`
}

// Gauges are an end's levels at one sample.
type Gauges struct {
	AtNS           int64 `json:"at_ns"`
	Credits        int   `json:"credits"`
	SendsInFlight  int   `json:"sends_in_flight"`
	ReceivesPosted int   `json:"receives_posted"`
}

// Host is one host's figures.
type Host struct {
	Kernel  string `json:"kernel"` // empty on the simulator
	Device  string `json:"device"`
	Port    int    `json:"port"`
	Address string `json:"address"`

	Labels map[string]string `json:"labels,omitempty"`

	// ThroughputBPS is the sum of the rates of the flows that start here, and of those that end here.
	ThroughputBPS *float64 `json:"throughput_bps"`
	OutboundBPS   *float64 `json:"outbound_bps"`
	InboundBPS    *float64 `json:"inbound_bps"`

	CPUNS          *int64  `json:"cpu_ns"`
	LongestPauseNS *int64  `json:"longest_pause_ns"` // of the agent's process
	RNREvents      *uint64 `json:"rnr_events"`
	Retransmits    *uint64 `json:"retransmits"`
	PauseFrames    *uint64 `json:"pause_frames"`
	// Counters are the device's own, as changes over the run.
	Counters map[string]uint64 `json:"counters"`

	// Rails is nil for a host with one NIC. With several, the figures above cover them all,
	// and the device is the first.
	Rails []Rail `json:"rails,omitempty"`
}

// Rail is one NIC's part of the figures of a host that has several.
type Rail struct {
	Name    string `json:"name"` // "node[0].rail[1]"
	Device  string `json:"device"`
	Port    int    `json:"port"`
	Address string `json:"address"`

	ThroughputBPS *float64 `json:"throughput_bps"`
	OutboundBPS   *float64 `json:"outbound_bps"`
	InboundBPS    *float64 `json:"inbound_bps"`

	RNREvents   *uint64           `json:"rnr_events"`
	Retransmits *uint64           `json:"retransmits"`
	PauseFrames *uint64           `json:"pause_frames"`
	Counters    map[string]uint64 `json:"counters"`
}

// Fault is what one fault did on one host.
type Fault struct {
	Kind string `json:"kind"`
	Host string `json:"host"`
	Rail *int   `json:"rail,omitempty"` // nil if it was on the whole host
	// Link or Switch is set, and Host is empty, for a fault in the fabric.
	Link   string `json:"link,omitempty"`
	Switch string `json:"switch,omitempty"`
	Fired  int    `json:"fired"`
	// RecoveryNS is the longest time from healing to the host's next delivery.
	RecoveryNS *int64 `json:"recovery_ns"`
	Spans      []Span `json:"spans"`
}

// Span is a stretch of time, from the start of a run.
type Span struct {
	FromNS int64 `json:"from_ns"`
	ToNS   int64 `json:"to_ns"`
}
