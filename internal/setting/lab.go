package setting

import (
	"net/netip"
	"slices"
	"strconv"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/plan"
)

type (
	ofLab[V any]  = Attribute[plan.Lab, V]
	ofHost[V any] = Attribute[plan.Host, V]
)

var (
	onSim     = []plan.LabKind{plan.LabSim}
	onDevices = []plan.LabKind{plan.LabLocal, plan.LabSSH, plan.LabContainer, plan.LabSlurm, plan.LabCommand}
	onReal    = append([]plan.LabKind{plan.LabVM}, onDevices...)
	shipping  = []plan.LabKind{plan.LabSSH, plan.LabContainer, plan.LabSlurm, plan.LabCommand}
)

// TakenBy is a test for Table.Where.
func TakenBy(kind plan.LabKind) func(Description) bool {
	return func(d Description) bool { return slices.Contains(d.Labs, kind) }
}

// Machines is the pool of an ssh lab.
var Machines = ofLab[[]string]{
	Name: "machines", Type: Type[[]string]{Name: "one or a list", Parse: machineList}, Labs: []plan.LabKind{plan.LabSSH},
	Doc: "Names or [ranges](inventory.md#ranges-of-names). A host whose key is among them gets that one, and the rest are assigned in order of declaration. Too few is an error; name one twice to use it twice",
}

// Lab is the attributes that only a lab block has.
var Lab = Table[plan.Lab]{"lab", []Setting[plan.Lab]{
	ofLab[time.Duration]{
		Name: "latency", Type: duration, Default: "1us", Labs: onSim, Doc: "One way between hosts",
		Field: func(l *plan.Lab) *time.Duration { return &l.Latency },
	},
	Machines,
	ofLab[[]string]{
		Name: "args", Type: Type[[]string]{Name: "list", Parse: hcleval.ListOf(hcleval.Text)},
		Labs: []plan.LabKind{plan.LabSSH, plan.LabContainer, plan.LabSlurm}, Doc: "More arguments for `ssh`, the engine's `run`, or `salloc`",
		Field: func(l *plan.Lab) *[]string { return &l.Args },
	},
	ofLab[[]string]{
		Name: "engine", Type: Type[[]string]{Name: "one or a list", Parse: hcleval.StartsWithProgram(hcleval.OneOrMore(hcleval.Text))},
		Otherwise: "`podman`, or else `docker`", Labs: []plan.LabKind{plan.LabContainer}, Doc: "A program, and its global flags",
		Field: func(l *plan.Lab) *[]string { return &l.Engine },
	},
	ofLab[time.Duration]{
		Name: "queue_timeout", Type: positiveDuration, Default: "30m", Labs: []plan.LabKind{plan.LabSlurm}, Doc: "How long to wait for an allocation",
		Field: func(l *plan.Lab) *time.Duration { return &l.QueueTimeout },
	},
}}

// Machine is the one attribute of a place that a lab block cannot give to all hosts.
var Machine = ofHost[string]{
	Name: "machine", WholeHost: true, Type: text(machineName), Otherwise: "the next one", Labs: []plan.LabKind{plan.LabSSH, plan.LabSlurm},
	Doc:   "Only in a `place`. That machine is no longer assigned to other hosts, though two places may name it. On `slurm` it is the name of one node",
	Field: func(h *plan.Host) *string { return &h.Launch.Machine },
}

