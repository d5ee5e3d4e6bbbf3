package control

import (
	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// The controller plans with the sizes in this file, and the agent allocates by them.

// LockedBytes is the memory that the job pins, with an estimate for the queues.
func (j *Job) LockedBytes() int64 {
	var total int64
	for i := range j.Traffic {
		t := &j.Traffic[i]
		config := t.EndpointConfig()
		total += config.LockedBytes() + int64(t.PatternSize(&config)+t.LandingsSize())
	}
	return total
}

// EndpointConfig describes the endpoint that carries the traffic.
func (t *Traffic) EndpointConfig() messenger.Config {
	config := messenger.Config{
		Depth: t.Depth, LargestMessage: t.Sizes.Largest(), Access: verbs.RemoteWrite, Links: make([]messenger.LinkConfig, len(t.Connections)),
	}
	targetSize := 0
	switch {
	case t.Pattern == task.PatternDatagram:
		config.Carrier = messenger.Datagrams
	case t.Pattern == task.PatternWriteFlush:
		targetSize = t.TargetSize()
	case t.Pattern.Raw():
		config.Carrier, config.Bursts = messenger.BareVerbs, t.uniform()
		targetSize, config.Access = t.rawTarget()
	}
	for i := range t.Connections {
		c := &t.Connections[i]
		config.Links[i] = messenger.LinkConfig{
			ID: c.ID, Local: c.Local, Peer: c.Peer,
			Sends:    t.Originates(c) || t.Replies(),
			Receives: t.Terminates(c) || t.Replies(),
		}
		if t.Terminates(c) {
			config.Links[i].TargetSize = targetSize
		}
	}
	return config
}

// TargetSize is the area that one write_flush flow writes to: a slot for each
// outstanding request.
func (t *Traffic) TargetSize() int { return t.Depth * t.Sizes.Largest() }

// PatternSize is the region that payloads are sent from, and checked against.
func (t *Traffic) PatternSize(config *messenger.Config) int {
	return PatternPeriod + min(config.LargestPiece(), max(t.Sizes.Largest(), t.ReplySizes.Largest()))
}

// PatternPeriod is prime, so that no power-of-two slip lands on the same bytes.
const PatternPeriod = 65521

// uniform reports whether all of a flow's requests can be the same request, so
// that bare verbs can go in bursts.
func (t *Traffic) uniform() bool { return !t.Verify && t.Rate == 0 && len(t.Sizes) == 1 }

// slots is how many messages need a place of their own: unchecked ones share.
func (t *Traffic) slots() int {
	if t.Verify {
		return t.Depth
	}
	return 1
}

// rawTarget is the area that a one-sided flow reaches at its far end.
func (t *Traffic) rawTarget() (size int, access verbs.Access) {
	switch t.Pattern {
	case task.PatternRawWrite:
		return t.slots() * t.Sizes.Largest(), verbs.RemoteWrite | verbs.RemoteRead
	case task.PatternRawRead:
		return PatternPeriod + t.Sizes.Largest(), verbs.RemoteRead
	case task.PatternRawAtomic:
		return task.AtomicSize, verbs.RemoteAtomic
	}
	return 0, verbs.LocalOnly
}

// LandingSize is the area that what one flow fetches lands in. A checked write
// is read back, since nobody at the far end knows that it has come.
func (t *Traffic) LandingSize() int {
	if !t.Pattern.OneSided() || t.Pattern == task.PatternRawWrite && !t.Verify {
		return 0
	}
	return t.slots() * t.Sizes.Largest()
}

// LandingsSize is the LandingSize of all the flows that start here.
func (t *Traffic) LandingsSize() (size int) {
	for i := range t.Connections {
		if t.Originates(&t.Connections[i]) {
			size += t.LandingSize()
		}
	}
	return size
}

// TargetOffset is the slot of the target area that a request writes to.
func (t *Traffic) TargetOffset(seq uint64) int { return int(seq%uint64(t.Depth)) * t.Sizes.Largest() }
