package fault

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/timeline"
)

// Fault is a disturbance that a host brings on itself during a case.
type Fault struct {
	Kind Kind
	// Link or Switch, if set, names the cable or the switch that it acts on in place of the host.
	Link, Switch string
	// Rail, if set, is the only one of the host's NICs that it acts on.
	Rail *int
	// It starts At a time after the warm-up or, if AfterMessages is above 0,
	// once that many have been delivered to or from the host.
	At            time.Duration
	AfterMessages int64
	// After names programs. With any, both are counted from when those are ready or have ended.
	After    []string
	Duration time.Duration // 0 if it never heals
	Every    time.Duration // from one start to the next; 0 if it does not recur

	By          time.Duration // for delay and delay_completions
	Ratio       float64       // for drop
	Bandwidth   float64       // for slow, in bits per second
	Start, Stop []string      // for command
	Call        string        // for fail_call: the name of a verb
	Nth         int64         // and which call of it fails, from 1
	Program     string        // for kill_program; empty for all on the host
}

// Effects is what the faults in force ask of a host.
type Effects struct {
	Paused          bool // the application consumes nothing
	Broken          bool // the queue pairs are in the error state
	Breaks          int  // how often they were put there
	Dead            bool // the agent is to die
	CompletionDelay time.Duration
	Link            Impairment

	FailAt                observe.FailAt
	Killed, KilledForGood Names
}

// Observed is the part that the observer carries out, inside a program.
func (e *Effects) Observed() observe.Faults {
	return observe.Faults{Broken: e.Broken, CompletionDelay: e.CompletionDelay, FailAt: e.FailAt}
}

// Impairment is the state of the link or links in one place.
type Impairment struct {
	DropRatio float64
	Delay     time.Duration
	Bandwidth float64 // 0 for the cable's own
	Storm     bool    // the host sends pause frames without end
}

// Place names a cable or a switch. With neither, it is the link of one of the host's own rails.
type Place struct {
	Link, Switch string
	Rail         int
}

// OnFabric reports whether a fault is on a link or a switch, and not on its host.
func OnFabric(f *Fault) bool { return f.Link != "" || f.Switch != "" }

// OnRail reports whether a fault is on a rail of its host, alone or with all the others.
func OnRail(f *Fault, rail int) bool { return !OnFabric(f) && (f.Rail == nil || *f.Rail == rail) }

// ReachesAll reports whether a fault may hold up flows that its host has no part in.
func ReachesAll(f *Fault) bool {
	traits := Of(f.Kind).Traits()
	return traits.Target == Anything || traits.NeedsSwitches || OnFabric(f)
}

// Record is what a fault has done so far.
type Record struct {
	Fired   int
	InForce bool
	Spans   []timeline.Span // from the start: when it was in force, the first few times
	// Followed says that a message was delivered to or from the host after it first fired.
	Followed bool
	// Recovery is the longest time from healing to the next delivery.
	Recovery *time.Duration
	// Packets is how many the link dropped or delayed while the fault was in force.
	// It is nil for a fault that is not on the link, or until it has healed.
	Packets *uint64
	Error   string // why it could not be applied or healed
}
