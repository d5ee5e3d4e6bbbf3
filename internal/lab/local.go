package lab

import (
	"context"
	"io"
	"os"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/vmhost"
)

// localSite runs the agents on this machine.
type localSite struct {
	plan       *plan.Plan
	run        *run
	executable string
	devices    softDevices
}

func openLocal(ctx context.Context, p *plan.Plan, r *run) (_ site, err error) {
	s := &localSite{plan: p, run: r}
	if s.executable, err = os.Executable(); err != nil {
		return nil, err
	}
	if err := r.note(func(r *record) { r.Shells = []shell{localShell} }); err != nil {
		return nil, err
	}
	s.devices, err = provideRXE(ctx, p, r)
	return s, err
}

func (*localSite) description() string { return "this machine's RDMA devices" }

func (*localSite) advice() string {
	return vmhost.Advice("With no RDMA device here, -lab vm runs the spec on Soft-RoCE in a QEMU guest.")
}

func (s *localSite) start(_ context.Context, host int, setups []control.Setup, stderr io.Writer) (process, error) {
	launch := &s.plan.Hosts[host].Launch
	s.devices.assign(&s.plan.Hosts[host], setups)
	cmd := command(s.executable, agentarg.Word)
	cmd.Env = append(os.Environ(), s.run.environment(launch)...)
	c, err := startChild(cmd, stderr)
	return localAgent{c}, err
}

func (s *localSite) close() error { return s.run.end() }
