package lab

import (
	"context"
	"slices"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// Traceroute gives the ports that each of some flows would cross. Each has a flow label.
type Traceroute func(context.Context, []network.Key) ([][]topology.Port, error)

// TracerouteOf is nil unless the lab built the switches, and so can ask them. The hosts must be open.
func TracerouteOf(l Lab) Traceroute {
	switch l := l.(type) {
	case *simLab:
		if l.network != nil {
			return l.traceroute
		}
	case *realLab:
		if s, isGuest := l.site.(*vmSite); isGuest && s.graph != nil {
			return s.traceroute
		}
	}
	return nil
}

func (l *simLab) traceroute(ctx context.Context, flows []network.Key) (paths [][]topology.Port, err error) {
	for _, flow := range flows {
		paths = append(paths, l.network.Path(flow))
	}
	return paths, ctx.Err()
}

func (s *vmSite) traceroute(ctx context.Context, flows []network.Key) (paths [][]topology.Port, err error) {
	const perRequest = 64 // which an emulated guest answers in time
	for some := range slices.Chunk(flows, perRequest) {
		found, err := s.guest.Paths(ctx, s.graph, some)
		if err != nil {
			return nil, err
		}
		paths = append(paths, found...)
	}
	return paths, nil
}
