// Package layout cuts a case into one job for each host, and knows where in those jobs
// each flow and fault is. It also checks a case against the limits on memory.
package layout

import (
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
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
type EndRef struct{ Host, Part, Connection, Rail int }

// NIC is the one that the end is on.
func (e EndRef) NIC() plan.NIC { return plan.NIC{Host: e.Host, Rail: e.Rail} }

// Flow is one direction of one connection.
type Flow struct {
	From, To EndRef
	Answered bool // as its pattern is
	// Lossy says that the receiver counts the deliveries, and that some may never come.
	Lossy bool
}

// Reversed is the other direction.
func (f Flow) Reversed() Flow {
	f.From, f.To = f.To, f.From
	return f
}

// FaultRef finds one of the case's faults in a host's job.
type FaultRef struct{ Host, Index int }

// New lays out a case. The connections have no paths until Route.
func New(p *plan.Plan, c *plan.Case) *Layout {
	l := &Layout{Plan: p, Case: c, Jobs: make([]control.Job, len(p.Hosts))}
	for i := range l.Jobs {
		l.Jobs[i] = control.Job{Warmup: c.Warmup, Duration: c.Duration, KeepGoing: c.KeepGoing}
	}
	dealers := newDealers(p, c)
	for index := range c.Traffic {
		t := &c.Traffic[index]
		var connections, flows []Flow
		answered := t.Pattern.Answered()
		add := func(end plan.End, conn traffic.Connection) EndRef {
			return l.addEnd(index, &dealers[end.Host][end.Rail], end, conn)
		}
		if seats := newSeating(t); seats != nil {
			add = func(end plan.End, conn traffic.Connection) EndRef { return l.seatEnd(index, seats, end, conn) }
		}
		for id, conn := range t.Connections {
			f := Flow{
				From:     add(conn.From, traffic.Connection{ID: uint32(id), From: true, Peer: conn.To.Settings}),
				To:       add(conn.To, traffic.Connection{ID: uint32(id), Peer: conn.From.Settings}),
				Answered: answered,
				Lossy:    !answered && conn.From.Settings.QP.Transport == verbs.UC,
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

// dealer splits each traffic of a NIC that has more pollers than traffics, so
// that every poller gets connections.
type dealer struct {
	pollers, traffics int
	// Of the current traffic: its parts on this NIC, as indexes into the job, and its ends so far.
	current *plan.Traffic
	parts   []int
	dealt   int
}

// newDealers gives them by host, and then by rail.
func newDealers(p *plan.Plan, c *plan.Case) [][]dealer {
	dealers := make([][]dealer, len(p.Hosts))
	for _, nic := range plan.NICs(p) {
		cpus := plan.Rail(&p.Hosts[nic.Host], nic.Rail).Placement.CPUs
		dealers[nic.Host] = append(dealers[nic.Host], dealer{pollers: len(cpus)})
	}
	for i := range c.Traffic {
		t := &c.Traffic[i]
		for _, conn := range t.Connections {
			for _, end := range [...]plan.End{conn.From, conn.To} {
				if d := &dealers[end.Host][end.Rail]; d.current != t {
					d.current = t
					d.traffics++
				}
			}
		}
	}
	return dealers
}

func (l *Layout) addEnd(index int, d *dealer, end plan.End, conn traffic.Connection) EndRef {
	job, t := &l.Jobs[end.Host], &l.Case.Traffic[index]
	if d.current != t {
		d.current, d.parts, d.dealt = t, nil, 0
	}
	turn := 0
	// Ends that share a receive queue cannot be parted.
	if shares := d.pollers / d.traffics; shares > 1 && !pattern.Unconnected(t.Pattern) && end.Settings.QP.SRQDepth == 0 {
		turn = d.dealt % shares
	}
	if d.dealt++; turn == len(d.parts) {
		d.parts = append(d.parts, len(job.Traffic))
		job.Traffic = append(job.Traffic, traffic.Part{Workload: t.Workload, Index: index, Rail: end.Rail})
	}
	part := &job.Traffic[d.parts[turn]]
	conn.Local, conn.DefaultInline = end.Settings, plan.DefaultInline(end)
	part.Connections = append(part.Connections, conn)
	return EndRef{Host: end.Host, Rail: end.Rail, Part: d.parts[turn], Connection: len(part.Connections) - 1}
}

// Part is the traffic that an end belongs to, as its host has it.
func (l *Layout) Part(e EndRef) *traffic.Part { return &l.Jobs[e.Host].Traffic[e.Part] }

// Connection is an end, as its host has it.
func (l *Layout) Connection(e EndRef) *traffic.Connection {
	return &l.Part(e).Connections[e.Connection]
}

// Name is that of a host.
func (l *Layout) Name(host int) string { return l.Plan.Hosts[host].Name }

// EndName is that of the rail that an end is on, or of its host if that has only one.
func (l *Layout) EndName(e EndRef) string { return plan.NICName(l.Plan, e.NIC()) }

// LockedBytes is the memory that a case pins on each of the plan's hosts.
func LockedBytes(p *plan.Plan, c *plan.Case) []int64 {
	locked := make([]int64, len(p.Hosts))
	for i, job := range New(p, c).Jobs {
		locked[i] = job.LockedBytes()
	}
	return locked
}
