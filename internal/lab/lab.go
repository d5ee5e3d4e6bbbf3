// Package lab gives a plan's hosts their agents, and the runner its clock.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Lab is what a plan's hosts run on.
type Lab interface {
	// Description says what the figures come from.
	Description() string
	// Hosts gives an open agent for each host, for one run of a case. Agents
	// that an earlier run lost are replaced.
	Hosts(ctx context.Context, seed uint64) ([]Host, error)
	// Each calls f for every host, at once where they are separate processes,
	// and returns the errors by host.
	Each(f func(host int) error) []error
	// Discard gives up on a host's agent. It returns the agent's last words, if any.
	Discard(host int) string

	Now() time.Duration
	Sleep(ctx context.Context, d time.Duration) error
	Pace() Pace
	// ModelledSetup is the time that a connection manager would take, on a lab
	// that does not run it.
	ModelledSetup(msgr.Manager) (d time.Duration, modelled bool)

	// Close ends every agent, and whatever they ran in.
	Close() error
}

// Host is an agent whose devices are open.
type Host struct {
	control.Agent
	Device  verbs.Info   // of the first rail
	Devices []verbs.Info // by rail
}

// Pace is the time scale on which a lab is watched.
type Pace struct {
	FirstSample time.Duration // the shortest time between samples
	Settle      time.Duration // for the last completions and updates to land
}

// Options are the parts of a run that a lab has to know.
type Options struct {
	Log      io.Writer // for slow steps, such as booting
	Trace    bool
	Wrapper  string
	Schedule Schedule // only on the simulator
}

// Open starts the plan's lab.
func Open(ctx context.Context, p *plan.Plan, o Options) (Lab, error) {
	if o.Log == nil {
		o.Log = io.Discard
	}
	var site site
	var err error
	switch p.Lab.Kind {
	case plan.LabSim:
		return &simLab{plan: p, options: o}, nil
	case plan.LabVM:
		site, err = openVM(ctx, p, o.Log)
	default:
		site, err = openRecorded(ctx, p, o.Log)
	}
	if err != nil {
		return nil, err
	}
	return newRealLab(p, o, site), nil
}

// openRecorded opens a site that could outlive this process, and so has a record.
func openRecorded(ctx context.Context, p *plan.Plan, log io.Writer) (site, error) {
	r, err := beginRun(p.Lab.Name, log)
	if err != nil {
		return nil, err
	}
	var s site
	switch p.Lab.Kind {
	case plan.LabLocal:
		s, err = openLocal(ctx, p, r)
	case plan.LabSSH:
		s, err = openSSH(p, r)
	case plan.LabContainer:
		s, err = openContainers(ctx, p, r)
	case plan.LabSlurm:
		s, err = openSlurm(ctx, p, r, log)
	case plan.LabCommand:
		s, err = openCommand(p, r)
	default:
		err = fmt.Errorf("there is no lab of kind %q", p.Lab.Kind)
	}
	if err != nil {
		return nil, errors.Join(err, r.end())
	}
	return s, nil
}

// setups has one for each of the plan's NICs, by host and then by rail.
func (o *Options) setups(p *plan.Plan) [][]control.Setup {
	setups := make([][]control.Setup, len(p.Hosts))
	for node, nic := range plan.NICs(p) {
		h := &p.Hosts[nic.Host]
		rail := plan.Rail(h, nic.Rail)
		setups[nic.Host] = append(setups[nic.Host], control.Setup{
			Host: h.Name, NIC: rail.Name, Rail: nic.Rail, Rails: plan.RailCount(h), Node: node,
			Placement: rail.Placement, CPUsDealt: plan.CPUsDealt(rail), Trace: o.Trace, Wrapper: o.Wrapper,
		})
	}
	return setups
}

// openDevices has an agent open each of its rails.
func openDevices(ctx context.Context, agent control.Agent, setups []control.Setup) (Host, error) {
	h := Host{Agent: agent}
	var reserved []string
	for i := range setups {
		if device := setups[i].Placement.Device; device != "" {
			reserved = append(reserved, device)
		}
	}
	for i := range setups {
		setups[i].Reserved = reserved
		info, err := agent.Open(ctx, setups[i])
		if err != nil && len(setups) > 1 {
			err = fmt.Errorf("rail %d: %w", i, err)
		}
		if err != nil {
			return Host{}, err
		}
		h.Devices = append(h.Devices, info)
	}
	h.Device = h.Devices[0]
	return h, nil
}
