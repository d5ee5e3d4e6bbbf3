package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Host is an Agent in this process.
type Host interface {
	Agent
	// Close heals the faults and frees the device.
	Close() error
}

// Serve answers the controller on behalf of host, until the input ends or falls
// silent, or ctx ends. It then closes host, and waits up to closeTimeout for that.
func Serve(ctx context.Context, host Host, in io.Reader, out io.Writer, closeTimeout time.Duration) (err error) {
	if _, err := fmt.Fprintf(out, "\n%s%s\n", Greeting, protocolVersion); err != nil {
		return err
	}
	alive, hangUp := context.WithCancel(context.Background())
	s := &server{alive: alive, host: host}
	conn := newPipes(in, out)
	go s.serve(conn)
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if conn.awaitLoss() {
		err = errors.New("the controller fell silent")
	}
	hangUp()

	closed := make(chan error, 1)
	go func() {
		s.mu.Lock() // and no call follows
		closed <- host.Close()
	}()
	select {
	case closeErr := <-closed:
		return errors.Join(err, closeErr)
	case <-time.After(closeTimeout):
		return errors.Join(err, fmt.Errorf("cleaning up took more than %v", closeTimeout))
	}
}

type server struct {
	alive context.Context // ends when the controller is gone
	mu    sync.Mutex      // one call at a time
	host  Host
}

func (s *server) serve(conn *pipes) {
	h := s.host
	rpc := grpc.NewServer(grpc.ForceServerCodec(jsonCodec{}), grpc.MaxRecvMsgSize(maxMessageSize),
		grpc.StaticStreamWindowSize(windowSize), grpc.StaticConnWindowSize(windowSize))
	rpc.RegisterService(&grpc.ServiceDesc{ServiceName: service, Methods: []grpc.MethodDesc{
		{MethodName: "Beat", Handler: func(any, context.Context, func(any) error, grpc.UnaryServerInterceptor) (any, error) {
			return nothing{}, nil
		}},
		method(s, "Open", h.Open),
		method(s, "Prepare", h.Prepare),
		method(s, "Connect", h.Connect),
		method(s, "Arm", command(h.Arm)),
		method(s, "Start", order(h.Start)),
		method(s, "Survey", query(h.Survey)),
		method(s, "Check", h.Check),
		method(s, "Experiment", h.Experiment),
		method(s, "Identify", h.Identify),
		method(s, "Plant", order(h.Plant)),
		method(s, "Ship", order(h.Ship)),
		method(s, "Launch", order(h.Launch)),
		method(s, "Cue", order(h.Cue)),
		method(s, "CueTraffic", order(h.CueTraffic)),
		method(s, "EndPrograms", order(h.EndPrograms)),
		method(s, "Sample", query(h.Sample)),
		method(s, "Relay", order(h.Relay)),
		method(s, "Inspect", query(h.Inspect)),
		method(s, "Peek", query(h.Peek)),
		method(s, "Testify", h.Testify),
		method(s, "Collect", h.Collect),
		method(s, "Stop", command(h.Stop)),
		method(s, "Report", query(h.Report)),
		method(s, "Release", command(h.Release)),
		method(s, "Trace", query(h.Trace)),
	}}, nil)
	_ = rpc.Serve(&oneConnection{conn: conn}) // it ends with the connection
}

func method[In, Out any](s *server, name string, call func(context.Context, In) (Out, error)) grpc.MethodDesc {
	handler := func(_ any, ctx context.Context, decode func(any) error, _ grpc.UnaryServerInterceptor) (any, error) {
		var in In
		if err := decode(&in); err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.alive, cancel)()
		s.mu.Lock()
		defer s.mu.Unlock()
		out, err := call(ctx, in)
		if err != nil {
			return nil, status.Error(codes.FailedPrecondition, err.Error())
		}
		return out, nil
	}
	return grpc.MethodDesc{MethodName: name, Handler: handler}
}

func query[Out any](call func(context.Context) (Out, error)) func(context.Context, nothing) (Out, error) {
	return func(ctx context.Context, _ nothing) (Out, error) { return call(ctx) }
}

func order[In any](call func(context.Context, In) error) func(context.Context, In) (nothing, error) {
	return func(ctx context.Context, in In) (nothing, error) { return nothing{}, call(ctx, in) }
}

func command(call func(context.Context) error) func(context.Context, nothing) (nothing, error) {
	return func(ctx context.Context, _ nothing) (nothing, error) { return nothing{}, call(ctx) }
}
