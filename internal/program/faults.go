package program

import (
	"sync"
	"syscall"

	"github.com/rdmactl/rdmactl/internal/fault"
)

// Impose puts the faults that are in force on every program, and on those yet to be launched.
func (s *Set) Impose(effects *fault.Effects) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.effects
	s.effects = *effects
	for _, p := range s.launched {
		p.impose(&before, effects)
	}
}

func (p *running) impose(before, after *fault.Effects) {
	if before.Paused != after.Paused {
		p.pause(after.Paused)
	}
	if p.ledger != nil {
		p.ledger.Impose(after.Observed())
	}
	if after.KilledForGood.Has(p.Name) {
		p.outage.endForGood()
	}
	switch was, is := before.Killed.Has(p.Name), after.Killed.Has(p.Name); {
	case is && !was:
		p.outage.begin()
		p.keeper().Signal(syscall.SIGKILL)
	case was && !is:
		p.outage.heal()
	}
}

// outage is the time from a fault's killing a program until it may start again.
type outage struct {
	mu       sync.Mutex
	over     chan struct{} // nil unless the program's present life was killed
	healed   bool
	forGood  bool
	restarts int
}

func (o *outage) begin() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.over == nil || o.healed {
		o.over, o.healed = make(chan struct{}), false
	}
}

func (o *outage) heal() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.over != nil && !o.healed {
		o.healed = true
		close(o.over)
	}
}

func (o *outage) endForGood() {
	o.mu.Lock()
	o.forGood = true
	o.mu.Unlock()
	o.heal()
}

// await is called when a life has ended. If a fault ended it, it waits for that to heal.
func (o *outage) await() (killed, again bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.over == nil {
		return false, false
	}
	for !o.healed && !o.forGood {
		over := o.over
		o.mu.Unlock()
		<-over
		o.mu.Lock()
	}
	if o.over = nil; !o.forGood {
		o.restarts++
	}
	return true, !o.forGood
}

func (o *outage) count() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.restarts
}

func (o *outage) hasBegun() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.over != nil
}