// Place is what a lab says about a host: in a place block, or in the lab block for all hosts.
var Place = Table[plan.Host]{"place", []Setting[plan.Host]{
	Machine,
	ofHost[string]{
		Name: "image", WholeHost: true, Type: text(operand("the name of an image")), Otherwise: "required", Labs: []plan.LabKind{plan.LabContainer},
		Doc:   "The image that the host's container runs",
		Field: func(h *plan.Host) *string { return &h.Launch.Image },
	},
	ofHost[[]string]{
		Name: "command", WholeHost: true, Type: commandLine, Otherwise: "required", Labs: []plan.LabKind{plan.LabCommand},
		Doc:   "A program that leads to the host, and its arguments",
		Field: func(h *plan.Host) *[]string { return &h.Launch.Command },
	},
	ofHost[string]{
		Name: "agent_binary", WholeHost: true, Type: text(hcleval.NonEmptyText), Otherwise: "this program", Labs: shipping,
		Doc:   "A file on the controller's machine, from the current directory, to use as the agent. Or a directory of [archives](#archives)",
		Field: func(h *plan.Host) *string { return &h.Launch.AgentBinary },
	},
	ofHost[string]{
		Name: "agent_path", WholeHost: true, Type: text(remotePath), Labs: shipping, Doc: "A program that is on the host's machine already. Nothing is shipped",
		Field: func(h *plan.Host) *string { return &h.Launch.AgentPath },
	},
	ofHost[string]{
		Name: "cache_dir", WholeHost: true, Type: text(remotePath), Otherwise: "see below", Labs: []plan.LabKind{plan.LabSSH, plan.LabSlurm, plan.LabCommand},
		Doc:   "Where the shipped agent is kept. Not with `agent_path`",
		Field: func(h *plan.Host) *string { return &h.Launch.CacheDir },
	},
	ofHost[string]{
		Name: "rxe_netdev", ByRail: true, Type: text(operand("the name of a network interface")), Labs: []plan.LabKind{plan.LabLocal, plan.LabContainer},
		Doc:   "Use Soft-RoCE on this network interface, adding it if need be",
		Field: func(h *plan.Host) *string { return &h.Launch.RXENetdev },
	},
	ofHost[bool]{
		Name: "share_device", WholeHost: true, Type: boolean, Default: "false", Labs: onDevices, Doc: "See [Two runs on one device](#two-runs-on-one-device)",
		Field: func(h *plan.Host) *bool { return &h.Launch.ShareDevice },
	},
	ofHost[float64]{
		Name: "bandwidth", ByRail: true, Type: bitRate, Default: "100Gbit/s", Labs: onSim,
		Doc:   "Of the host's link",
		Field: func(h *plan.Host) *float64 { return &h.Bandwidth },
	},
	ofHost[string]{
		Name: "nic", ByRail: true, Type: oneOf(nic.Models()...), Otherwise: "`\"ideal\"`", Labs: onSim, Doc: "The [NIC](nics.md#on-the-simulator) whose limits and message rate the host has",
		Field: func(h *plan.Host) *string { return &h.Model },
	},
	ofHost[string]{
		Name: "device", ByRail: true, Type: text(deviceName), Otherwise: "automatic", Labs: onDevices,
		Doc:   "The RDMA device, or a device and its port, as in `\"mlx5_0:1\"`. See [which a host gets](#which-device-a-host-gets)",
		Field: func(h *plan.Host) *string { return &h.Placement.Device },
	},
	ofHost[int]{
		Name: "port", ByRail: true, Type: count(1, 255), Otherwise: "the first active one", Labs: onDevices, Doc: "The device's port",
		Field: func(h *plan.Host) *int { return &h.Placement.Port },
	},
	ofHost[netip.Prefix]{
		Name: "subnet", ByRail: true, Type: Type[netip.Prefix]{Name: "text", Parse: subnet}, Otherwise: "any", Labs: onDevices,
		Doc:   "Use a device, a port and an address within it, as in `\"192.0.2.0/24\"`",
		Field: func(h *plan.Host) *netip.Prefix { return &h.Placement.Subnet },
	},
	ofHost[*int]{
		Name: "gid_index", ByRail: true, Type: optional(count(0, 255)), Otherwise: "automatic", Labs: onReal, Doc: "Use the address at this index of the port's GID table",
		Field: func(h *plan.Host) **int { return &h.Placement.GIDIndex },
	},
	ofHost[uint16]{
		Name: "pkey", ByRail: true, Type: partitionKey, Otherwise: "automatic", Labs: onDevices, Doc: "Use this InfiniBand [partition](nics.md#partitions), as in `\"0x8001\"`",
		Field: func(h *plan.Host) *uint16 { return &h.Placement.PKey },
	},
	CPUs,
}}

// CPUs is the one attribute of a place that a host's rails share out.
var CPUs = ofHost[[]int]{
	Name: "cpus", Type: Type[[]int]{Name: "list", Parse: cpuList}, Otherwise: "one poller, not pinned", Labs: onReal, Doc: "One pinned poller on each. A host's [rails](rails.md#pollers-and-memory) share them",
	Field: func(h *plan.Host) *[]int { return &h.Placement.CPUs },
}

// optional is for a number whose zero is a value like any other.
func optional(t Type[int]) Type[*int] {
	return Type[*int]{
		Name: t.Name, Range: t.Range, Show: func(n *int) string { return strconv.Itoa(*n) },
		Parse: func(v cty.Value) (*int, error) {
			n, err := t.Parse(v)
			return &n, err
		},
	}
}
