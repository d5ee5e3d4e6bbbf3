// Package control is what passes between the controller and an agent: the calls,
// their messages, and gRPC over a pair of pipes to carry them.
package control

import (
	"context"
	"errors"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// ErrLost wraps the error of a call to an agent that has died or stopped answering.
var ErrLost = errors.New("the agent was lost")

// Agent is a host as the controller sees it. After Open, each case calls the
// methods from Prepare to Release in order, each on every host before the next.
// Release may come at any point. Times are on the host's own clock.
type Agent interface {
	// Open opens the device.
	Open(context.Context, Setup) (verbs.Info, error)
	// Survey lists the host's ports. It works even if Open failed.
	Survey(context.Context) ([]verbs.Port, error)
	// Check may be called at any time after Open.
	Check(context.Context) (Health, error)
	// Prepare allocates what a job needs and posts its receives.
	Prepare(context.Context, Job) (Offers, error)
	// Ship adds to a program's working directory.
	Ship(context.Context, FilePiece) error
	// Connect takes the peers' offers.
	Connect(context.Context, Offers) ([]Connected, error)
	// Arm starts the pollers, and the faults that precede the first post.
	Arm(context.Context) error
	// Start lets the traffic begin at the given time.
	Start(context.Context, time.Duration) error
	// Launch starts a program.
	Launch(context.Context, task.Program) error
	// Sample may be called from Arm until Release. It polls no CQ.
	Sample(context.Context) (Sample, error)
	// Stop freezes the traffic.
	Stop(context.Context) error
	// EndPrograms stops the programs that are services, or those that are not.
	EndPrograms(ctx context.Context, services bool) error
	// Report gives the figures and the ledgers.
	Report(context.Context) (Report, error)
	// Release heals the faults and frees what Prepare allocated.
	Release(context.Context) error
	// Trace takes the lines that were logged since the last call.
	Trace(context.Context) ([]byte, error)
}

// Setup is what a host keeps for a whole run.
type Setup struct {
	Host      string
	Placement task.Placement
	// Turn picks the device if Placement names none: they are dealt in turn.
	Turn int
	// BridgePort is the interface that link faults go on, where there is one.
	BridgePort string
	Trace      bool
	Wrapper    string // a name given to agent.RegisterWrapper, or empty
}

// Offers are indexed by the job's traffic, then by its connection.
type Offers [][]connect.Offer

// Connected is the outcome of connecting one traffic.
type Connected struct {
	Took time.Duration
	// QPs is what the device reports for each connection's queue pair.
	QPs []verbs.QPAttributes //nolint:revive // queue pairs, not queries per second
}

// Sample is a host's progress at one moment.
type Sample struct {
	Clock   time.Duration
	CPU     *time.Duration // used by the agent's process; nil on the simulator
	Kernel  string         // the release of the host's kernel; empty on the simulator
	Traffic [][]EndSample  // by the job's traffic, then by its connection
	Trouble []Trouble
	// LastMoved is when any flow last did, from the start.
	LastMoved time.Duration
	// Programs has those that were launched, by name.
	Programs map[string]ProgramSample `json:",omitempty"`
	// Events are the device's asynchronous events since Arm, the first few.
	Events []verbs.Event

	Faults []FaultRecord
	// Excused is the time spent under faults that heal by themselves.
	Excused time.Duration
	// LongestPause is the longest that the agent's process did not run.
	LongestPause time.Duration
}

// EndSample is the progress at one end of a connection. Warm-up counts too.
type EndSample struct {
	// Of the flow that starts here.
	Submitted int64 `json:",omitempty"`
	Finished  int64 `json:",omitempty"`
	Exhausted bool  `json:",omitempty"` // it will submit no more
	Answers   int64 `json:",omitempty"` // reply fragments taken and bulk writes done
	// Of the flow that ends here.
	Taken     int64 `json:",omitempty"` // fragments
	Delivered int64 `json:",omitempty"`
	// Bytes is the measured payload that this end counts for either flow.
	Bytes int64 `json:",omitempty"`

	Posts          int64 `json:",omitempty"`
	Credits        int   `json:",omitempty"`
	SendsInFlight  int   `json:",omitempty"`
	ReceivesPosted int   `json:",omitempty"`
}

// Trouble is what went wrong in one traffic. Its At counts from the start.
type Trouble struct {
	messenger.Trouble
	Traffic int
}

// FaultRecord is what one of the job's faults has done so far.
type FaultRecord struct {
	Fired int
	Spans []Span // from the start: when it was in force, the first few times
	// Recovery is the longest time from healing to the next delivery.
	Recovery *time.Duration
	Error    string // why it could not be applied or healed
}

// Span is a stretch of one host's time. It is empty if To is before From.
type Span struct {
	From, To time.Duration
}

// NoSpan is the span that adds nothing to a union.
func NoSpan() Span { return Span{From: msgr.Never, To: -msgr.Never} }

// Length is 0 for an empty span.
func (s Span) Length() time.Duration {
	if s.To < s.From {
		return 0
	}
	return s.To - s.From
}

// Union is the shortest span that covers both.
func (s Span) Union(other Span) Span { return Span{min(s.From, other.From), max(s.To, other.To)} }

// Report is a host's account of a case.
type Report struct {
	Sample   Sample
	Traffic  []TrafficReport
	Counters verbs.Counters    // changes since Arm
	Outputs  map[string]string // by program
}

// TrafficReport is one traffic's part of a Report.
type TrafficReport struct {
	Ends []EndReport
	// Active is from the first measured activity on this host to the last.
	Active  Span
	Wakeups int64
	// Latency has an encoded histogram for each of the workload's sizes.
	Latency []latency.Histogram
}

// EndReport is one end of a connection. Its figures leave out the warm-up.
type EndReport struct {
	Ledger  msgr.Ledger
	Warmup  msgr.Totals // the part of the ledger's totals that is not measured
	Corrupt int64

	// Of the flow that starts here.
	Sent, Lost int64
	Behind     time.Duration // its schedule, when the duration ended
	Latency    *latency.Percentiles
	Outbound   Progress
	// Of the flow that ends here.
	Inbound Progress
}

// Progress is what one end saw of a flow.
type Progress struct {
	Messages, Bytes int64
	Active          time.Duration
	// A gap is between two fragments taken or, at the origin, two messages finished.
	LongestGap, OpenGap time.Duration // the open one is since the last
	Curve               Curve         // only at the end that counts the flow's deliveries
}
