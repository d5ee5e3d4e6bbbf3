// Package layout cuts a case into one job for each host, and knows where in those jobs
// each flow and fault is. It also checks a case against the limits on memory.
package layout

import (
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/traffic"
)

// Layout is a case cut into jobs.
type Layout struct {
	Plan *plan.Plan
	Case *plan.Case

	Jobs        []control.Job // by host
	Connections [][]Flow      // by the case's traffic: each connection, from its From end
	Flows       [][]Flow      // the same, with the reverse flows too
	Faults      []FaultRef    // by the case's fault
}

// EndRef finds one end of a connection in a host's job, samples and report.
type EndRef struct{ Host, Part, Connection int }

// Flow is one direction of one connection.
type Flow struct {
	From, To EndRef
	Answered bool // as its pattern is
}

// Reversed is the other direction.
func (f Flow) Reversed() Flow { return Flow{From: f.To, To: f.From, Answered: f.Answered} }

// FaultRef finds one of the case's faults in a host's job.
type FaultRef struct{ Host, Index int }

// New lays out a case. The connections have no paths until Route.
func New(p *plan.Plan, c *plan.Case) *Layout {
	l := &Layout{Plan: p, Case: c, Jobs: make([]control.Job, len(p.Hosts))}
	for i := range l.Jobs {
		l.Jobs[i] = control.Job{Warmup: c.Warmup, Duration: c.Duration}
	}
	dealers := newDealers(p, c)
	for index := range c.Traffic {
		t := &c.Traffic[index]
		var connections, flows []Flow
		answered := t.Pattern.Answered()
		for id, conn := range t.Connections {
			f := Flow{
				From:     l.addEnd(index, &dealers[conn.From.Host], conn.From, traffic.Connection{ID: uint32(id), From: true, Peer: conn.To.Settings}),
				To:       l.addEnd(index, &dealers[conn.To.Host], conn.To, traffic.Connection{ID: uint32(id), Peer: conn.From.Settings}),
				Answered: answered,
			}
			connections, flows = append(connections, f), append(flows, f)
			if t.Bidirectional {
				flows = append(flows, f.Reversed())
			}
		}
		l.Connections, l.Flows = append(l.Connections, connections), append(l.Flows, flows)
	}
	for _, f := range c.Faults {
		job := &l.Jobs[f.Host]
		l.Faults = append(l.Faults, FaultRef{f.Host, len(job.Faults)})
		job.Faults = append(job.Faults, f.Fault)
	}
	return l
}

// dealer splits each traffic of a host that has more pollers than traffics, so
// that every poller gets connections.
type dealer struct {
	parts        int
	first, dealt int // the current traffic's first part in the job, and its ends so far
}

func newDealers(p *plan.Plan, c *plan.Case) []dealer {
	traffics, latest := make([]int, len(p.Hosts)), make([]*plan.Traffic, len(p.Hosts))
	for i := range c.Traffic {
		t := &c.Traffic[i]
		for _, conn := range t.Connections {
			for _, host := range [...]int{conn.From.Host, conn.To.Host} {
				if latest[host] != t {
					latest[host] = t
					traffics[host]++
				}
			}
		}
	}
	dealers := make([]dealer, len(p.Hosts))
	for i := range dealers {
		dealers[i].parts = max(1, len(p.Hosts[i].Placement.CPUs)/max(1, traffics[i]))
	}
	return dealers
}

func (l *Layout) addEnd(index int, d *dealer, end plan.End, conn traffic.Connection) EndRef {
	job, workload := &l.Jobs[end.Host], &l.Case.Traffic[index].Workload
	if n := len(job.Traffic); n == 0 || job.Traffic[n-1].Index != index {
		d.first, d.dealt = n, 0
	}
	at := d.first
	// Ends that share a receive queue cannot be parted.
	if d.parts > 1 && !pattern.Unconnected(workload.Pattern) && end.Settings.QP.SRQDepth == 0 {
		at += d.dealt % d.parts
	}
	if d.dealt++; at == len(job.Traffic) {
		job.Traffic = append(job.Traffic, traffic.Part{Workload: *workload, Index: index})
	}
	part := &job.Traffic[at]
	conn.Local = end.Settings
	part.Connections = append(part.Connections, conn)
	return EndRef{end.Host, at, len(part.Connections) - 1}
}

// Part is the traffic that an end belongs to, as its host has it.
func (l *Layout) Part(e EndRef) *traffic.Part { return &l.Jobs[e.Host].Traffic[e.Part] }

// Connection is an end, as its host has it.
func (l *Layout) Connection(e EndRef) *traffic.Connection {
	return &l.Part(e).Connections[e.Connection]
}

// Name is that of a host.
func (l *Layout) Name(host int) string { return l.Plan.Hosts[host].Name }

// LockedBytes is the memory that a case pins on each of the plan's hosts.
func LockedBytes(p *plan.Plan, c *plan.Case) []int64 {
	locked := make([]int64, len(p.Hosts))
	for i, job := range New(p, c).Jobs {
		locked[i] = job.LockedBytes()
	}
	return locked
}
