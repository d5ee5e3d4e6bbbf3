package layout

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Limits on one case. The simulator holds every host's queues in one process: its
// limits are twice what 512 hosts need, all to all, with queues of 32.
const (
	maxLockedBytes   = 1 << 40 // on one host
	maxSimQueuePairs = 1 << 20
	maxSimQueueSlots = 1 << 26
	maxSimReduced    = 8 << 30 // bytes in the buffers of collectives, which are all touched
)

// CheckLimits refuses a case that is too large to run.
func CheckLimits(p *plan.Plan, c *plan.Case) error {
	if len(c.Traffic) == 0 {
		return nil
	}
	if p.Lab.Kind == plan.LabSim {
		switch pairs, slots := countQueues(c); {
		case pairs > maxSimQueuePairs:
			return fmt.Errorf("it has %d queue pairs, and the simulator takes at most %d. Use fewer hosts or connections", pairs, maxSimQueuePairs)
		case slots > maxSimQueueSlots:
			return fmt.Errorf("its queues have %d slots, and the simulator takes at most %d. Use fewer connections or shallower queues", slots, maxSimQueueSlots)
		case reducedBytes(c) > maxSimReduced:
			return fmt.Errorf("its hosts reduce %s in all, and the simulator takes at most %s. Use a smaller size, or verify = false",
				quantity.FormatBytes(reducedBytes(c)), quantity.FormatBytes(maxSimReduced))
		}
	}
	// If one connection is within the limit, the sum of them all cannot overflow.
	for i := range c.Traffic {
		if locked := LockedByOneConnection(&c.Traffic[i]); locked > maxLockedBytes {
			return tooMuchLocked(fmt.Sprintf("one connection of the traffic %q", c.Traffic[i].Name), locked)
		}
	}
	for host, locked := range LockedBytes(p, c) {
		if locked > maxLockedBytes {
			return tooMuchLocked("the host "+p.Hosts[host].Name, locked)
		}
	}
	return nil
}

func tooMuchLocked(who string, locked int64) error {
	return fmt.Errorf("%s would lock %s, and a host may lock at most %s. Use fewer connections, shallower queues or smaller segments, or a smaller size or depth",
		who, quantity.FormatBytes(locked), quantity.FormatBytes(maxLockedBytes))
}

// LockedByOneConnection is the most that either end of a traffic's first connection would pin alone.
func LockedByOneConnection(t *plan.Traffic) int64 {
	conn := t.Connections[0]
	conn.From, conn.To = plan.End{Host: 0, Settings: conn.From.Settings}, plan.End{Host: 1, Settings: conn.To.Settings}
	alone := &plan.Case{Traffic: []plan.Traffic{{Workload: t.Workload, Connections: []plan.Connection{conn}}}}
	return slices.Max(LockedBytes(&plan.Plan{Hosts: make([]plan.Host, 2)}, alone))
}

// countQueues counts a case's queue pairs, and the slots of the queues that it sizes.
func countQueues(c *plan.Case) (pairs, slots int64) {
	for i := range c.Traffic {
		t, counted := &c.Traffic[i], map[plan.NIC]bool{}
		unconnected := pattern.Unconnected(t.Pattern)
		for _, conn := range t.Connections {
			for _, end := range [...]plan.End{conn.From, conn.To} {
				qp := &end.Settings.QP
				if !counted[plan.NICOf(end)] {
					counted[plan.NICOf(end)] = true
					slots += int64(qp.SRQDepth + end.Settings.Polling.CQDepth)
				} else if unconnected {
					continue // one queue pair serves all of a NIC's peers
				}
				pairs++
				slots += int64(qp.SendDepth)
				if qp.SRQDepth == 0 {
					slots += int64(qp.RecvDepth)
				}
			}
		}
	}
	return pairs, slots
}
