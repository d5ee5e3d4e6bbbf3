package agent

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
)

// poller is the traffic that one thread drives.
type poller struct {
	traffic []*trafficRun
	faults  *faultBoard
	// applied is compared by identity, so that a pause that began and ended
	// between two steps still wakes the links that it held up.
	applied *faultEffects
	broken  bool
}

// step does what can be done now, and says what it waits for.
func (p *poller) step(now time.Duration) msgr.Wait {
	wait := msgr.Wait{For: msgr.ForEvent, Until: msgr.Never}
	if p.faults != nil {
		wait.Until = p.faults.tick(now)
		if p.apply(p.faults.effects.Load()); p.applied.dead {
			return msgr.Wait{For: msgr.ForEvent, Until: msgr.Never}
		}
	}
	for _, t := range p.traffic {
		wait = messenger.Either(wait, t.step(now))
	}
	return wait
}

func (p *poller) apply(effects *faultEffects) {
	if effects == p.applied {
		return
	}
	for _, t := range p.traffic {
		t.endpoint.DelayCompletions(effects.completionDelay)
		if effects.broken && !p.broken {
			if err := t.endpoint.Break(); err != nil {
				p.faults.breakFailed(err)
			}
		}
	}
	p.applied, p.broken = effects, effects.broken
	p.wakeLinks()
}

func (p *poller) wakeLinks() {
	for _, t := range p.traffic {
		t.endpoint.Wake()
	}
}
