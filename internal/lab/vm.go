package lab

import (
	"context"
	"fmt"
	"io"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/guest"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// vmSite runs the agents in a guest that has one Soft-RoCE device for each.
type vmSite struct {
	guest   *guest.Guest
	options guest.Options
}

func openVM(ctx context.Context, p *plan.Plan, log io.Writer) (site, error) {
	fmt.Fprintf(log, "Booting a guest with %d Soft-RoCE devices.\n", len(p.Hosts))
	options := guest.Options{Devices: len(p.Hosts), Log: log}
	g, err := guest.Boot(ctx, options)
	return &vmSite{g, options}, err
}

func (s *vmSite) reboot(ctx context.Context, why error) error {
	if err := s.guest.Close(); err != nil {
		return err
	}
	fmt.Fprintf(s.options.Log, "An agent did not start within %v, so the guest is booted again%s\n%v\n", startTimeout, s.guest.LastWords(), why)
	g, err := guest.Boot(ctx, s.options)
	if err == nil {
		s.guest = g
	}
	return err
}

func (s *vmSite) description() string {
	how := "emulated"
	if s.guest.Accelerated() {
		how = "KVM"
	}
	return fmt.Sprintf("Soft-RoCE on Linux %s in a QEMU guest, %s", s.guest.Kernel(), how)
}

func (*vmSite) advice() string { return "" }

func (s *vmSite) start(ctx context.Context, host int, setup *control.Setup, stderr io.Writer) (process, error) {
	setup.Placement.Device, setup.BridgePort = guest.DeviceName(host), guest.BridgePort(host)
	p, err := s.guest.Start(ctx, []string{s.guest.Executable(), agentarg.Word}, stderr)
	if err != nil && hung(ctx, err) {
		err = fmt.Errorf("the guest did not start the agent: %w\nThe guest's threads:\n%s", err, indent(askKernel(s.guest.Threads)))
	}
	return p, err
}

func (s *vmSite) close() error { return s.guest.Close() }
