package apply

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
)

// room is the memory, in bytes, that runs may take side by side. A run that needs all of it goes alone.
const room = 1 << 30

// roomFor is the part of the room that a run of a case takes.
func roomFor(p *plan.Plan, c *plan.Case, parallel int) int64 {
	if parallel <= 1 || p.Lab.Kind != plan.LabSim || !keepsToItself(c) {
		return room
	}
	return min(max(footprint(p, c), room/int64(parallel)), room)
}

// keepsToItself reports whether a case runs no code of the user's, which may not be safe
// on several threads, and writes no file.
func keepsToItself(c *plan.Case) bool {
	builtIn := func(s *msgr.Settings) bool {
		return slices.Contains([]msgr.PolicyName{"", msgr.PolicyCredit, msgr.PolicyNone, msgr.PolicyEager}, s.FlowControl.Policy) &&
			slices.Contains([]msgr.PollMode{"", msgr.PollBusy, msgr.PollEvent, msgr.PollAdaptive}, s.Polling.Mode)
	}
	for i := range c.Traffic {
		t := &c.Traffic[i]
		if t.PersistPath != "" || slices.ContainsFunc(t.Connections, func(conn plan.Connection) bool { return !builtIn(conn.From.Settings) || !builtIn(conn.To.Settings) }) {
			return false
		}
	}
	return len(c.Programs) == 0
}

// footprint guesses at the memory of a simulated run, and errs on the high side.
func footprint(p *plan.Plan, c *plan.Case) int64 {
	const perConnection, perHistogram, perCable = 128 << 10, 512 << 10, 64 << 10
	bytes := int64(connections(c)) * perConnection
	for i := range c.Traffic {
		t := &c.Traffic[i]
		bytes += int64(min(len(t.Connections), len(p.Hosts)*plan.MaxRails)*2*len(t.Sizes)) * perHistogram
	}
	if g := plan.Topology(p); g != nil {
		bytes += int64(len(g.Cables)) * perCable
	}
	if bytes < room { // or else laying it out is not worth its time
		for _, locked := range layout.LockedBytes(p, c) {
			bytes += locked
		}
	}
	return bytes
}

func connections(c *plan.Case) (n int) {
	for i := range c.Traffic {
		n += len(c.Traffic[i].Connections)
	}
	return n
}

// hasRoomForSnapshots is false for the largest simulations, which never hold all their
// connections and all their reports at once.
func hasRoomForSnapshots(p *plan.Plan, c *plan.Case) bool {
	const mostConnections = 1 << 16
	return p.Lab.Kind != plan.LabSim || connections(c) <= mostConnections
}
