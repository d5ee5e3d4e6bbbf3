package fault

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/timeline"
)

// Fault is a disturbance that a host brings on itself during a case.
type Fault struct {
	Kind Kind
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
	Start, Stop []string      // for command
	Call        string        // for fail_call: the name of a verb
	Nth         int64         // and which call of it fails, from 1
	Program     string        // for kill_program; empty for all on the host
}

// Effects is what the faults in force ask of a host.
type Effects struct {
	Paused          bool // the application consumes nothing
	Broken          bool // the queue pairs are in the error state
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

// Impairment is the state of a host's link.
type Impairment struct {
	DropRatio float64
	Delay     time.Duration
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
