// Package fault has the disturbances that a host can bring on itself, one file for
// each kind, and the Board that starts and heals them on time.
//
// No other package tests which kind a fault is. It asks for the Traits, or reads
// the Effects. To add a kind, write its file and add it to the list below.
package fault

import (
	"fmt"
	"slices"
)

// all is in the order in which the manual lists them.
var all = []Behaviour{pauseReceiver{}, delayCompletions{}, drop{}, delay{}, linkDown{}, slow{}, pauseStorm{}, qpError{}, killAgent{}, killProgram{}, failCall{}, command{}}

// Behaviour is what one kind of fault is and does.
type Behaviour interface {
	Traits() Traits
	// Unfelt says why nothing on a host would feel the fault, or "" if something would.
	Unfelt(on Host) string
	// Impose adds a fault that is in force to a host's effects.
	Impose(*Fault, *Effects)
}

// Traits are the fixed facts about a kind of fault.
type Traits struct {
	Kind   Kind
	Target Target
	// Needs and Takes name the attributes of a fault block that are only for some
	// kinds: those that this one requires, and those that it allows.
	Needs, Takes []string
	// HealedBy is the attribute, if any, that a fault with a duration needs.
	HealedBy string
	// ForGood says that it neither heals nor recurs.
	ForGood bool
	// Momentary says that it breaks what is there when it fires. It may recur, and has nothing to heal.
	Momentary bool
	// NeedsSwitches says that it acts on the cables of a topology. Pauses says that it is a host's pause frames.
	NeedsSwitches, Pauses bool
	// OnlyPrograms says that traffic never feels it, though its target is one that traffic has.
	OnlyPrograms bool
}

// Target is what a fault acts on. A lab may have no way to reach it.
type Target uint8

// The targets.
const (
	Application Target = iota + 1
	Queues             // those of the host's traffic and of its observed programs
	Completions        // likewise
	Programs
	Link
	Agent
	Anything // a command may act on any host or link
)

// OfOneNIC reports whether each rail has a target of its own, so that the fault can name one.
func (t Traits) OfOneNIC() bool {
	return !t.OnlyPrograms && slices.Contains([]Target{Application, Queues, Completions, Link}, t.Target)
}

// Host is what a case puts on the host of a fault.
type Host struct {
	Name                   string
	HasTraffic, HasProgram bool
	HasObserved            bool // a program with observe = true
	Consumes               bool // its traffic hands messages or replies to its application
}

// Kind is the label of a fault block.
type Kind string

// Kinds lists them.
func Kinds() (names []Kind) {
	for _, b := range all {
		names = append(names, b.Traits().Kind)
	}
	return names
}

// Of finds a kind's behaviour. A kind that is not in the list does nothing.
func Of(kind Kind) Behaviour {
	if at := slices.Index(kinds, kind); at >= 0 {
		return all[at]
	}
	return inert{}
}

// kinds saves a poller the allocations of Traits.
var kinds = Kinds()

// Taking lists the kinds that need or allow an attribute which is only for some.
func Taking(attribute string) []Kind {
	return slices.DeleteFunc(Kinds(), func(kind Kind) bool {
		t := Of(kind).Traits()
		return !slices.Contains(t.Needs, attribute) && !slices.Contains(t.Takes, attribute)
	})
}

// inert can come only from a plan that a Go program has built or changed.
type inert struct{ alwaysFelt }

func (inert) Traits() Traits          { return Traits{} }
func (inert) Impose(*Fault, *Effects) {}

type alwaysFelt struct{}

func (alwaysFelt) Unfelt(Host) string { return "" }

// unfeltByPrograms is Unfelt for a fault whose target is the Queues or the Completions.
func unfeltByPrograms(kind Kind, on Host) string {
	if on.HasProgram && !on.HasObserved && !on.HasTraffic {
		return fmt.Sprintf("A %s fault cannot reach a program's queues unless it has observe = true, and %s has no traffic.", kind, on.Name)
	}
	return ""
}
