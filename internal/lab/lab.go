// Package lab gives a plan's hosts their agents, and the runner its clock.
package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/spec"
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

// Host is an agent whose device is open.
type Host struct {
	control.Agent
	Device verbs.Info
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
func Open(ctx context.Context, plan *spec.Plan, o Options) (Lab, error) {
	if o.Log == nil {
		o.Log = io.Discard
	}
	var site site
	var err error
	switch plan.Lab.Kind {
	case spec.LabSim:
		return &simLab{plan: plan, options: o}, nil
	case spec.LabVM:
		site, err = openVM(ctx, plan, o.Log)
	default:
		site, err = openRecorded(ctx, plan, o.Log)
	}
	if err != nil {
		return nil, err
	}
	return newRealLab(plan, o, site), nil
}

// openRecorded opens a site that could outlive this process, and so has a record.
func openRecorded(ctx context.Context, plan *spec.Plan, log io.Writer) (site, error) {
	r, err := beginRun(plan.Lab.Name, log)
	if err != nil {
		return nil, err
	}
	var s site
	switch plan.Lab.Kind {
	case spec.LabLocal:
		s, err = openLocal(ctx, plan, r)
	case spec.LabSSH:
		s, err = openSSH(plan, r)
	case spec.LabContainer:
		s, err = openContainers(ctx, plan, r)
	case spec.LabSlurm:
		s, err = openSlurm(ctx, plan, r, log)
	case spec.LabCommand:
		s, err = openCommand(plan, r)
	default:
		err = fmt.Errorf("there is no lab of kind %q", plan.Lab.Kind)
	}
	if err != nil {
		return nil, errors.Join(err, r.end())
	}
	return s, nil
}

func (o *Options) setup(plan *spec.Plan, host int) control.Setup {
	h := &plan.Hosts[host]
	return control.Setup{Host: h.Name, Placement: h.Placement, Turn: host, Trace: o.Trace, Wrapper: o.Wrapper}
}
