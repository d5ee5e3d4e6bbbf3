package lab

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/guest"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// vmSite runs the agents in a guest that has one Soft-RoCE device for each NIC.
type vmSite struct {
	guest   *guest.Guest
	options guest.Options
	graph   *topology.Graph // nil without switches
	sent    []int64         // by port, before the current run
}

func openVM(ctx context.Context, p *plan.Plan, log io.Writer) (site, error) {
	devices := len(plan.NICs(p))
	fmt.Fprintf(log, "Booting a guest with %d Soft-RoCE devices.\n", devices)
	s := &vmSite{options: guest.Options{Devices: devices, Log: log}, graph: plan.Topology(p)}
	if s.graph != nil {
		fmt.Fprintln(log, plan.GuestFabricNote)
	}
	return s, s.boot(ctx)
}

func (s *vmSite) boot(ctx context.Context) error {
	g, err := guest.Boot(ctx, s.options)
	if err != nil {
		return err
	}
	if s.graph != nil {
		if err := g.BuildRouters(ctx, s.graph); err != nil {
			return errors.Join(fmt.Errorf("building the topology in the guest: %w", err), g.Close())
		}
	}
	s.guest = g
	return nil
}

func (s *vmSite) ResetFabric(ctx context.Context, _ *plan.Case) (err error) {
	if s.graph != nil {
		s.sent, err = s.guest.SentBytes(ctx, s.graph)
	}
	return err
}

func (s *vmSite) ReadFabric(ctx context.Context) (*network.Report, error) {
	if s.graph == nil {
		return nil, nil
	}
	sent, err := s.guest.SentBytes(ctx, s.graph)
	if err != nil {
		return nil, err
	}
	report := &network.Report{Ports: make([]network.PortReport, len(sent))}
	for port, bytes := range sent {
		report.Ports[port].Bytes = bytes - s.sent[port]
	}
	return report, nil
}

func (s *vmSite) reboot(ctx context.Context, why error) error {
	if err := s.guest.Close(); err != nil {
		return err
	}
	fmt.Fprintf(s.options.Log, "An agent did not start within %v, so the guest is booted again%s\n%v\n", startTimeout, s.guest.LastWords(), why)
	return s.boot(ctx)
}

func (s *vmSite) description() string {
	how := "emulated"
	if s.guest.Accelerated() {
		how = "KVM"
	}
	if s.graph != nil {
		how += ", with Linux routers for switches: no PFC or ECN, and not a fast link's rate"
	}
	return fmt.Sprintf("Soft-RoCE on Linux %s in a QEMU guest, %s", s.guest.Kernel(), how)
}

func (*vmSite) advice() string { return "" }

func (s *vmSite) start(ctx context.Context, _ int, setups []control.Setup, stderr io.Writer) (process, error) {
	for rail := range setups {
		setup := &setups[rail]
		setup.Placement.Device, setup.BridgePort, setup.Topology = guest.DeviceName(setup.Node), guest.BridgePort(setup.Node), s.graph
	}
	p, err := s.guest.Start(ctx, []string{s.guest.Executable(), agentarg.Word}, stderr)
	if err != nil && hung(ctx, err) {
		err = fmt.Errorf("the guest did not start the agent: %w\nThe guest's threads:\n%s", err, indent(askKernel(s.guest.Threads)))
	}
	return p, err
}

func (s *vmSite) close() error { return s.guest.Close() }
