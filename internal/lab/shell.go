package lab

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// shell is a command that runs sh on some machine. Scripts go to its standard
// input, so no login shell, whatever its syntax, has to read them.
type shell struct {
	Name string
	Argv []string
}

var localShell = shell{"this machine", []string{"/bin/sh"}}

func (sh shell) key() string { return strings.Join(sh.Argv, "\x00") }

//go:embed bootstrap.sh
var bootstrapScript string

// scriptWith sets variables, given as NAME=VALUE, for a script. The braces make
// the shell read all of it before it runs any, which leaves its input to the script.
func scriptWith(script string, variables ...string) string {
	var b strings.Builder
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&b, "%s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	return "{\n" + b.String() + script + "}\n"
}

// shellSite reaches each host through a shell, and ships the agent through it.
type shellSite struct {
	about    string
	plan     *plan.Plan
	run      *run
	binaries map[string]agentSource
	shells   []shell         // by host
	machines []string        // by host: the same for those on one machine
	logins   []chan struct{} // by host, and shared by those on one machine
	// sharesFiles says that a machine may see the agent's executable where this one does.
	sharesFiles bool
}

func newShellSite(about string, p *plan.Plan, r *run, binaries map[string]agentSource, shells []shell) *shellSite {
	s := &shellSite{about: about, plan: p, run: r, binaries: binaries, shells: shells}
	logins := map[string]chan struct{}{}
	for i, sh := range shells {
		if launch := &p.Hosts[i].Launch; agentarg.Ends(launch.Command) {
			sh.Argv = launch.Command // its shell is this machine's, wherever it leads
		}
		machine := sh.key()
		if logins[machine] == nil {
			logins[machine] = make(chan struct{}, loginsAtOnce)
		}
		s.machines, s.logins = append(s.machines, machine), append(s.logins, logins[machine])
	}
	return s
}

func (s *shellSite) loginsOf(host int) chan struct{} { return s.logins[host] }

func (s *shellSite) machineOf(host int) string { return s.machines[host] }

// openShells opens a site whose machines can be reached again after a crash.
func openShells(about string, p *plan.Plan, r *run, shellOf func(*plan.Host) shell) (site, error) {
	binaries, err := readBinaries(p)
	if err != nil {
		return nil, err
	}
	shells := make([]shell, len(p.Hosts))
	for i := range shells {
		shells[i] = shellOf(&p.Hosts[i])
	}
	s := newShellSite(about, p, r, binaries, shells)
	return s, r.note(func(r *record) {
		noted := map[string]bool{}
		for _, sh := range shells {
			if !noted[sh.key()] {
				noted[sh.key()], r.Shells = true, append(r.Shells, sh)
			}
		}
	})
}

func openSSH(p *plan.Plan, r *run) (site, error) {
	if err := needTools("openssh-client", "ssh"); err != nil {
		return nil, err
	}
	return openShells("RDMA devices of machines reached by ssh", p, r, func(h *plan.Host) shell {
		// ssh keeps the first value of an option, so the lab's own win.
		ours := []string{"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=30", "--", h.Launch.Machine, "exec sh"}
		return shell{h.Launch.Machine, slices.Concat([]string{"ssh"}, p.Lab.Args, ours)}
	})
}

func openCommand(p *plan.Plan, r *run) (site, error) {
	return openShells("RDMA devices reached by a command", p, r, func(h *plan.Host) shell {
		if agentarg.Ends(h.Launch.Command) {
			return localShell // there is no other way to where it leads
		}
		return shell{fmt.Sprintf("%q", h.Launch.Command), append(slices.Clone(h.Launch.Command), "sh")}
	})
}

func (s *shellSite) description() string { return s.about }
func (*shellSite) advice() string        { return "" }
func (s *shellSite) close() error        { return s.run.end() }

