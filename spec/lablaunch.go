package spec

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/agentarg"
)

// applyLaunch overrides how an agent is started with what a lab or place block says.
func applyLaunch(s scope, kind LabKind, l *Launch) {
	machine := machineName
	if kind == LabSlurm {
		machine = nodeName
	}
	l.Machine = get(s, "machine", machine).or(l.Machine)
	l.Image = get(s, "image", operand("the name of an image")).or(l.Image)
	l.Command = get(s, "command", commandLine).or(l.Command)
	l.RXENetdev = get(s, "rxe_netdev", operand("the name of a network interface")).or(l.RXENetdev)
	l.ShareDevice = get(s, "share_device", boolean).or(l.ShareDevice)

	binary, path := get(s, "agent_binary", nonEmptyText), get(s, "agent_path", remotePath)
	if binary.given() && path.given() {
		s.errorf(path.attr.at, "Two agents", "agent_binary is shipped, and agent_path is there already. Give one of them.")
	}
	if binary.given() || path.given() {
		l.AgentBinary, l.AgentPath = binary.value, path.value
	}
	cache := get(s, "cache_dir", remotePath)
	if l.CacheDir = cache.or(l.CacheDir); cache.given() && l.AgentPath != "" {
		s.errorf(cache.attr.at, "No effect", "With agent_path nothing is shipped, so cache_dir has no effect.")
	}
}

// remotePath parses a path on a host's machine, which no shell expands.
func remotePath(v cty.Value) (string, error) {
	path, err := nonEmptyText(v)
	switch {
	case strings.HasPrefix(path, "~"):
		err = errors.New("~ is not expanded: write the whole path")
	case strings.HasPrefix(path, "-"):
		err = errors.New("it would be taken for an option: start it with / or ./")
	}
	return path, err
}

// nodeName refuses what Slurm would read as a range of nodes, or as a file of them.
func nodeName(v cty.Value) (string, error) {
	name, err := machineName(v)
	if err != nil || strings.ContainsAny(name, "[]/@") {
		err = expected(`the name of one node, such as "node1"`, v)
	}
	return name, err
}

// operand parses one word that no command can take for an option.
func operand(what string) parser[string] {
	return func(v cty.Value) (string, error) {
		s, err := nonEmptyText(v)
		if err == nil && (s[0] == '-' || strings.ContainsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })) {
			err = expected(what, v)
		}
		return s, err
	}
}

// machineName is strict because ssh may hand a name to a shell, in a ProxyCommand.
func machineName(v cty.Value) (string, error) {
	const what = `a machine such as "node1" or "admin@node2"`
	s, err := operand(what)(v)
	if err == nil && strings.ContainsAny(s, "'\"`$\\;&|<>(){}*?!#,") {
		err = expected(what, v)
	}
	return s, err
}

// requireLaunch reports the first host that its lab could not start as it is told to.
func requireLaunch(s scope, kind LabKind, hosts []Host) {
	for _, h := range hosts {
		switch l := &h.Launch; {
		case kind == LabContainer && l.Image == "":
			s.errorf(s.at, "Missing image", "The host %s has no image. Give one for the lab, or in a place.", h.Name)
		case kind == LabCommand && l.Command == nil:
			s.errorf(s.at, "Missing command", "The host %s has no command. Give one for the lab, or in a place.", h.Name)
		default:
			continue
		}
		return
	}
}

// checkLaunches reports the first host whose attributes contradict each other, or another host's.
func checkLaunches(s scope, hosts []Host) {
	netdevs := map[string]string{} // by device
	for _, h := range hosts {
		l, device := &h.Launch, h.Placement.Device
		if agentarg.Ends(l.Command) && l.AgentBinary+l.AgentPath+l.CacheDir != "" {
			s.errorf(s.at, "No effect", "The command of %s starts the agent itself, so %s have no effect.", h.Name, quoteAll(shippingAttrs))
			return
		}
		if device == "" || l.RXENetdev == "" {
			continue
		}
		if other := netdevs[device]; other != "" && other != l.RXENetdev {
			s.errorf(s.at, "One device on two interfaces", "The device %s cannot be on both %s and %s. Give %s another device.", device, other, l.RXENetdev, h.Name)
			return
		}
		netdevs[device] = l.RXENetdev
	}
}

// dealMachines gives each host that has no machine the next one that no place has taken.
func dealMachines(s scope, machines []string, hosts []Host) {
	withoutUser := func(machine string) string { return machine[strings.LastIndex(machine, "@")+1:] }
	taken := map[string]bool{}
	var waiting []*Host
	for i := range hosts {
		if h := &hosts[i]; h.Launch.Machine == "" {
			waiting = append(waiting, h)
		} else {
			taken[withoutUser(h.Launch.Machine)] = true
		}
	}
	pool := slices.DeleteFunc(machines, func(machine string) bool { return taken[withoutUser(machine)] })
	if len(pool) < len(waiting) {
		s.errorf(s.placeOf("machines"), "Too few machines", "There is none left for %s: the hosts without a place need %d, and the pool has %d.",
			waiting[len(pool)].Name, len(waiting), len(pool))
		return
	}
	for i, h := range waiting {
		h.Launch.Machine = pool[i]
	}
}
