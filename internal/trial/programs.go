package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
)

// programs is the crew, as it handles the case's programs.
type programs struct{ *crew }

// bind settles the commands, now that the devices are known.
func (ps programs) bind() error {
	if len(ps.run.Case.Programs) == 0 {
		return nil
	}
	endpoints := map[string]plan.Endpoint{}
	for _, nic := range plan.NICs(ps.run.Plan) {
		host, e := ps.run.Name(nic.Host), ps.endpoint(nic)
		if endpoints[plan.RailName(host, nic.Rail)] = e; nic.Rail == 0 {
			endpoints[host] = e
		}
	}
	for i := range ps.run.Case.Programs {
		p := &ps.run.Case.Programs[i]
		bound, err := p.Bind(endpoints)
		if err != nil {
			return fmt.Errorf("program %q: %w", p.Name, err)
		}
		ps.run.Programs = append(ps.run.Programs, evidence.Program{Program: p, Bound: bound})
	}
	return nil
}

func (ps programs) endpoint(nic plan.NIC) plan.Endpoint {
	device, address := &ps.run.Devices[nic.Host][nic.Rail], ps.run.ProgramAddress(nic)
	e := plan.Endpoint{Device: device.Name, Port: device.Port, GIDIndex: address.GIDIndex, PKeyIndex: address.PKeyIndex}
	if address.IP.IsValid() {
		e.Address = address.IP.Addr().String()
	}
	return e
}

// launch starts those whose turn has come.
func (ps programs) launch(ctx context.Context, s evidence.Samples, disturbance observe.Disturbance) error {
	holdsUp := func(i int) bool {
		first := s.Program(&ps.run.Programs[i])
		return !first.Ready && first.Exit == nil
	}
	var due []*evidence.Program
	for i := range ps.run.Programs {
		if p := &ps.run.Programs[i]; !p.Launched && !slices.ContainsFunc(p.After, holdsUp) {
			p.Launched, due = true, append(due, p)
		}
	}
	if len(due) == 0 {
		return nil
	}
	return ps.each(ctx, starting, func(ctx context.Context, host int) error {
		for _, p := range due {
			if p.Host != host {
				continue
			}
			if err := ps.hosts[host].Launch(ctx, program.Launch{Program: p.Bound, Disturbance: disturbance}); err != nil {
				return err
			}
		}
		return nil
	})
}

// end stops the services last, so that no program sees its server go.
func (ps programs) end(ctx context.Context) error {
	if len(ps.run.Programs) == 0 {
		return nil
	}
	end := func(services bool) error {
		return ps.each(ctx, stopping, func(ctx context.Context, i int) error { return ps.hosts[i].EndPrograms(ctx, services) })
	}
	return errors.Join(end(false), end(true))
}

// awaitStragglers waits for the programs that were still dying at the report, which
// has since healed the faults. Soft-RoCE cannot destroy a queue pair while one of its
// packets waits for ARP, and across a dead link there may always be one.
func (ps programs) awaitStragglers(ctx context.Context) error {
	if !slices.ContainsFunc(ps.run.Programs, func(p evidence.Program) bool {
		report := ps.run.Reports[p.Host]
		return p.Launched && report != nil && report.Sample.Programs[p.Name].Exit == nil
	}) {
		return nil
	}
	return errors.Join(ps.end(ctx), ps.each(ctx, reporting, func(ctx context.Context, i int) error {
		later, err := ps.hosts[i].Report(ctx)
		if report := ps.run.Reports[i]; err == nil && report != nil {
			report.Sample.Programs, report.Outputs = later.Sample.Programs, later.Outputs
		}
		return err
	}))
}
