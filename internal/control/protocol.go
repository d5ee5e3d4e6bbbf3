// Package control is what passes between the controller and an agent: the calls,
// their messages, and gRPC over a pair of pipes to carry them.
package control

import (
	"context"
	"errors"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// ErrLost wraps the error of a call to an agent that has died or stopped answering.
var ErrLost = errors.New("the agent was lost")

// Agent is a host as the controller sees it. After Open, each case calls the
// methods from Prepare to Release in order, each on every host before the next.
// Release may come at any point. Times are on the host's own clock.
type Agent interface {
	// Open opens the device of one rail. It is called for each, in order.
	Open(context.Context, Setup) (verbs.Info, error)
	// Survey lists the host's ports. It works even if Open failed.
	Survey(context.Context) ([]verbs.Port, error)
	// Check may be called for a rail at any time after its Open.
	Check(ctx context.Context, rail int) (Health, error)
	// Identify says what NIC a rail is on.
	Identify(ctx context.Context, rail int) (Card, error)
	// Plant puts faults of links in force outside any case, and for good. It is for
	// labs whose links end with them.
	Plant(context.Context, []fault.Fault) error
	// Experiment runs one between cases, and says what it saw.
	Experiment(context.Context, Experiment) (string, error)
	// Prepare allocates what a job needs and posts its receives.
	Prepare(context.Context, Job) (Offers, error)
	// Ship adds to a program's working directory.
	Ship(context.Context, program.FilePiece) error
	// Connect takes the peers' offers.
	Connect(context.Context, Offers) ([]Connected, error)
	// Arm starts the pollers, and the faults that precede the first post.
	Arm(context.Context) error
	// Start lets the traffic begin at the given time.
	Start(context.Context, time.Duration) error
	// Launch starts a program.
	Launch(context.Context, program.Launch) error
	// Cue sets going the clock of one of the job's faults, whose programs are ready.
	Cue(ctx context.Context, fault int) error
	// CueTraffic sets going the clocks of traffics that have waited for others.
	CueTraffic(context.Context, TrafficCue) error
	// Sample may be called from Arm until Release. It polls no CQ.
	Sample(context.Context) (Sample, error)
	// Relay brings the notes that other hosts' samples had for this one.
	Relay(context.Context, []Letter) error
	// Inspect reads the ledgers of the observed programs, and disturbs nothing.
	Inspect(context.Context) (Inspection, error)
	// Peek gives the figures so far, while the traffic goes on.
	Peek(context.Context) (Report, error)
	// Testify gives the ledgers of some ends, and disturbs nothing.
	Testify(context.Context, []End) (Testimony, error)
	// Stop freezes the traffic.
	Stop(context.Context) error
	// EndPrograms stops the programs that are services, or those that are not.
	// For one that is slow to die, it and Report are called again.
	EndPrograms(ctx context.Context, services bool) error
	// Report gives the figures and the ledgers, and then heals the faults.
	Report(context.Context) (Report, error)
	// Collect gives the next piece of the files that a program's collect names.
	Collect(ctx context.Context, name string) (program.Collected, error)
	// Release heals the faults and frees what Prepare allocated.
	Release(context.Context) error
	// Trace takes the lines that were logged since the last call.
	Trace(context.Context) ([]byte, error)
}

// Setup is what a host keeps of one of its rails, for a whole run.
type Setup struct {
	Host string
	// Rail is one of the host's Rails, and NIC its name. That is the host's if it has only one.
	Rail, Rails int
	NIC         string
	Placement   Placement
	// CPUsDealt says that the placement's are a share of the host's, which its rails may trade.
	CPUsDealt bool
	// Turn picks among the devices that Placement allows: they are dealt in turn.
	Turn int
	// Reserved are the devices that the host's rails name. One that names none takes another.
	Reserved []string
	// Node is the NIC's place among all those of the plan.
	Node int
	// BridgePort is the interface that link faults go on, where there is one.
	BridgePort string
	// Topology is set where routers stand in place of that bridge.
	Topology *topology.Graph
	Trace    bool
	Wrapper  string // a name given to agent.RegisterWrapper, or empty
}

// TrafficCue says that some of the case's traffics have nothing more to wait for.
type TrafficCue struct {
	Traffic []int
	At      time.Duration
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
	CPU     *time.Duration        // used by the agent's process; nil on the simulator
	Kernel  string                // the release of the host's kernel; empty on the simulator
	Traffic [][]traffic.EndSample // by the job's traffic, then by its connection
	Trouble []Trouble
	// Letters are for the controller to carry. Each is in one sample only.
	Letters []Letter `json:",omitempty"`
	// LastMoved is when any flow last did, from the start.
	LastMoved time.Duration
	// Programs has those that were launched, by name.
	Programs map[string]program.Sample `json:",omitempty"`
	// Events are the devices' asynchronous events since Arm, the first few.
	Events []Event

	Faults []fault.Record
	// Excused is the time spent under faults that heal by themselves.
	Excused time.Duration
	// LongestPause is the longest that the agent's process did not run.
	LongestPause time.Duration
}

// Letter is a note of a reconnection. It names the end that it is from in a Sample, and the one that it is for in Relay.
type Letter struct {
	connect.Letter
	Traffic int
}

// Event is one that a rail's device raised.
type Event struct {
	verbs.Event
	Rail int
}

// Trouble is what went wrong in one traffic. Its At counts from the start.
type Trouble struct {
	messenger.Trouble
	Traffic int
}

// Report is a host's account of a case.
type Report struct {
	Sample   Sample
	Traffic  []traffic.Report
	Counters []verbs.Counters             // by rail: changes since Arm
	Outputs  map[string]string            // by program
	Ledgers  map[string]*observe.Snapshot `json:",omitempty"` // likewise, of those that are observed
}

// Inspection is what a host's observed programs have done so far.
type Inspection struct {
	Ledgers  map[string]*observe.Snapshot // by program
	Counters verbs.Counters               // the devices' own totals, added up
}
