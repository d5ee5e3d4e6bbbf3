package lab

import (
	"context"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// Switched is a lab that may have built its plan's topology.
type Switched interface {
	// ResetFabric readies the switches for a run, before anything is connected.
	ResetFabric(ctx context.Context, c *plan.Case) error
	// ReadFabric is what the ports have done since, or nil if the lab built none.
	ReadFabric(ctx context.Context) (*network.Report, error)
}

func (l *simLab) ResetFabric(_ context.Context, c *plan.Case) error {
	if config := plan.Fabric(c); config != nil && l.network != nil {
		l.network.Configure(*config)
		l.network.MeasureFrom(l.Now() + c.Warmup) // setting up takes no virtual time
	}
	return nil
}

func (l *simLab) ReadFabric(context.Context) (*network.Report, error) {
	if l.network == nil {
		return nil, nil
	}
	return l.network.Report(), nil
}

func (l *realLab) ResetFabric(ctx context.Context, c *plan.Case) error {
	if s, ok := l.site.(Switched); ok {
		return s.ResetFabric(ctx, c)
	}
	return nil
}

func (l *realLab) ReadFabric(ctx context.Context) (*network.Report, error) {
	if s, ok := l.site.(Switched); ok {
		return s.ReadFabric(ctx)
	}
	return nil, nil
}
