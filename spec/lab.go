package spec

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

const (
	defaultBandwidth    = 100e9
	defaultLatency      = time.Microsecond
	defaultQueueTimeout = 30 * time.Minute
)

var labSchema = &schema{
	kind: "lab", labels: []string{"kind", "name"},
	optional: append([]string{"latency", "machines", "engine", "args", "queue_timeout"}, hostAttrs...),
	blocks:   []*schema{{kind: "place", labels: []string{"host"}, optional: append([]string{"machine"}, hostAttrs...), dynamic: true}},
}

// hostAttrs are what a lab says about a host, for all of them or in a place.
var hostAttrs = slices.Concat([]string{"bandwidth", "image", "command", "rxe_netdev"}, deviceAttrs, shippingAttrs)

var (
	deviceAttrs   = []string{"device", "port", "subnet", "gid_index", "cpus", "share_device"}
	shippingAttrs = []string{"agent_binary", "agent_path", "cache_dir"}
)

// labTraits is what one kind of lab can do.
type labTraits struct {
	attrs      []string // those that it takes
	linkFaults bool
	commands   bool
}

var labKinds = map[string]labTraits{
	string(LabSim):       {attrs: []string{"bandwidth", "latency"}, linkFaults: true},
	string(LabVM):        {attrs: []string{"gid_index", "cpus"}, linkFaults: true, commands: true},
	string(LabLocal):     onDevices(nil, "rxe_netdev"),
	string(LabSSH):       onDevices(shippingAttrs, "machines", "machine", "args"),
	string(LabContainer): onDevices(nil, "engine", "image", "args", "rxe_netdev", "agent_binary", "agent_path"),
	string(LabSlurm):     onDevices(shippingAttrs, "machine", "args", "queue_timeout"),
	string(LabCommand):   onDevices(shippingAttrs, "command"),
}

// onDevices is the traits of a lab that runs on devices which are not its own.
func onDevices(common []string, own ...string) labTraits {
	return labTraits{attrs: slices.Concat(own, deviceAttrs, common), commands: true}
}

var undeclaredLabs = []string{string(LabSim), string(LabVM), string(LabLocal)}

func labKindOf(labels []string) string { return strings.ToLower(labels[0]) }

func (l *loader) knownLabKind(raw *hcl.Block) bool {
	kind := labKindOf(raw.Labels)
	_, known := labKinds[kind]
	if !known {
		l.errorf(raw.DefRange, "Unknown kind of lab", "There is no lab of kind %q.%s", kind, suggest(kind, sortedKeys(labKinds)))
	}
	return known
}

// chooseLab sets the plan's lab, and returns its block if it has one. If no lab
// can be chosen the kind stays empty. Incomplete says that a lab's block may
// have been refused already.
func (l *loader) chooseLab(labs []*block, wanted string, incomplete bool) *block {
	wanted = cty.NormalizeString(wanted)
	var names []string
	for _, b := range labs {
		if b.name() == wanted || wanted == "" && len(labs) == 1 {
			l.plan.Lab = Lab{Kind: LabKind(labKindOf(b.labels)), Name: b.name()}
			return b
		}
		names = append(names, b.name())
	}
	switch builtIn := strings.ToLower(wanted); {
	case slices.Contains(undeclaredLabs, builtIn):
		if builtIn != wanted {
			return l.chooseLab(labs, builtIn, incomplete)
		}
		l.plan.Lab = Lab{Kind: LabKind(wanted), Name: wanted}
	case incomplete:
	case wanted != "":
		l.errorf(nowhere, "Unknown lab", "There is no lab named %q.%s", wanted, suggest(wanted, slices.Compact(slices.Sorted(slices.Values(append(names, undeclaredLabs...))))))
	case len(labs) > 1:
		l.errorf(labs[1].at, "Several labs", "The spec declares the labs %s. Choose one with -lab NAME.", quoteAll(names))
	default:
		l.plan.Lab = Lab{Kind: LabSim, Name: string(LabSim)}
	}
	return nil
}

