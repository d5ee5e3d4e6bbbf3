// Package pattern has the shapes that a flow's exchange can take, one file each:
// rpc.go is the rpc pattern. A file holds all that is particular to its pattern:
// its traits, its checks, the memory that it needs, and how it posts and takes a message.
//
// No other package tests which pattern it has. It asks for the Traits, or calls
// the Exchange. To add a pattern, write its file and add it to the list below.
//
// Pacing, depth and timing are the same for every pattern, and are in package traffic.
package pattern

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// all is in the order in which the manual lists them.
var all = []Pattern{
	stream{}, pingPong{}, rpc{}, writeFlush{}, datagram{},
	rawWrite{}, rawRead{}, rawSend{}, rawAtomic{}, rawCompareSwap{}, rawWriteLat{}, rawReadLat{}, rawSendLat{},
	allReduce{}, allToAll{},
}

// Pattern is one shape of exchange.
type Pattern interface {
	Traits() Traits
	// Check finds what the pattern cannot run, when a spec is loaded.
	Check(*Workload, Wiring) []Problem
	// Memory is what each flow needs. The controller plans by it, and the agent allocates by it.
	Memory(*Workload) Memory
	// Open starts the pattern on one side of a connection.
	Open(*Side) (Exchange, error)
}

// Traits are the fixed facts about a pattern.
type Traits struct {
	Name    Name
	Carrier messenger.Carrier
	// Proof decides which end's counts and clocks give a flow's figures.
	Proof Proof
	// FetchesOnly says that its requests carry no payload.
	FetchesOnly bool
	// Watches says that each end learns of a message by spinning on its memory, and posts no receives.
	Watches bool
	// HalfTrip says that a message's latency is half the time until its reply.
	HalfTrip bool

	// Takes names the attributes of a traffic block that are only for some patterns.
	Takes []string
	// Size and Depth, if above 0, replace the usual defaults.
	Size, Depth int
	// Inline is the largest message that goes inline by default, and Busy has polling be busy by default.
	Inline int
	Busy   bool
}

// Proof is what shows that a message was delivered.
type Proof uint8

// The kinds of proof.
const (
	Replied   Proof = iota // the receiver answers it, and the sender counts it
	Consumed               // the receiver takes it, and counts it
	Completed              // its work request completes, and the far end's application sees nothing
)

// Wiring is what a traffic's connections will be.
type Wiring struct {
	Pairs       int // of hosts
	Connections int // for each pair
	Chunks      int // that a collective would cut its buffer into
	MTU         int // 0 if the devices will decide
}

// Problem is something that a pattern refuses.
type Problem struct {
	Attribute       string // empty for the traffic block as a whole
	Summary, Detail string
}

func invalid(attribute, format string, args ...any) Problem {
	return Problem{attribute, "Invalid " + attribute, fmt.Sprintf(format, args...)}
}

// Memory is what one flow needs beyond the messenger's own buffers.
type Memory struct {
	Target  int          // the area at the far end that the flow reaches
	Access  verbs.Access // that peers have to it, and to the messenger's rings
	Landing int          // the area at the near end that fetched data lands in
}

// Name selects a pattern, as a spec spells it.
type Name string

// Names lists the patterns.
func Names() (names []Name) {
	for _, p := range all {
		names = append(names, p.Traits().Name)
	}
	return names
}

// Of finds a pattern. For a name that has none, it gives one that refuses to open.
func Of(name Name) Pattern {
	for _, p := range all {
		if p.Traits().Name == name {
			return p
		}
	}
	return unknown{}
}

// unknown can come only from a plan that a Go program has built or changed.
type unknown struct{ framed }

func (unknown) Traits() Traits { return Traits{} }

func (unknown) Open(s *Side) (Exchange, error) {
	return nil, fmt.Errorf("there is no pattern %q", s.Pattern)
}

// Raw reports whether the pattern is bare verbs, with no messenger.
func (n Name) Raw() bool { return Of(n).Traits().Carrier == messenger.BareVerbs }

// OneSided reports whether the far end's application sees nothing of the pattern.
func (n Name) OneSided() bool { return Of(n).Traits().Proof == Completed }

// Answered reports whether the sender learns that each message was delivered. It
// then counts the deliveries, and otherwise the receiver does.
func (n Name) Answered() bool { return Of(n).Traits().Proof != Consumed }

// Unconnected reports whether all of a host's peers share one queue pair, which
// no manager connects and which carries one packet for each message.
func Unconnected(n Name) bool { return Of(n).Traits().Carrier == messenger.Datagrams }
