// Package selftest runs the conformance experiments on each of a lab's devices and on the
// simulator, and keeps where they differ.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/conformance"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/version"
)

// limits bound the time that one device may take.
type limits struct {
	// call is for an agent that hangs in its driver. An experiment bounds its own waits.
	call time.Duration
	// device is for one on which most experiments wait in vain. None starts after it.
	device time.Duration
}

var usualLimits = limits{call: 45 * time.Second, device: 2 * time.Minute}

// ErrSimulated is the error for a lab that has no real device.
var ErrSimulated = errors.New("selftest compares real devices with the simulator, so it needs another lab than sim. Try -lab local, or -lab vm for Soft-RoCE")

// Report is what Run found.
type Report struct {
	Version     string   `json:"version"`
	Lab         string   `json:"lab"`
	Experiments int      `json:"experiments"`
	Groups      []*Group `json:"groups"`
	// Differences has the experiments on which any group differs, in the order that they ran.
	Differences []Difference `json:"differences"`
}

// Group is the devices of one model that gave the same answers.
type Group struct {
	Devices []string `json:"devices"` // as "host: device"
	Model
	LinkLayer string `json:"link_layer"`
	MTU       int    `json:"mtu"`
	// Error says why the last experiments did not run.
	Error string `json:"error,omitempty"`

	seen map[string]string // by experiment
}

// Model says what a device is. A field is empty where the kernel does not tell.
type Model struct {
	Hardware string `json:"hardware"` // its PCI IDs and board
	Driver   string `json:"driver"`
	Firmware string `json:"firmware"`
}

// Difference is an experiment that came out otherwise than on the simulator.
type Difference struct {
	Experiment string `json:"experiment"`
	Simulator  string `json:"simulator"`
	// Groups has what each group gave, or nil where it did not run.
	Groups []*string `json:"groups"`
}

// Complete reports whether every experiment ran on every device.
func (r *Report) Complete() bool {
	return !slices.ContainsFunc(r.Groups, func(g *Group) bool { return g.Error != "" })
}

// Run tests all of a plan's hosts at once, and runs none of its cases. Log gets a line for each slow step.
func Run(ctx context.Context, p *plan.Plan, log io.Writer) (*Report, error) {
	if p.Lab.Kind == plan.LabSim {
		return nil, ErrSimulated
	}
	l, err := lab.Open(ctx, p, lab.Options{Log: log})
	if err != nil {
		return nil, err
	}
	hosts, err := l.Hosts(ctx, 1)
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	fmt.Fprintf(log, "Running %d experiments on each device. That takes about a minute.\n", len(conformance.Experiments()))
	tested := make([][]*Group, len(hosts))
	l.Each(func(i int) error {
		var hung bool
		if tested[i], hung = usualLimits.testHost(ctx, p.Hosts[i].Name, hosts[i]); hung {
			l.Discard(i)
		}
		return nil
	})
	report := compare(slices.Concat(tested...))
	report.Lab = l.Description()
	return report, l.Close()
}

// testHost gives a group for each of a host's devices. It also says whether the agent has stopped answering.
func (l limits) testHost(ctx context.Context, name string, host lab.Host) (groups []*Group, hung bool) {
	var failed error
	for rail, info := range host.Devices {
		g := &Group{Devices: []string{name + ": " + info.Name}, LinkLayer: "Ethernet", MTU: info.MTU, seen: map[string]string{}}
		if info.InfiniBand {
			g.LinkLayer = "InfiniBand"
		}
		if failed == nil {
			failed = l.testDevice(ctx, host, rail, g)
		}
		if failed != nil {
			g.Error = failed.Error()
		}
		groups = append(groups, g)
	}
	return groups, failed != nil
}

// testDevice fills in a group. Its error is that of a call to the agent.
func (l limits) testDevice(ctx context.Context, agent control.Agent, rail int, g *Group) error {
	card, err := within(ctx, l.call, agent.Identify, rail)
	if err != nil {
		return fmt.Errorf("identifying the device: %w", err)
	}
	g.Model = Model{Hardware: card.Model, Driver: card.Driver, Firmware: card.Firmware}
	if card.Software {
		g.Hardware, g.Firmware = "Soft-RoCE", "none"
	}
	start := time.Now()
	for _, e := range conformance.Experiments() {
		if time.Since(start) > l.device {
			g.Error = fmt.Sprintf("the experiments before %q took more than %v", e.Name, l.device)
			return nil
		}
		seen, err := within(ctx, l.call, agent.Experiment, control.Experiment{Rail: rail, Name: e.Name})
		if err != nil {
			return fmt.Errorf("the agent did not finish %q: %w", e.Name, err)
		}
		g.seen[e.Name] = seen
	}
	return nil
}

func within[In, Out any](ctx context.Context, limit time.Duration, call func(context.Context, In) (Out, error), in In) (Out, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took more than %v", limit))
	defer cancel()
	return call(ctx, in)
}

// compare merges the devices that are alike, and holds them against the simulator.
func compare(devices []*Group) *Report {
	experiments := conformance.Experiments()
	r := &Report{Version: version.Module(), Experiments: len(experiments), Differences: []Difference{}}
	for _, d := range devices {
		if at := slices.IndexFunc(r.Groups, d.alike); at >= 0 {
			r.Groups[at].Devices = append(r.Groups[at].Devices, d.Devices...)
		} else {
			r.Groups = append(r.Groups, d)
		}
	}
	for _, e := range experiments {
		d, differs := Difference{Experiment: e.Name, Simulator: e.Run(conformance.Simulated(0)), Groups: make([]*string, len(r.Groups))}, false
		for i, g := range r.Groups {
			if seen, ran := g.seen[e.Name]; ran {
				d.Groups[i], differs = &seen, differs || seen != d.Simulator
			}
		}
		if differs {
			r.Differences = append(r.Differences, d)
		}
	}
	return r
}

func (g *Group) alike(other *Group) bool {
	return g.Model == other.Model && g.LinkLayer == other.LinkLayer && g.MTU == other.MTU && g.Error == other.Error && maps.Equal(g.seen, other.seen)
}
