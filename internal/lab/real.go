package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
)

const (
	startTimeout = 2 * time.Minute
	// startsAtOnce keeps each of a large cluster's transfers within startTimeout.
	startsAtOnce = 64
	// An agent whose input has ended gets this long to clean up and exit. That
	// covers a fault's stop command, and an engine's removal of its container.
	exitTimeout = 45 * time.Second
	// killTimeout is how long a killed agent gets to be gone.
	killTimeout = 10 * time.Second
	// lastWordsTimeout is how long a lost agent gets to finish its standard error.
	lastWordsTimeout = 500 * time.Millisecond
)

// site is a place where `rdmactl agent` can be started.
type site interface {
	description() string
	// start runs the agent of a host, and adds to its rails' setups what the site decides.
	start(ctx context.Context, host int, setups []control.Setup, stderr io.Writer) (process, error)
	// advice goes with the error of an agent whose host has no device at all.
	advice() string
	close() error
}

// loginLimiter is a site whose machines take only so many logins at once.
type loginLimiter interface {
	loginsOf(host int) chan struct{}
}

// rebooter is a site that can be thrown away and made again, with all its agents.
type rebooter interface {
	reboot(ctx context.Context, why error) error
}

var errSlowStart = fmt.Errorf("it took more than %v", startTimeout)

// process is a running agent. Reading gives its output, and writing its input.
type process interface {
	io.ReadWriter
	CloseStdin() error
	Kill() error
	Wait(context.Context) (exitStatus int, err error)
}

// realLab keeps one agent process for each host.
type realLab struct {
	plan     *plan.Plan
	setups   [][]control.Setup // by host, then by rail
	site     site
	epoch    time.Time
	agents   []*remote     // nil where none runs
	starting chan struct{} // holds one for each agent that is being started
}

type remote struct {
	process process
	client  *control.Client
	stderr  tail
	host    Host
}

func newRealLab(p *plan.Plan, o Options, s site) *realLab {
	setups := o.setups(p)
	dealTurns(setups, s)
	return &realLab{
		plan: p, setups: setups, site: s, epoch: time.Now(),
		agents: make([]*remote, len(p.Hosts)), starting: make(chan struct{}, startsAtOnce),
	}
}

func (l *realLab) Description() string { return l.site.description() }

func (l *realLab) Hosts(ctx context.Context, _ uint64) ([]Host, error) {
	hosts := make([]Host, len(l.agents))
	startMissing := func(i int) error {
		if l.agents[i] == nil {
			if err := l.start(ctx, i); err != nil {
				return err
			}
		}
		hosts[i] = l.agents[i].host
		return nil
	}
	errs := l.Each(startMissing)
	// In an emulated guest an agent now and then hangs as it starts.
	// No run is under way here, so none is repeated.
	if s, ok := l.site.(rebooter); ok && errors.Is(errors.Join(errs...), errSlowStart) {
		for i := range l.agents {
			l.Discard(i)
		}
		if err := s.reboot(ctx, HostErrors(l.plan, errs)); err != nil {
			return hosts, err
		}
		errs = l.Each(startMissing)
	}
	// A loss reads as it does in any later phase.
	for i, err := range errs {
		if errors.Is(err, control.ErrLost) {
			return hosts, fmt.Errorf("%s, while opening its device: %w", l.plan.Hosts[i].Name, err)
		}
	}
	return hosts, HostErrors(l.plan, errs)
}

// start waits for the host's turn, and only then starts its clock. Each host
// before it has a deadline.
func (l *realLab) start(ctx context.Context, host int) error {
	if s, limited := l.site.(loginLimiter); limited {
		logins := s.loginsOf(host)
		logins <- struct{}{}
		defer func() { <-logins }()
	}
	l.starting <- struct{}{}
	defer func() { <-l.starting }()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errSlowStart)
	defer cancel()
	return retryDroppedLogin(ctx, func() error { return l.startOnce(ctx, host) })
}

func (l *realLab) startOnce(ctx context.Context, host int) (err error) {
	r, setups := new(remote), slices.Clone(l.setups[host])
	if r.process, err = l.site.start(ctx, host, setups, &r.stderr); err != nil {
		return withLines(err, r.stderr.String(), adviceOn(r.stderr.String()))
	}
	l.agents[host] = r
	if r.client, err = control.Dial(ctx, r.process, r.process); err != nil {
		words := l.giveUp(ctx, host, err)
		return withLines(err, words, adviceOn(words))
	}
	if r.host, err = openDevices(ctx, r.client, setups); err == nil {
		return nil
	}
	var advice string
	if health.HasNoDevice(err) {
		advice = l.site.advice()
	}
	return withLines(err, l.giveUp(ctx, host, err), advice)
}

// giveUp is Discard for an agent that did not start. It adds where the agent was, if it hung.
func (l *realLab) giveUp(ctx context.Context, host int, err error) string {
	var where string
	if hung(ctx, err) {
		patience := inquestTimeout
		if errors.Is(err, control.ErrLost) {
			patience = time.Second // a loss is reported promptly, and a frozen agent never answers
		}
		where = l.agents[host].whereabouts(patience)
	}
	return strings.TrimSpace(l.Discard(host) + "\n" + where)
}

func (l *realLab) Each(f func(host int) error) []error {
	errs := make([]error, len(l.agents))
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = f(i) })
	}
	wg.Wait()
	return errs
}

func (l *realLab) Discard(host int) string {
	r := l.agents[host]
	if r == nil {
		return ""
	}
	l.agents[host] = nil
	_ = r.end(lastWordsTimeout) // it is known to have gone wrong
	return r.stderr.String()
}

// end asks an agent to exit, and kills it if it has not done so in time.
func (r *remote) end(patience time.Duration) error {
	wait := func(d time.Duration) (int, error) {
		ctx, cancel := context.WithTimeout(context.Background(), d)
		defer cancel()
		return r.process.Wait(ctx)
	}
	_ = r.process.CloseStdin() // it may be gone already
	status, err := wait(patience)
	if err != nil {
		err = errors.Join(fmt.Errorf("the agent did not exit: %w", err), r.process.Kill())
		_, _ = wait(killTimeout)
	} else if status != 0 {
		err = fmt.Errorf("the agent exited with status %d: %s", status, r.stderr.String())
	}
	if r.client != nil {
		_ = r.client.Close()
	}
	return err
}

func (l *realLab) Now() time.Duration { return time.Since(l.epoch) }

func (l *realLab) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func (l *realLab) Pace() Pace {
	return Pace{FirstSample: 10 * time.Millisecond, Settle: 50 * time.Millisecond}
}

func (l *realLab) ModelledSetup(msgr.Manager) (time.Duration, bool) { return 0, false }

func (l *realLab) Close() error {
	errs := l.Each(func(i int) error {
		if l.agents[i] == nil {
			return nil
		}
		return l.agents[i].end(exitTimeout)
	})
	return errors.Join(HostErrors(l.plan, errs), l.site.close())
}
