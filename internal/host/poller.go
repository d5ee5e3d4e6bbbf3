package host

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
)

// poller is the traffic that one thread drives. It is all on one rail.
type poller struct {
	traffic []*traffic.Run
	parts   []int // where each traffic is in the job
	rail    int
	cpu     int   // or anyCPU
	near    []int // the CPUs that it keeps to if it is not pinned; none for any
	faults  *fault.Board
	// applied is compared by identity, so that a pause that began and ended
	// between two steps still wakes the links that it held up.
	applied *fault.Effects
	breaks  int // that it has carried out
}

// step does what can be done now, and says what it waits for.
func (p *poller) step(now time.Duration) msgr.Wait {
	wait := msgr.Wait{For: msgr.ForEvent, Until: msgr.Never}
	if p.faults != nil {
		wait.Until = p.faults.Tick(now)
		if p.apply(p.faults.EffectsOn(p.rail)); p.applied.Dead {
			return msgr.Wait{For: msgr.ForEvent, Until: msgr.Never}
		}
	}
	for _, t := range p.traffic {
		wait = messenger.Either(wait, t.Step(now))
	}
	return wait
}

func (p *poller) apply(effects *fault.Effects) {
	if effects == p.applied {
		return
	}
	for _, t := range p.traffic {
		t.Endpoint.DelayCompletions(effects.CompletionDelay)
		if effects.Breaks > p.breaks {
			if err := t.Endpoint.Break(); err != nil {
				p.faults.BreakFailed(err)
			}
		}
		t.Endpoint.Wake()
	}
	p.applied, p.breaks = effects, effects.Breaks
}
