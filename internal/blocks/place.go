package blocks

import (
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// placeReader reads what one kind of lab says about a host.
type placeReader struct {
	kind   plan.LabKind
	table  setting.Table[plan.Host]
	takes  []string // the attributes of the lab and of its places
	byRail []string // those that take a list, with a value for each rail
	// chosen says that the hosts run on this lab, which must then fit their rails.
	chosen  bool
	ownCPUs map[string]bool // by name: the rails whose own place gave them cpus
}

func newPlaceReader(kind plan.LabKind, chosen bool) *placeReader {
	r := &placeReader{kind: kind, chosen: chosen, ownCPUs: map[string]bool{}, table: setting.Place.Where(setting.TakenBy(kind))}
	for _, d := range slices.Concat(r.table.Describe(), setting.Lab.Where(setting.TakenBy(kind)).Describe()) {
		if r.takes = append(r.takes, d.Name); d.ByRail {
			r.byRail = append(r.byRail, d.Name)
		}
	}
	return r
}

// apply overrides a host or a rail with what a lab or place block says.
func (r *placeReader) apply(s hcleval.Scope, h *plan.Host) {
	for name, attr := range s.Attrs {
		if !slices.Contains(r.takes, name) {
			s.Errorf(attr.At, "No effect", "%s has no effect on a %s lab, which takes %s.", name, r.kind, hcleval.QuoteAll(r.takes))
		}
	}
	if r.kind == plan.LabSlurm {
		setting.Machine.GetWith(s, setting.NodeName) // stricter than for ssh
	}
	given := r.table.Read(s, h)
	if device, port := setting.SplitDevice(h.Placement.Device); port != 0 && given["port"] != nil {
		if h.Placement.Device = device; given["device"] != nil {
			s.Errorf(given["port"].At, "Two ports", "device names a port already. Give only one of them.")
		}
	}
	switch binary, path := given["agent_binary"], given["agent_path"]; {
	case binary != nil && path != nil:
		s.Errorf(path.At, "Two agents", "agent_binary is shipped, and agent_path is there already. Give one of them.")
	case binary != nil:
		h.Launch.AgentPath = ""
	case path != nil:
		h.Launch.AgentBinary = ""
	}
	if cache := given["cache_dir"]; cache != nil && h.Launch.AgentPath != "" {
		s.Errorf(cache.At, "No effect", "With agent_path nothing is shipped, so cache_dir has no effect.")
	}
}

// requireLaunch reports the first host that its lab could not start as it is told to.
func requireLaunch(s hcleval.Scope, kind plan.LabKind, hosts []plan.Host) {
	for _, h := range hosts {
		switch l := &h.Launch; {
		case kind == plan.LabContainer && l.Image == "":
			s.Errorf(s.At, "Missing image", "The host %s has no image. Give one for the lab, or in a place.", h.Name)
		case kind == plan.LabCommand && l.Command == nil:
			s.Errorf(s.At, "Missing command", "The host %s has no command. Give one for the lab, or in a place.", h.Name)
		default:
			continue
		}
		return
	}
}

// checkLaunches reports the first host whose attributes contradict each other, or another host's.
func checkLaunches(s hcleval.Scope, hosts []plan.Host) {
	netdevs := map[string]string{} // by device
	var rails []plan.Host
	for i := range hosts {
		rails = append(rails, plan.Rails(&hosts[i])...)
	}
	for _, h := range rails {
		l, device := &h.Launch, h.Placement.Device
		if agentarg.Ends(l.Command) && l.AgentBinary+l.AgentPath+l.CacheDir != "" {
			s.Errorf(s.At, "No effect", "The command of %s starts the agent itself, so %s have no effect.", h.Name, hcleval.QuoteAll([]string{"agent_binary", "agent_path", "cache_dir"}))
			return
		}
		if device == "" || l.RXENetdev == "" {
			continue
		}
		if other := netdevs[device]; other != "" && other != l.RXENetdev {
			s.Errorf(s.At, "One device on two interfaces", "The device %s cannot be on both %s and %s. Give %s another device.", device, other, l.RXENetdev, h.Name)
			return
		}
		netdevs[device] = l.RXENetdev
	}
}

// dealMachines gives each host that has no machine the next one that no place has taken.
// A host whose key names a machine gets that one, or its name would mislead.
func dealMachines(s hcleval.Scope, machines []string, hosts []plan.Host) {
	taken := map[string]bool{}
	var waiting []*plan.Host
	for i := range hosts {
		if h := &hosts[i]; h.Launch.Machine == "" {
			waiting = append(waiting, h)
		} else {
			taken[withoutUser(h.Launch.Machine)] = true
		}
	}
	pool := slices.DeleteFunc(machines, func(machine string) bool { return taken[withoutUser(machine)] })
	pool, waiting = dealNamesakes(pool, waiting)
	if len(pool) < len(waiting) {
		s.Errorf(s.PlaceOf("machines"), "Too few machines", "There is none left for %s: the hosts without a place need %d, and the pool has %d.",
			waiting[len(pool)].Name, len(waiting), len(pool))
		return
	}
	for i, h := range waiting {
		h.Launch.Machine = pool[i]
	}
}

func withoutUser(machine string) string { return machine[strings.LastIndex(machine, "@")+1:] }

// dealNamesakes gives NAME[KEY] the machine KEY, and returns the machines and hosts that are left.
func dealNamesakes(pool []string, hosts []*plan.Host) ([]string, []*plan.Host) {
	byKey := map[string][]*plan.Host{}
	for _, h := range hosts {
		if _, key := plan.SplitKey(h.Name); key != "" {
			byKey[key] = append(byKey[key], h)
		}
	}
	var left []string
	for _, machine := range pool {
		if key := withoutUser(machine); len(byKey[key]) > 0 {
			byKey[key][0].Launch.Machine, byKey[key] = machine, byKey[key][1:]
		} else {
			left = append(left, machine)
		}
	}
	return left, slices.DeleteFunc(hosts, func(h *plan.Host) bool { return h.Launch.Machine != "" })
}
