package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// FaultsOf gives the faults of one of a plan's cases, if they can be planted under a checkup.
func FaultsOf(p *plan.Plan, name string) ([]plan.Fault, error) {
	named := slices.DeleteFunc(slices.Clone(p.Cases), func(c plan.Case) bool { return c.Name != name && c.Scenario != name })
	switch {
	case len(named) == 0:
		return nil, fmt.Errorf("there is no scenario or case %q", name)
	case len(named) > 1:
		return nil, fmt.Errorf("the scenario %q has %d cases: name one, such as %q", name, len(named), named[0].Name)
	case !named[0].Enabled:
		return nil, fmt.Errorf("%q has enabled = false on the lab %q", name, p.Lab.Name)
	case len(named[0].Faults) == 0:
		return nil, fmt.Errorf("%q has no fault", name)
	}
	for _, f := range named[0].Faults {
		if fault.Of(f.Kind).Traits().Target != fault.Link {
			return nil, fmt.Errorf("a %s fault does not act on a cable, so it cannot last through a checkup", f.Kind)
		}
		if f.At > 0 || f.AfterMessages > 0 || len(f.After) > 0 || f.Duration > 0 {
			return nil, fmt.Errorf("the %s fault on %s must last through the checkup, so it takes no at, after, after_messages or duration", f.Kind, plan.SiteName(p, &f))
		}
	}
	return named[0].Faults, nil
}

// plant puts faults in force until the lab is closed. Nothing else in a checkup is told of them.
func plant(ctx context.Context, l lab.Lab, p *plan.Plan, hosts []lab.Host, faults []plan.Fault) error {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	byHost := map[int][]fault.Fault{}
	for _, f := range faults {
		byHost[f.Host] = append(byHost[f.Host], f.Fault)
	}
	return lab.HostErrors(p, l.Each(func(host int) error {
		switch {
		case byHost[host] == nil:
			return nil
		case hosts[host].Agent == nil:
			return errors.New("its agent did not start, so its faults cannot be planted")
		}
		return hosts[host].Plant(ctx, byHost[host])
	}))
}
