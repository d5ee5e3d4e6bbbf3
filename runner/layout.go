package runner

import (
	"fmt"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/spec"
)

// layout is a case cut into one job for each host.
type layout struct {
	jobs        []control.Job
	connections [][]flow // by the case's traffic: each connection, from its From end
	flows       [][]flow // the same, with the reverse flows too
	faults      []faultRef
}

// endRef finds one end of a connection in a host's job, samples and report.
type endRef struct{ host, traffic, connection int }

type flow struct {
	from, to endRef
	answered bool
}

// faultRef finds one of the case's faults in a host's job.
type faultRef struct{ host, index int }

func newLayout(plan *spec.Plan, c *spec.Case) *layout {
	l := &layout{jobs: make([]control.Job, len(plan.Hosts))}
	for i := range l.jobs {
		l.jobs[i] = control.Job{Warmup: c.Warmup, Duration: c.Duration}
	}
	dealers := newDealers(plan, c)
	for index := range c.Traffic {
		t := &c.Traffic[index]
		var connections, flows []flow
		for id, conn := range t.Connections {
			f := flow{
				from:     l.addEnd(t, index, &dealers[conn.From.Host], conn.From, control.Connection{ID: uint32(id), From: true, Peer: conn.To.Settings}),
				to:       l.addEnd(t, index, &dealers[conn.To.Host], conn.To, control.Connection{ID: uint32(id), Peer: conn.From.Settings}),
				answered: t.Pattern.Answered(),
			}
			connections, flows = append(connections, f), append(flows, f)
			if t.Bidirectional {
				flows = append(flows, f.reversed())
			}
		}
		l.connections, l.flows = append(l.connections, connections), append(l.flows, flows)
	}
	for _, f := range c.Faults {
		job := &l.jobs[f.Host]
		l.faults = append(l.faults, faultRef{f.Host, len(job.Faults)})
		job.Faults = append(job.Faults, f.Fault)
	}
	return l
}

func (f flow) reversed() flow { return flow{from: f.to, to: f.from, answered: f.answered} }

// dealer splits each traffic of a host that has more pollers than traffics, so
// that every poller gets connections.
type dealer struct {
	parts        int
	first, dealt int // the current traffic's first part in the job, and its ends so far
}

func newDealers(plan *spec.Plan, c *spec.Case) []dealer {
	traffics, latest := make([]int, len(plan.Hosts)), make([]*spec.Traffic, len(plan.Hosts))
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
	dealers := make([]dealer, len(plan.Hosts))
	for i := range dealers {
		dealers[i].parts = max(1, len(plan.Hosts[i].Placement.CPUs)/max(1, traffics[i]))
	}
	return dealers
}

func (l *layout) addEnd(t *spec.Traffic, index int, d *dealer, end spec.End, conn control.Connection) endRef {
	job := &l.jobs[end.Host]
	if n := len(job.Traffic); n == 0 || job.Traffic[n-1].Index != index {
		d.first, d.dealt = n, 0
	}
	part := d.first
	// Ends that share a receive queue cannot be parted.
	if t.Pattern != task.PatternDatagram && end.Settings.QP.SRQDepth == 0 {
		part += d.dealt % d.parts
	}
	if d.dealt++; part == len(job.Traffic) {
		job.Traffic = append(job.Traffic, control.Traffic{Workload: t.Workload, Index: index})
	}
	traffic := &job.Traffic[part]
	conn.Local = end.Settings
	traffic.Connections = append(traffic.Connections, conn)
	return endRef{end.Host, part, len(traffic.Connections) - 1}
}

func (l *layout) traffic(e endRef) *control.Traffic { return &l.jobs[e.host].Traffic[e.traffic] }

func (l *layout) connection(e endRef) *control.Connection {
	return &l.traffic(e).Connections[e.connection]
}

// route gives every connection its addresses and its MTU, now that the devices
// are known.
func (l *layout) route(plan *spec.Plan, hosts []lab.Host) error {
	for _, connections := range l.connections {
		for _, f := range connections {
			if err := l.routeConnection(f, hosts); err != nil {
				return fmt.Errorf("traffic %q, %s → %s: %w", l.traffic(f.from).Name, plan.Hosts[f.from.host].Name, plan.Hosts[f.to.host].Name, err)
			}
		}
	}
	return nil
}

// defaultRdAtomic is the automatic max_rd_atomic, where both devices allow it.
const defaultRdAtomic = 16

func (l *layout) routeConnection(f flow, hosts []lab.Host) error {
	from, to := l.connection(f.from), l.connection(f.to)
	fromDevice, toDevice := hosts[f.from.host].Device, hosts[f.to.host].Device
	fromAddress, toAddress, err := verbs.ChooseRoute(fromDevice, toDevice)
	if err != nil {
		return err
	}
	carried := min(fromDevice.MTU, toDevice.MTU)
	mtu := rules.PathMTU(&from.Local.QP, &to.Local.QP)
	if mtu > carried {
		return fmt.Errorf("qp.mtu is %d, but %s has an active MTU of %d and %s of %d", mtu, fromDevice.Name, fromDevice.MTU, toDevice.Name, toDevice.MTU)
	} else if mtu == 0 {
		mtu = carried
	}
	if t := l.traffic(f.from); t.Pattern == task.PatternDatagram && t.Sizes.Largest() > mtu {
		return fmt.Errorf("a datagram of %d bytes is above the path MTU of %d", t.Sizes.Largest(), mtu)
	}
	set := func(c *control.Connection, local, peer verbs.Address) {
		c.MTU, c.RdAtomic = mtu, min(defaultRdAtomic, fromDevice.MaxRdAtomic, toDevice.MaxRdAtomic)
		c.Route = verbs.Route{Local: local, Peer: peer, TrafficClass: uint8(c.Local.QP.TrafficClass), ServiceLevel: uint8(c.Local.QP.ServiceLevel)}
	}
	set(from, fromAddress, toAddress)
	set(to, toAddress, fromAddress)
	return nil
}

// LockedBytes is the memory that a case pins on each of the plan's hosts.
func LockedBytes(plan *spec.Plan, c *spec.Case) []int64 {
	locked := make([]int64, len(plan.Hosts))
	for i, job := range newLayout(plan, c).jobs {
		locked[i] = job.LockedBytes()
	}
	return locked
}