func (s *shellSite) start(ctx context.Context, host int, _ []control.Setup, stderr io.Writer) (process, error) {
	launch, sh := &s.plan.Hosts[host].Launch, s.shells[host]
	if agentarg.Ends(launch.Command) {
		return s.startAsIs(launch, stderr)
	}

	c, err := startChild(command(sh.Argv...), stderr)
	if err != nil {
		return nil, err
	}
	if err = c.converse(ctx, func(output *bufio.Reader) error { return s.bootstrap(launch, c, output) }); err == nil {
		return relay{c, s.run}, nil
	}
	stop(c)
	if errors.Is(err, errAlreadyAgent) && launch.Command != nil {
		return s.startAsIs(launch, stderr) // that one has been sent a script
	}
	return nil, fmt.Errorf("starting the agent on %s: %w", sh.Name, err)
}

// startAsIs runs a command that starts an agent by itself.
func (s *shellSite) startAsIs(launch *plan.Launch, stderr io.Writer) (process, error) {
	cmd := command(launch.Command...)
	cmd.Env = append(os.Environ(), s.run.environment(launch)...)
	c, err := startChild(cmd, stderr)
	return relay{c, s.run}, err
}

// bootstrap is the controller's side of bootstrap.sh.
func (s *shellSite) bootstrap(launch *plan.Launch, input io.Writer, output *bufio.Reader) error {
	b, err := s.binaryFor(launch, input, output)
	if err != nil {
		return err
	}
	environment := s.run.environment(launch)
	variables := []string{"run=" + environment[0], "share=" + environment[1], "installed=" + launch.AgentPath, "cache=" + launch.CacheDir}
	if b != nil {
		variables = append(variables, "sum="+b.sum, "size="+strconv.Itoa(len(b.content)), "platform=Linux "+architectures[b.machine], "original=")
		if s.sharesFiles {
			variables = append(variables, "original="+b.path)
		}
	}
	// A write fails when the other end has gone, and its last words say why.
	_, _ = io.WriteString(input, scriptWith(bootstrapScript, variables...))
	for {
		said, err := awaitMarker(output)
		platform, wanted := strings.CutPrefix(said, "send ")
		if err != nil || !wanted || b == nil {
			return err
		}
		if err := b.runsOn(platform); err != nil {
			return err
		}
		_, _ = input.Write(b.content)
	}
}

// binaryFor is nil if nothing is shipped to the host.
func (s *shellSite) binaryFor(launch *plan.Launch, input io.Writer, output *bufio.Reader) (*binary, error) {
	source := s.binaries[launch.AgentBinary]
	if source == nil {
		return nil, nil
	}
	return source.choose(func() (string, error) {
		_, _ = io.WriteString(input, `printf '\n`+marker+`%s\n' "$(uname -sm)"`+"\n") // as in bootstrap
		return awaitMarker(output)
	})
}

// marker starts a line that a script of ours says. Any other is a banner's or a profile's.
const marker = "rdmactl-shell "

var errAlreadyAgent = errors.New("an agent answered in place of a shell")

func awaitMarker(output *bufio.Reader) (string, error) {
	var other tail
	for {
		line, err := output.ReadSlice('\n')
		if said, found := strings.CutPrefix(string(line), marker); found {
			return strings.TrimSpace(said), nil
		}
		if strings.HasPrefix(string(line), control.Greeting) {
			return "", errAlreadyAgent
		}
		_, _ = other.Write(line)
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", withLines(errors.New("the command ended"), other.String())
		}
	}
}

// converse lets talk read the child's output until it returns or ctx ends. What it
// leaves unread is kept. After an error the child must be stopped.
func (c *child) converse(ctx context.Context, talk func(*bufio.Reader) error) error {
	output, done := bufio.NewReader(c.Reader), make(chan error, 1)
	go func() { done <- talk(output) }()
	select {
	case err := <-done:
		c.Reader = output
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// relay is a child that stands for an agent somewhere else.
type relay struct {
	*child
	run *run
}

// Kill asks first, since srun then takes its task with it. Whether the agent has
// gone cannot be seen from here, so the run's guard will look.
func (r relay) Kill() error {
	r.run.unsure.Store(true)
	_ = r.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	select {
	case <-r.exited:
		return nil
	case <-time.After(time.Second):
		return r.child.Kill()
	}
}
