package msgr

import (
	"fmt"
	"math"
	"time"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Wait is what a step waits for before the next one can do anything.
type Wait struct {
	For   Awaited
	Until time.Duration // step again at this time whatever happens, or Never
}

// Awaited is what a step waits for, from the most patient to the least.
type Awaited uint8

// The things to wait for.
const (
	// ForEvent sleeps until an armed CQ raises its event.
	ForEvent Awaited = iota
	// ForCompletion spins. The simulator skips ahead to the next completion.
	ForCompletion
	// ForNothing steps again at once.
	ForNothing
)

// Strategy is a way to collect the completions of one CQ. The rules for a
// Controller hold for it too.
type Strategy interface {
	// Collect is called once in every step, whatever caused the step.
	Collect(q Queue, now time.Duration) Wait
}

// Queue is a completion queue as a Strategy sees it. An error from the device
// fails the case, so no method returns one.
type Queue interface {
	// Batch is the most completions that one Poll takes.
	Batch() int
	// Poll hands up to limit completions to the messenger, and returns how many.
	Poll(limit int) int
	// Arm asks for one event, at the next completion. Those that are already
	// waiting raise none.
	Arm()
	// TakeEvent takes the CQ's event, if it has raised one. Each counts as a wake-up.
	TakeEvent() bool
	// LastActive is when the traffic last posted a send or took a completion, on
	// this CQ or its twin.
	LastActive() time.Duration
}

var strategies = registry[PollMode, func(Polling) Strategy]{kind: "polling mode"}

func init() {
	RegisterStrategy(PollBusy, func(Polling) Strategy { return busy{} })
	RegisterStrategy(PollEvent, func(Polling) Strategy { return &sleeper{} })
	RegisterStrategy(PollAdaptive, func(p Polling) Strategy { return &sleeper{spin: p.Spin} })
}

// RegisterStrategy makes a polling mode available to specs. newStrategy is
// called once for each CQ. The rules are those of RegisterPolicy.
func RegisterStrategy(mode PollMode, newStrategy func(Polling) Strategy) {
	if newStrategy == nil {
		panic(fmt.Sprintf("msgr: polling mode %q has no function", mode))
	}
	strategies.add(mode, newStrategy)
}

// LookupStrategy finds a registered polling mode, as one that builds on it would.
func LookupStrategy(mode PollMode) (newStrategy func(Polling) Strategy, ok bool) {
	return strategies.lookup(mode)
}

// PollModes lists the registered polling modes.
func PollModes() []PollMode { return strategies.names() }

// busy is PollBusy.
type busy struct{}

func (busy) Collect(q Queue, _ time.Duration) Wait {
	if q.Poll(q.Batch()) > 0 {
		return Wait{For: ForNothing, Until: Never}
	}
	return Wait{For: ForCompletion, Until: Never}
}

// sleeper is PollAdaptive, and PollEvent when it does not spin. It sleeps only
// after a poll that follows the arming has come back empty, because a completion
// that lands just before the arming raises no event. Whatever the traffic
// does in the meantime ends the sleep, as it would in a loop that posts and polls.
type sleeper struct {
	spin          time.Duration
	armed, asleep bool
	sleptAfter    time.Duration // the last activity before it fell asleep
}

func (s *sleeper) Collect(q Queue, now time.Duration) Wait {
	if s.asleep {
		if q.TakeEvent() {
			s.armed = false
		} else if q.LastActive() == s.sleptAfter {
			return Wait{For: ForEvent, Until: Never}
		}
		s.asleep = false
	}
	switch spinUntil := q.LastActive() + s.spin; {
	case q.Poll(q.Batch()) > 0:
		return Wait{For: ForNothing, Until: Never}
	case now < spinUntil:
		return Wait{For: ForCompletion, Until: spinUntil}
	case !s.armed:
		q.Arm()
		s.armed = true
		return Wait{For: ForNothing, Until: Never}
	}
	s.asleep, s.sleptAfter = true, q.LastActive()
	return Wait{For: ForEvent, Until: Never}
}
