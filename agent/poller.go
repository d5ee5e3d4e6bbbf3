package agent

import (
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/agent/control"
	"github.com/rdmactl/rdmactl/internal/msgr/endpoint"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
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
		wait = endpoint.Either(wait, t.step(now))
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

// platform is what differs between a real host and a simulated one.
type platform interface {
	open(control.Setup) (verbs.Device, error)
	// keepDraining has drain called often, for as long as the agent lives.
	keepDraining(drain func())
	now() time.Duration
	// manager is the connection manager that stands for the one a spec names.
	manager(msgr.Manager) msgr.Manager
	// drive steps a poller until it is stopped, on the given CPU or on anyCPU.
	drive(p *poller, cpu int) (driver, error)
	impair(impairment) error
	// startCommand also sees that the fault's stop runs if the agent is killed before stopCommand.
	startCommand(*task.Fault) error
	stopCommand(*task.Fault) error
	// describe fills in what a sample says about the process.
	describe(*control.Sample)
	// forgetPauses starts the watch for pauses of the process afresh.
	forgetPauses()
	// die ends the agent without a word. It returns only on the simulator.
	die()
}

const anyCPU = -1

// driver is a poller's thread, or what stands for it in virtual time.
type driver interface {
	// do runs f between two steps, and does not cause one.
	do(f func())
	// wake causes a step. Any goroutine may call it.
	wake()
	// stop returns after the last step. do still works afterwards.
	stop()
}
