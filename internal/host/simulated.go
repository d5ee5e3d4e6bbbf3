package host

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/simhatch"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// Simulation says how to run an agent in virtual time.
type Simulation struct {
	Fabric  *sim.Fabric
	Devices []*sim.Device // by rail
	// Network, if set, is the one that the fabric is wired to, and Host is the node of the first rail in it.
	Network *network.Network
	Host    int
	// Switchboard is shared by all the hosts. Only traffic that reconnects needs it.
	Switchboard *connect.Switchboard
	// MaxPause, if above 0, has the host now and then lose its processor for up
	// to that long, as Seed decides.
	MaxPause time.Duration
	Seed     uint64
	// AfterStep, if set, is called after each of the host's steps.
	AfterStep func()
}

// Simulated is a control.Host whose pollers are stepped by its fabric's timers.
type Simulated struct {
	host
	platform simPlatform
}

// Simulate makes a simulated agent, which belongs to the fabric's goroutine.
func Simulate(s Simulation) *Simulated {
	a := &Simulated{platform: simPlatform{Simulation: s, pauses: rand.New(rand.NewPCG(s.Seed, 1))}}
	a.host.platform = &a.platform
	return a
}

// Ledger is that of a connection of the current job, between two steps.
func (a *Simulated) Ledger(part, connection int) msgr.Ledger {
	return a.run.traffic[part].Endpoint.Ledger(connection, a.platform.now())
}

// Reconnecting reports whether such a connection is being rebuilt.
func (a *Simulated) Reconnecting(part, connection int) bool {
	return a.run.traffic[part].Endpoint.Reconnections(connection, a.platform.now()).UnderWay
}

// Break moves such a connection's queue pair to the error state.
func (a *Simulated) Break(part, connection int) error {
	defer a.run.wake()
	return a.run.traffic[part].Endpoint.BreakLink(connection)
}

type simPlatform struct {
	Simulation
	pauses  *rand.Rand
	drivers []*simDriver
	// afterCalls move each trace out of its bounded buffer, so that none is lost.
	afterCalls []func()
}

func (p *simPlatform) open(setup control.Setup) (verbs.Device, error) {
	rail, device := setup.Rail, p.Devices[setup.Rail]
	device.Watch(func() { p.notify(rail, msgr.ForCompletion) }, func() { p.notify(rail, msgr.ForEvent) })
	return device, nil
}

func (p *simPlatform) keepDraining(drain func()) { p.afterCalls = append(p.afterCalls, drain) }

// notify wakes those of a rail's pollers that would notice.
func (p *simPlatform) notify(rail int, what msgr.Awaited) {
	for _, d := range p.drivers {
		if d.poller.rail != rail {
			continue
		}
		d.raised = d.raised || what == msgr.ForEvent
		if d.awaits >= what {
			d.wake()
		}
	}
}

func (p *simPlatform) now() time.Duration { return p.Fabric.Now() }

// manager is always the controller. The runner models the others' delay.
func (p *simPlatform) manager(msgr.Manager) msgr.Manager { return msgr.ConnectController }

func (p *simPlatform) courier(_ msgr.Manager, desk *connect.Desk) (connect.Courier, error) {
	return p.Switchboard.Courier(desk), nil
}

func (p *simPlatform) drive(poller *poller) (driver, error) {
	d := &simDriver{platform: p, poller: poller, due: msgr.Never}
	d.timer = p.Fabric.NewTimer(d.step)
	p.drivers = append(p.drivers, d)
	d.wake()
	return d, nil
}

func (p *simPlatform) Impair(place fault.Place, link fault.Impairment) error {
	if p.Network != nil {
		p.Network.Impair(siteOf(place, p.Host+place.Rail), network.Impairment(link))
		return nil
	}
	p.Devices[place.Rail].Impair(sim.Impairment{DropRatio: link.DropRatio, Delay: link.Delay})
	return nil
}

func (p *simPlatform) Impaired(place fault.Place, link fault.Impairment) (packets uint64, _ error) {
	if p.Network != nil {
		return p.Network.Impaired(siteOf(place, p.Host+place.Rail), network.Impairment(link)), nil
	}
	dropped, delayed := simhatch.Open(p.Devices[place.Rail]).Impaired()
	if link.DropRatio > 0 {
		packets += dropped
	}
	if link.Delay > 0 {
		packets += delayed
	}
	return packets, nil
}

// siteOf takes the node of the place's rail.
func siteOf(place fault.Place, node int) topology.Site {
	if place.Link == "" && place.Switch == "" {
		return topology.Site{Host: node}
	}
	return topology.Site{Link: place.Link, Switch: place.Switch}
}

func (p *simPlatform) StartCommand(*fault.Fault) error {
	return errors.New("the simulator runs no commands")
}
func (p *simPlatform) StopCommand(*fault.Fault) error { return nil }
func (p *simPlatform) describe(*control.Sample)       {}
func (p *simPlatform) forgetPauses()                  {}
func (p *simPlatform) die()                           {}

// Steps take no virtual time, so a poller that never waits would stop the clock.
// After this many steps in a row, each costs restlessStep.
const (
	maxFreeSteps = 10000
	restlessStep = time.Microsecond
)

// pauseOdds is the number of steps that one pause comes in, on average.
const pauseOdds = 16

type simDriver struct {
	platform    *simPlatform
	poller      *poller
	timer       *sim.Timer
	due         time.Duration
	pausedUntil time.Duration
	awaits      msgr.Awaited
	raised      bool // an event has come since it last slept
	restless    int
	stopped     bool
}

func (d *simDriver) step() {
	p, now := d.platform, d.platform.now()
	d.due, d.awaits = msgr.Never, msgr.ForNothing
	wait := d.poller.step(now)
	d.awaits = wait.For
	if wait.For == msgr.ForEvent && d.raised {
		wait.Until, d.raised = now, false // as epoll would return at once
	}
	for _, drain := range p.afterCalls {
		drain()
	}
	if p.AfterStep != nil {
		p.AfterStep()
	}

	if wait.For == msgr.ForNothing || wait.Until <= now {
		wait.Until = now
		if d.restless++; d.restless > maxFreeSteps {
			wait.Until += restlessStep
		}
	} else {
		d.restless = 0
	}
	if p.MaxPause > 0 && p.pauses.IntN(pauseOdds) == 0 {
		d.pausedUntil = now + time.Duration(p.pauses.Int64N(int64(p.MaxPause)))
	}
	wait.Until, d.due = min(wait.Until, d.due), msgr.Never
	d.stepAt(wait.Until)
}

func (d *simDriver) stepAt(at time.Duration) {
	if at = max(at, d.pausedUntil); at < d.due && !d.stopped {
		d.due = at
		d.timer.Set(at)
	}
}

func (d *simDriver) do(f func()) { f() }
func (d *simDriver) wake()       { d.stepAt(d.platform.now()) }

// stop has the platform forget the driver, which would keep all its poller's connections in memory.
func (d *simDriver) stop() {
	d.stopped = true
	d.timer.Stop()
	d.platform.drivers = slices.DeleteFunc(d.platform.drivers, func(other *simDriver) bool { return other == d })
}
