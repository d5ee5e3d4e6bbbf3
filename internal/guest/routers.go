package guest

import (
	"context"
	"encoding/gob"
	"errors"
	"time"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// BuildRouters replaces the guest's bridge with a router for each switch. The graph's hosts are
// the guest's devices, and each has one cable.
func (g *Guest) BuildRouters(ctx context.Context, graph *topology.Graph) error {
	_, err := g.askFabric(ctx, &fabricRequest{Graph: graph, Build: true})
	return err
}

// SentBytes reads the interface counter of each port of the graph that BuildRouters was given.
func (g *Guest) SentBytes(ctx context.Context, graph *topology.Graph) ([]int64, error) {
	reply, err := g.askFabric(ctx, &fabricRequest{Graph: graph})
	return reply.Bytes, err
}

// Paths asks the routers which way they send each of some flows, which must have labels.
func (g *Guest) Paths(ctx context.Context, graph *topology.Graph, flows []network.Key) ([][]topology.Port, error) {
	reply, err := g.askFabric(ctx, &fabricRequest{Graph: graph, Trace: flows})
	return reply.Paths, err
}

func (g *Guest) askFabric(ctx context.Context, request *fabricRequest) (reply fabricReply, err error) {
	s, err := g.openStreams()
	if err != nil {
		return reply, err
	}
	defer s.close()
	_ = s.control.SetDeadline(time.Now().Add(answerLimit))
	defer context.AfterFunc(ctx, func() { _ = s.control.SetDeadline(time.Now()) })()
	if err = gob.NewEncoder(s.control).Encode(startRequest{Fabric: request}); err == nil {
		err = gob.NewDecoder(s.control).Decode(&reply)
	}
	switch {
	case ctx.Err() != nil:
		return reply, ctx.Err()
	case err != nil:
		return reply, g.explain(err)
	case reply.Failure != "":
		return reply, errors.New(reply.Failure)
	}
	return reply, nil
}
