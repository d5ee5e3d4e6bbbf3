package control

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Client is an Agent in another process.
type Client struct {
	conn  *grpc.ClientConn
	pipes *pipes
	alive context.Context // its cause says how the agent was lost

	answered atomic.Bool // a call was, since the last beat was due
}

// Dial talks to a process that runs Serve, through its standard output and input.
// The caller closes those, which also ends a Dial that ctx has given up on.
func Dial(ctx context.Context, stdout io.Reader, stdin io.Writer) (*Client, error) {
	reader := bufio.NewReader(stdout)
	greeted := make(chan error, 1)
	go func() { greeted <- awaitGreeting(reader) }()
	select {
	case err := <-greeted:
		if err != nil {
			return nil, err
		}
	case <-ctx.Done():
		return nil, fmt.Errorf("the agent did not greet the controller: %w", context.Cause(ctx))
	}

	c := &Client{pipes: newPipes(reader, stdin)}
	var dialed atomic.Bool
	var err error
	c.conn, err = grpc.NewClient("passthrough:///agent",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if dialed.Swap(true) {
				return nil, net.ErrClosed
			}
			return c.pipes, nil
		}),
		grpc.WithTransportCredentials(insecure.NewCredentials()), // whatever started the agent has authenticated
		grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(windowSize), grpc.WithStaticConnWindowSize(windowSize),
		grpc.WithDefaultCallOptions(grpc.ForceCodec(jsonCodec{}), grpc.MaxCallRecvMsgSize(maxMessageSize)))
	if err != nil {
		return nil, err
	}
	var lose context.CancelCauseFunc
	c.alive, lose = context.WithCancelCause(context.Background())
	go func() {
		if c.pipes.awaitLoss() {
			lose(fmt.Errorf("%w: it did not answer for %v", ErrLost, silentBeats*beatInterval))
		}
		lose(errEnded)
	}()
	go c.beat()
	return c, nil
}

var errEnded = fmt.Errorf("%w: its process ended", ErrLost)

