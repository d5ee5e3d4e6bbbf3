package lab

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/host"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/simhatch"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// Schedule disturbs the simulator's timing. The zero value leaves it exact.
type Schedule struct {
	Jitter   time.Duration
	MaxPause time.Duration
	// AfterStep, if set, is called after each step of any host.
	AfterStep func(host int)
	// LosesNote, if set, is asked about each note of a reconnection.
	LosesNote func() bool
}

// simLab runs every host in this goroutine. Each run gets a new fabric, so that
// a case replays the same whatever ran before it.
type simLab struct {
	plan    *plan.Plan
	options Options
	fabric  *sim.Fabric
	network *network.Network // nil without switches
	agents  []*host.Simulated
}

func (l *simLab) Description() string { return "the simulator: a model, not a measurement" }

func (l *simLab) Hosts(ctx context.Context, seed uint64) ([]Host, error) {
	if err := l.Close(); err != nil {
		return nil, err
	}
	schedule := l.options.Schedule
	l.fabric = sim.New(sim.Config{Seed: seed, Latency: l.plan.Lab.Latency, Jitter: schedule.Jitter})
	if g := plan.Topology(l.plan); g != nil {
		l.network = network.New(g, network.Config{PFC: true}, seed) // until a case brings its own settings
		l.network.Carry(l.fabric)
	}
	hosts, switchboard := make([]Host, len(l.plan.Hosts)), l.newSwitchboard(seed)
	for i, setups := range l.options.setups(l.plan) {
		simulation := host.Simulation{Fabric: l.fabric, Network: l.network, Host: setups[0].Node, MaxPause: schedule.MaxPause, Seed: seed<<16 + uint64(i)}
		simulation.Switchboard = switchboard
		for _, rail := range plan.Rails(&l.plan.Hosts[i]) {
			device := l.fabric.AddDevice(rail.Bandwidth)
			if err := simhatch.Open(device).Imitate(rail.Model); err != nil {
				return nil, err
			}
			simulation.Devices = append(simulation.Devices, device)
		}
		if schedule.AfterStep != nil {
			simulation.AfterStep = func() { schedule.AfterStep(i) }
		}
		a := host.Simulate(simulation)
		l.agents = append(l.agents, a)
		opened, err := openDevices(ctx, a, setups)
		if err != nil {
			return nil, err
		}
		hosts[i] = opened
	}
	return hosts, nil
}

// newSwitchboard carries each note in the lab's latency, outside the fabric and its faults.
func (l *simLab) newSwitchboard(seed uint64) *connect.Switchboard {
	schedule, fabric, random := l.options.Schedule, l.fabric, rand.New(rand.NewPCG(seed, 2))
	return &connect.Switchboard{Carry: func(deliver func()) {
		if schedule.LosesNote == nil || !schedule.LosesNote() {
			fabric.NewTimer(deliver).Set(fabric.Now() + l.plan.Lab.Latency + time.Duration(random.Int64N(int64(schedule.Jitter)+1)))
		}
	}}
}

func (l *simLab) Each(f func(host int) error) []error {
	errs := make([]error, len(l.agents))
	for i := range errs {
		errs[i] = f(i)
	}
	return errs
}

func (l *simLab) Discard(int) string { return "" }

func (l *simLab) Now() time.Duration { return l.fabric.Now() }

func (l *simLab) Sleep(ctx context.Context, d time.Duration) error {
	const eventsPerCheck = 1024
	until := l.fabric.Now() + d
	for events := 1; l.fabric.Step(until); events++ {
		if events%eventsPerCheck == 0 && ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

func (l *simLab) Pace() Pace {
	schedule := l.options.Schedule
	hop := l.plan.Lab.Latency + schedule.Jitter + schedule.MaxPause
	return Pace{FirstSample: 10 * time.Microsecond, Settle: 100*time.Microsecond + 8*hop}
}

// ModelledSetup counts the one-way trips of each protocol, and nothing else.
func (l *simLab) ModelledSetup(manager msgr.Manager) (time.Duration, bool) {
	trips := 0
	switch manager {
	case msgr.ConnectTCP:
		trips = 5 // SYN, SYN-ACK, a greeting each way, and the word that it is ready
	case msgr.ConnectRDMACM:
		trips = 5 // address resolution there and back, then request, reply and ready
	}
	return time.Duration(trips) * l.plan.Lab.Latency, true
}

func (l *simLab) Close() error {
	var errs []error
	for _, a := range l.agents {
		errs = append(errs, a.Close())
	}
	l.agents = nil
	return errors.Join(errs...)
}
