package lab

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/vmhost"
)

const (
	// mountedAgent is where a container sees the executable. Mounting it, rather
	// than shipping it, asks no shell of the image.
	mountedAgent = "/rdmactl-agent"
	deviceNodes  = "/dev/infiniband"
)

// containerSite runs each agent as the first process of a container on this machine.
type containerSite struct {
	plan    *plan.Plan
	run     *run
	devices softDevices
	started atomic.Int64
	killing sync.WaitGroup
}

func openContainers(ctx context.Context, p *plan.Plan, r *run) (site, error) {
	engine, err := findEngine(p.Lab.Engine)
	if err != nil {
		return nil, err
	}
	s := &containerSite{plan: p, run: r}
	if s.devices, err = provideRXE(ctx, p, r); err != nil {
		return nil, err
	}
	if _, err := os.Stat(deviceNodes); err != nil {
		devices, _ := filepath.Glob("/sys/class/infiniband/*")
		return nil, explainMissingNodes(err, len(devices) > 0)
	}
	return s, r.note(func(r *record) { r.Engine = engine })
}

func explainMissingNodes(err error, hasDevices bool) error {
	if hasDevices {
		return fmt.Errorf("this machine's RDMA devices have no nodes for containers to use (%w): run `modprobe ib_uverbs`", err)
	}
	return fmt.Errorf("this machine has no RDMA device for containers to use (%w): "+
		"set rxe_netdev to have Soft-RoCE added for the run%s", err, vmhost.Advice(", or use -lab vm"))
}

func findEngine(named []string) ([]string, error) {
	if len(named) > 0 {
		if _, err := exec.LookPath(named[0]); err != nil {
			return nil, fmt.Errorf("the container engine: %w", err)
		}
		return named, nil
	}
	for _, name := range []string{"podman", "docker"} {
		if _, err := exec.LookPath(name); err == nil {
			return []string{name}, nil
		}
	}
	return nil, errors.New("this lab needs podman or docker, and neither is in PATH")
}

func (s *containerSite) description() string {
	return "this machine's RDMA devices, in containers of " + filepath.Base(s.run.Engine[0])
}

func (*containerSite) advice() string { return "" }

func (s *containerSite) start(_ context.Context, host int, setups []control.Setup, stderr io.Writer) (process, error) {
	launch := &s.plan.Hosts[host].Launch
	s.devices.assign(&s.plan.Hosts[host], setups)
	name := fmt.Sprintf("%s-%d", s.run.label(), s.started.Add(1))
	argv := slices.Concat(s.run.Engine, []string{
		"run", "--rm", "--interactive", "--name", name, "--label", s.run.label(), "--log-driver", "none",
		"--device", deviceNodes, "--cap-add", "IPC_LOCK", "--ulimit", "memlock=" + s.memlockLimit(),
	})
	// Soft-RoCE works only in the first network namespace, and a NIC's addresses are usually there.
	if !slices.ContainsFunc(s.plan.Lab.Args, func(arg string) bool { return strings.HasPrefix(arg, "--net") }) {
		argv = append(argv, "--network", "host")
	}
	for _, variable := range s.run.environment(launch) {
		argv = append(argv, "--env", variable)
	}
	entry, err := entryArguments(launch)
	if err != nil {
		return nil, err
	}
	c, err := startChild(command(slices.Concat(argv, entry, s.plan.Lab.Args, []string{launch.Image, agentarg.Word})...), stderr)
	return container{c, s, name}, err
}

// memlockLimit is the most that the engine can grant: rootless Podman has only this user's.
func (s *containerSite) memlockLimit() string {
	var limit unix.Rlimit
	rootless := os.Geteuid() != 0 && filepath.Base(s.run.Engine[0]) == "podman"
	if !rootless || unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Max == unix.RLIM_INFINITY {
		return "-1:-1"
	}
	most := strconv.FormatUint(limit.Max, 10)
	return most + ":" + most
}

// entryArguments make the agent's executable the container's entry point.
func entryArguments(launch *plan.Launch) ([]string, error) {
	if launch.AgentPath != "" {
		return []string{"--entrypoint", launch.AgentPath}, nil
	}
	if isDirectory(launch.AgentBinary) {
		return nil, fmt.Errorf("agent_binary: %s is a directory, and a container mounts one executable: unpack this machine's archive, and name the file", launch.AgentBinary)
	}
	path, err := os.Executable()
	if launch.AgentBinary != "" {
		path, err = filepath.Abs(launch.AgentBinary)
	}
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, fmt.Errorf("finding the agent's executable: %w", err)
	}
	// Engines read this option as a line of CSV.
	var mount strings.Builder
	err = csv.NewWriter(&mount).WriteAll([][]string{{"type=bind", "source=" + path, "target=" + mountedAgent, "readonly"}})
	return []string{"--mount", strings.TrimSuffix(mount.String(), "\n"), "--security-opt", "label=disable", "--entrypoint", mountedAgent}, err
}

func (s *containerSite) close() error {
	s.killing.Wait()
	_, err := s.run.removeContainers(context.Background())
	if err != nil {
		s.run.unsure.Store(true)
	}
	return errors.Join(err, s.run.end())
}

// container is the engine's command, attached to a container.
type container struct {
	*child
	site *containerSite
	name string
}

// Kill tells the engine too, since a container outlives its command.
func (c container) Kill() error {
	c.site.killing.Go(func() {
		// It may have ended, or never begun. Closing the site removes what remains.
		_, _ = c.site.run.runTool(context.Background(), "", slices.Concat(c.site.run.Engine, []string{"kill", c.name})...)
	})
	return c.child.Kill()
}

func (r *record) removeContainers(ctx context.Context) (removed []string, err error) {
	if r.Engine == nil {
		return nil, nil
	}
	engine := func(args ...string) ([]string, error) {
		return r.runTool(ctx, "", slices.Concat(r.Engine, args)...)
	}
	list := func() ([]string, error) {
		return engine("ps", "--all", "--filter", "label="+r.label(), "--format", "{{.Names}}")
	}
	names, err := list()
	if err != nil || len(names) == 0 {
		return nil, err
	}
	// Podman's rm would wait for a frozen agent. Either call fails for a container that ends meanwhile.
	_, _ = engine(append([]string{"kill"}, names...)...)
	if _, err := engine(append([]string{"rm", "--force"}, names...)...); err != nil {
		if left, listErr := list(); listErr != nil || len(left) > 0 {
			return nil, err
		}
	}
	return []string{"containers: " + strings.Join(names, ", ")}, nil
}