// awaitGreeting skips what a login shell may print first.
func awaitGreeting(reader *bufio.Reader) error {
	const limit = 1 << 20
	var last string
	for skipped := 0; skipped < limit; {
		line, err := reader.ReadSlice('\n')
		skipped += len(line)
		text := strings.TrimSpace(string(line))
		if version, found := strings.CutPrefix(text, Greeting); found {
			if version != protocolVersion {
				return fmt.Errorf("the agent speaks protocol %q and the controller %q: both must be the same version of rdmactl", version, protocolVersion)
			}
			return nil
		}
		if text != "" {
			last = text
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	if last != "" {
		return fmt.Errorf("the process is not an agent; the last that it printed was %.200q", last)
	}
	return errors.New("the agent ended before it greeted the controller")
}

// beat keeps the agent hearing from the controller, and the controller from it. Any
// other call does as well.
func (c *Client) beat() {
	for c.alive.Err() == nil {
		if !c.answered.Load() {
			_, _ = call[nothing](c.alive, c, "Beat", nothing{}) // awaitLoss is the judge
		}
		c.answered.Store(false)
		time.Sleep(beatInterval)
	}
}

// Close ends the client's goroutines. Close the pipes first.
func (c *Client) Close() error {
	_ = c.pipes.Close()
	return c.conn.Close()
}

func call[Out, In any](ctx context.Context, c *Client, method string, in In) (out Out, err error) {
	callCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()
	err = c.conn.Invoke(callCtx, "/"+service+"/"+method, in, &out)
	switch code := status.Code(err); {
	case err == nil:
		c.answered.Store(true)
		return out, nil
	case code == codes.FailedPrecondition:
		return out, errors.New(status.Convert(err).Message())
	case c.alive.Err() != nil:
		return out, context.Cause(c.alive)
	case ctx.Err() != nil:
		return out, context.Cause(ctx)
	case code == codes.DeadlineExceeded:
		return out, context.DeadlineExceeded
	case code == codes.Unavailable:
		return out, errEnded
	}
	return out, err
}

func (c *Client) command(ctx context.Context, method string, in any) error {
	_, err := call[nothing](ctx, c, method, in)
	return err
}

// Open implements Agent.
func (c *Client) Open(ctx context.Context, setup Setup) (verbs.Info, error) {
	info, err := call[verbs.Info](ctx, c, "Open", setup)
	if err != nil && !errors.Is(err, ErrLost) {
		if ports, surveyErr := c.Survey(ctx); surveyErr == nil {
			err = &OpenError{error: err, Ports: ports}
		}
	}
	return info, err
}

// Prepare implements Agent.
func (c *Client) Prepare(ctx context.Context, job Job) (Offers, error) {
	return call[Offers](ctx, c, "Prepare", job)
}

// Connect implements Agent.
func (c *Client) Connect(ctx context.Context, offers Offers) ([]Connected, error) {
	return call[[]Connected](ctx, c, "Connect", offers)
}

// Arm implements Agent.
func (c *Client) Arm(ctx context.Context) error { return c.command(ctx, "Arm", nothing{}) }

// Start implements Agent.
func (c *Client) Start(ctx context.Context, at time.Duration) error {
	return c.command(ctx, "Start", at)
}

// Survey implements Agent.
func (c *Client) Survey(ctx context.Context) ([]verbs.Port, error) {
	return call[[]verbs.Port](ctx, c, "Survey", nothing{})
}

// Check implements Agent.
func (c *Client) Check(ctx context.Context, rail int) (Health, error) {
	return call[Health](ctx, c, "Check", rail)
}

// Identify implements Agent.
func (c *Client) Identify(ctx context.Context, rail int) (Card, error) {
	return call[Card](ctx, c, "Identify", rail)
}

// Plant implements Agent.
func (c *Client) Plant(ctx context.Context, faults []fault.Fault) error {
	return c.command(ctx, "Plant", faults)
}

// Ship implements Agent.
func (c *Client) Ship(ctx context.Context, piece program.FilePiece) error {
	return c.command(ctx, "Ship", piece)
}

// Launch implements Agent.
func (c *Client) Launch(ctx context.Context, p program.Launch) error {
	return c.command(ctx, "Launch", p)
}

// Cue implements Agent.
func (c *Client) Cue(ctx context.Context, fault int) error {
	return c.command(ctx, "Cue", fault)
}

// CueTraffic implements Agent.
func (c *Client) CueTraffic(ctx context.Context, cue TrafficCue) error {
	return c.command(ctx, "CueTraffic", cue)
}

// EndPrograms implements Agent.
func (c *Client) EndPrograms(ctx context.Context, services bool) error {
	return c.command(ctx, "EndPrograms", services)
}

// Sample implements Agent.
func (c *Client) Sample(ctx context.Context) (Sample, error) {
	return call[Sample](ctx, c, "Sample", nothing{})
}

// Relay implements Agent.
func (c *Client) Relay(ctx context.Context, letters []Letter) error {
	return c.command(ctx, "Relay", letters)
}

// Inspect implements Agent.
func (c *Client) Inspect(ctx context.Context) (Inspection, error) {
	return call[Inspection](ctx, c, "Inspect", nothing{})
}

// Peek implements Agent.
func (c *Client) Peek(ctx context.Context) (Report, error) {
	return call[Report](ctx, c, "Peek", nothing{})
}

// Collect implements Agent.
func (c *Client) Collect(ctx context.Context, name string) (program.Collected, error) {
	return call[program.Collected](ctx, c, "Collect", name)
}

// Stop implements Agent.
func (c *Client) Stop(ctx context.Context) error { return c.command(ctx, "Stop", nothing{}) }

// Report implements Agent.
func (c *Client) Report(ctx context.Context) (Report, error) {
	return call[Report](ctx, c, "Report", nothing{})
}

// Release implements Agent.
func (c *Client) Release(ctx context.Context) error { return c.command(ctx, "Release", nothing{}) }

// Trace implements Agent.
func (c *Client) Trace(ctx context.Context) ([]byte, error) {
	return call[[]byte](ctx, c, "Trace", nothing{})
}
