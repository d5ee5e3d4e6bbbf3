package runner

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/spec"
)

// Limits on one case. The simulator holds every host's queues in one process: its
// limits are twice what 128 hosts need, all to all, with the default queues.
const (
	maxLockedBytes   = 1 << 40 // on one host
	maxSimQueuePairs = 1 << 16
	maxSimQueueSlots = 1 << 24
)

func checkLimits(plan *spec.Plan, c *spec.Case) error {
	if len(c.Traffic) == 0 {
		return nil
	}
	if plan.Lab.Kind == spec.LabSim {
		switch pairs, slots := countQueues(c); {
		case pairs > maxSimQueuePairs:
			return fmt.Errorf("it has %d queue pairs, and the simulator takes at most %d. Use fewer hosts or connections", pairs, maxSimQueuePairs)
		case slots > maxSimQueueSlots:
			return fmt.Errorf("its queues have %d slots, and the simulator takes at most %d. Use fewer connections or shallower queues", slots, maxSimQueueSlots)
		}
	}
	// If one connection is within the limit, the sum of them all cannot overflow.
	for i := range c.Traffic {
		if locked := lockedByOneConnection(&c.Traffic[i]); locked > maxLockedBytes {
			return tooMuchLocked(fmt.Sprintf("one connection of the traffic %q", c.Traffic[i].Name), locked)
		}
	}
	for host, locked := range LockedBytes(plan, c) {
		if locked > maxLockedBytes {
			return tooMuchLocked("the host "+plan.Hosts[host].Name, locked)
		}
	}
	return nil
}

func tooMuchLocked(who string, locked int64) error {
	return fmt.Errorf("%s would lock %s, and a host may lock at most %s. Use fewer connections, shallower queues or smaller segments",
		who, quantity.FormatBytes(locked), quantity.FormatBytes(maxLockedBytes))
}

func lockedByOneConnection(t *spec.Traffic) int64 {
	conn := t.Connections[0]
	conn.From.Host, conn.To.Host = 0, 1
	alone := &spec.Case{Traffic: []spec.Traffic{{Workload: t.Workload, Connections: []spec.Connection{conn}}}}
	return slices.Max(LockedBytes(&spec.Plan{Hosts: make([]spec.Host, 2)}, alone))
}

// countQueues counts a case's queue pairs, and the slots of the queues that it sizes.
func countQueues(c *spec.Case) (pairs, slots int64) {
	for i := range c.Traffic {
		t, counted := &c.Traffic[i], map[int]bool{}
		for _, conn := range t.Connections {
			for _, end := range [...]spec.End{conn.From, conn.To} {
				qp := &end.Settings.QP
				if !counted[end.Host] {
					counted[end.Host] = true
					slots += int64(qp.SRQDepth + end.Settings.Polling.CQDepth)
				} else if t.Pattern == task.PatternDatagram {
					continue // one queue pair serves all of a host's peers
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

// Load is spec.Load, with the names in assertions checked against the result's,
// and each case against the limits on memory.
func Load(o spec.Options) (*spec.Plan, error) {
	o.Figures = exampleFigures()
	plan, err := spec.Load(o)
	if err != nil {
		return nil, err
	}
	for i := range plan.Cases {
		if err := checkLimits(plan, &plan.Cases[i]); err != nil {
			return nil, fmt.Errorf("the case %s is too large: %w", plan.Cases[i].Name, err)
		}
	}
	return plan, nil
}
