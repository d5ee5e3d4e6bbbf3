package control

import (
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Job is one host's part of one run of a case.
type Job struct {
	Run              uint64 // tells this run's peers from any other's
	Seed             uint64
	Warmup, Duration time.Duration
	Traffic          []Traffic
	Faults           []task.Fault
}

// Traffic is a workload with connections that it has on one host. One poller
// drives it, so a traffic that is spread over several comes in parts.
type Traffic struct {
	task.Workload
	Index       int // within the case
	Connections []Connection
}

// Connection is this host's end of a connection.
type Connection struct {
	ID          uint32 // within the traffic
	From        bool   // this is the end that the traffic is from
	Local, Peer *msgr.Settings
	Route       verbs.Route
	MTU         int
	RdAtomic    int // for an end whose max_rd_atomic is automatic
}

// Originates reports whether a flow starts at this end.
func (t *Traffic) Originates(c *Connection) bool { return c.From || t.Bidirectional }

// Terminates reports whether a flow ends at this end.
func (t *Traffic) Terminates(c *Connection) bool { return !c.From || t.Bidirectional }

// Replies reports whether the far end's application sends the answers.
func (t *Traffic) Replies() bool { return t.Pattern.Answered() && !t.Pattern.OneSided() }