// readLabs checks every lab, and applies the chosen one to the plan.
func (l *loader) readLabs(labs []*block, chosen *block) {
	if chosen == nil && l.plan.Lab.Kind != "" {
		chosen = &block{labels: []string{string(l.plan.Lab.Kind), l.plan.Lab.Name}}
		labs = append(labs, chosen)
	}
	for _, b := range labs {
		if !l.spend(len(l.plan.Hosts), b.at) {
			return
		}
		s, before := scope{l, b, l.globals}, l.failures
		lab, hosts := readLab(s, b == chosen)
		machines := get(s, "machines", listOf(machineName)).value
		if l.failures == before && !b.damaged {
			checkLaunches(s, hosts)
			// A lab that does not fit these hosts is no reason not to run them on another.
			if b == chosen {
				requireLaunch(s, lab.Kind, hosts)
			}
			if b == chosen && lab.Kind == LabSSH {
				dealMachines(s, machines, hosts)
			}
		}
		if b == chosen {
			l.plan.Lab, l.plan.Hosts = lab, hosts
		}
	}
}

func readLab(s scope, chosen bool) (lab Lab, hosts []Host) {
	kind := labKindOf(s.labels)
	lab = Lab{Kind: LabKind(kind), Name: s.name(), Args: get(s, "args", listOf(text)).value}
	var common Host
	switch lab.Kind {
	case LabSim:
		common.Bandwidth, lab.Latency = defaultBandwidth, get(s, "latency", duration).or(defaultLatency)
	case LabContainer:
		lab.Engine = get(s, "engine", startsWithProgram(oneOrMore(text))).value
	case LabSlurm:
		lab.QueueTimeout = get(s, "queue_timeout", positiveDuration).or(defaultQueueTimeout)
	}
	applyPlace(s, kind, &common)
	for _, host := range s.plan.Hosts {
		common.Name = host.Name
		hosts = append(hosts, common)
	}

	// A place for one of a counted host refines the place for them all.
	var groups, singles []scope
	for _, p := range distinct(s.loader, s.nested("place")) {
		if _, isGroup := s.hostGroups[p.name()]; isGroup {
			groups = append(groups, p)
		} else {
			singles = append(singles, p)
		}
	}
	for _, p := range slices.Concat(groups, singles) {
		group, _, _ := strings.Cut(p.name(), "[")
		members := s.hostGroups[group]
		if _, known := s.hostIndex[p.name()]; chosen && !known && !slices.Contains(groups, p) {
			names := slices.Concat(sortedKeys(s.hostGroups), sortedKeys(s.hostIndex))
			slices.Sort(names)
			s.errorf(p.at, "Unknown host", "There is no host %q.%s", p.name(), suggest(p.name(), slices.Compact(names)))
		}
		for index, host := range members {
			if p.name() == group || p.name() == hosts[host].Name {
				count := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(index))})
				applyPlace(scope{s.loader, p.block, withNames(p.ctx, map[string]cty.Value{"count": count})}, kind, &hosts[host])
			}
		}
	}
	return lab, hosts
}

// applyPlace overrides a host with what a lab or place block says.
func applyPlace(s scope, kind string, h *Host) {
	takes := labKinds[kind].attrs
	for name, attr := range s.attrs {
		if !slices.Contains(takes, name) {
			s.errorf(attr.at, "No effect", "%s has no effect on a %s lab, which takes %s.", name, kind, quoteAll(takes))
		}
	}
	p := &h.Placement
	h.Bandwidth = get(s, "bandwidth", bitRate).or(h.Bandwidth)
	p.Device = get(s, "device", nonEmptyText).or(p.Device)
	p.Port = get(s, "port", integer(1, 255)).or(p.Port)
	p.Subnet = get(s, "subnet", subnet).or(p.Subnet)
	p.CPUs = get(s, "cpus", cpuList).or(p.CPUs)
	if index := get(s, "gid_index", integer(0, 255)); index.given() {
		p.GIDIndex = &index.value
	}
	applyLaunch(s, LabKind(kind), &h.Launch)
}

func subnet(v cty.Value) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(describe(v)))
	if err != nil {
		return prefix, expected(`a subnet such as "192.0.2.0/24"`, v)
	}
	return prefix.Masked(), nil
}

func cpuList(v cty.Value) ([]int, error) {
	cpus, err := listOf(integer(0, 8191))(v)
	if cpu, found := firstRepeat(cpus); found {
		err = fmt.Errorf("CPU %d is named twice", cpu)
	}
	return cpus, err
}
