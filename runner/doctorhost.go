package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/claim"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/spec"
)

// checkHosts is the doctor's cheap part, which every run on a real lab starts with.
func (t *trial) checkHosts(ctx context.Context) error {
	if t.plan.Lab.Kind == spec.LabSim {
		return nil
	}
	return t.each(ctx, checking, func(ctx context.Context, i int) error {
		health, err := t.hosts[i].Check(ctx)
		if err != nil {
			return err
		}
		errs := []error{memlockFinding(health, t.jobs[i].LockedBytes(), "this case").asError()}
		if len(t.jobs[i].Traffic) > 0 || slices.ContainsFunc(t.programs, func(p program) bool { return p.Host == i }) {
			errs = append(errs, namespaceFinding(health, &t.hosts[i].Device).asError())
		}
		return errors.Join(errs...)
	})
}

func (f *Finding) asError() error {
	if f == nil || f.Warning {
		return nil
	}
	return fmt.Errorf("%s %s", f.Message, f.Fix)
}

func (d *doctor) examineHosts(ctx context.Context) error {
	hosts, startErrs, err := lab.Inspect(ctx, d.lab)
	if err != nil {
		return err
	}
	n := len(hosts)
	d.hosts, d.Hosts, d.fit = hosts, make([]HostCheckup, n), make([]bool, n)
	health := make([]control.Health, n)
	callCtx, cancel := context.WithTimeout(ctx, reporting.timeout)
	defer cancel()
	errs := d.lab.Each(func(i int) (err error) {
		if startErrs[i] != nil {
			return startErrs[i]
		}
		if d.Hosts[i].Ports, err = hosts[i].Survey(callCtx); err == nil {
			health[i], err = hosts[i].Check(callCtx)
		}
		if err != nil {
			d.lab.Discard(i)
		}
		return err
	})

	neediest := d.findNeeds()
	for i := range hosts {
		d.Hosts[i].Name = d.plan.Hosts[i].Name
		var unopened *control.OpenError
		switch {
		case errors.As(errs[i], &unopened):
			d.Hosts[i].Ports = unopened.Ports
			d.add(openFinding(unopened), i)
		case errs[i] != nil:
			d.add(agentFinding(errs[i].Error()), i)
		default:
			d.examineOpenHost(i, health[i], neediest[i])
		}
	}
	d.compareMTUs()
	return ctx.Err()
}

// findNeeds fills in each host's locked memory, and returns the cases that set it.
func (d *doctor) findNeeds() []string {
	neediest := make([]string, len(d.Hosts))
	for i := range d.plan.Cases {
		c := &d.plan.Cases[i]
		for host, locked := range LockedBytes(d.plan, c) {
			if locked > d.Hosts[host].LockedBytes {
				d.Hosts[host].LockedBytes, neediest[host] = locked, "case "+c.Name
			}
		}
	}
	return neediest
}

func (d *doctor) examineOpenHost(host int, health control.Health, neediest string) {
	h, device := &d.Hosts[host], &d.hosts[host].Device
	best := device.Addresses[0]
	h.Chosen = &ChosenPort{
		Device: device.Name, Port: device.Port, Address: best.String(), GIDIndex: best.GIDIndex, MTU: device.MTU, MemlockBytes: health.Memlock,
	}
	var port verbs.Port
	if at := slices.IndexFunc(h.Ports, func(p verbs.Port) bool { return p.Device == device.Name && p.Number == device.Port }); at >= 0 {
		port = h.Ports[at]
	}
	namespace, noGID := namespaceFinding(health, device), gidFinding(device, &port, &d.plan.Hosts[host].Placement)
	tooLowToProbe := memlockFinding(health, probeLockedBytes(), "a probe")
	memlock := cmp.Or(memlockFinding(health, h.LockedBytes, neediest), tooLowToProbe)
	for _, f := range []*Finding{namespace, noGID, sparseFinding(device, &port), memlock} {
		if f != nil {
			d.add(*f, host)
		}
	}
	d.fit[host] = namespace.asError() == nil && noGID == nil && tooLowToProbe == nil
}

func agentFinding(cause string) Finding {
	return Finding{
		Kind: FindingNoAgent, Message: "No agent answers: " + cause,
		Fix: "See that the machine is up, and that the lab can start `rdmactl agent` on it.",
	}
}

// openFailures are told apart by their words, which are all that an agent sends.
// The first that matches counts, and the last matches anything.
var openFailures = []struct {
	words string
	kind  FindingKind
	fix   string
}{
	{"cannot load libibverbs", FindingNoLibrary, "Install libibverbs1 and ibverbs-providers (Debian), or libibverbs (Fedora), where the agent runs."},
	{"has no provider", FindingNoProvider, "Install the provider where the agent runs, and see that its file is in /etc/libibverbs.d."},
	{"no active port", FindingLinkDown, "Check the cable and the switch port. On RoCE run `ip link set NETDEV up`; on InfiniBand see that a subnet manager runs."},
	{"it has no GID", FindingNoUsableGID, "Give the interface an address, with `ip address add ADDRESS/LENGTH dev NETDEV`."},
	{"it has no address", FindingNoUsableGID, "Remove gid_index and subnet from the lab, or set them to match an address that the port has."},
	{claim.InUse, FindingDeviceBusy, "Wait for the other run to end."},
	{"", FindingNoDevice, "Compare the lab's device and port with what `rdma link` shows there, and see that the agent's user can open /dev/infiniband/uverbs*. With no device, -lab vm has Soft-RoCE."},
}

func openFinding(err error) (f Finding) {
	for _, failure := range openFailures {
		if strings.Contains(err.Error(), failure.words) {
			f.Kind, f.Fix = failure.kind, failure.fix
			break
		}
	}
	f.Message = "Its device cannot be opened: " + err.Error()
	return f
}

func memlockFinding(health control.Health, need int64, by string) *Finding {
	if health.Memlock == nil || need <= *health.Memlock {
		return nil
	}
	return &Finding{
		Kind:    FindingMemlock,
		Message: fmt.Sprintf("The memlock limit is %s, and %s locks %s.", quantity.FormatBytes(*health.Memlock), by, quantity.FormatBytes(need)),
		Fix: "Raise the hard limit (memlock in /etc/security/limits.conf, LimitMEMLOCK=infinity for a systemd service such as slurmd, " +
			"--ulimit memlock=-1:-1 for a container), or lower qp.recv_depth or segmentation.size.",
	}
}

func namespaceFinding(health control.Health, device *verbs.Info) *Finding {
	switch health.Network {
	case control.NetworkDeaf:
		return &Finding{
			Kind:    FindingNamespace,
			Message: device.Name + " is Soft-RoCE on an interface in a private network namespace, where it receives nothing.",
			Fix:     "Make the device on an interface of the machine's first namespace, and run the agent there too (--network host for a container).",
		}
	case control.NetworkApart:
		return &Finding{
			Kind: FindingNamespace, Warning: true,
			Message: "The agent is in a private network namespace, apart from the interface of " + device.Name + ", so tcp and rdma_cm cannot use its address.",
			Fix:     "Run the agent in the machine's first namespace (--network host for a container).",
		}
	}
	return nil
}

// gidFinding is for a RoCE port that has only the GID which every interface gets.
func gidFinding(device *verbs.Info, port *verbs.Port, place *task.Placement) *Finding {
	if device.InfiniBand || place.GIDIndex != nil || slices.ContainsFunc(device.Addresses, func(a verbs.Address) bool {
		return a.GID.Is4In6() || !a.GID.IsLinkLocalUnicast()
	}) {
		return nil
	}
	return &Finding{
		Kind:    FindingNoUsableGID,
		Message: fmt.Sprintf("Port %d of %s has no usable GID: its interface has no IP address but a link-local one.", device.Port, device.Name),
		Fix: fmt.Sprintf("Run `ip address add ADDRESS/LENGTH dev %s`. To use the link-local GID all the same, set gid_index = %d.",
			cmp.Or(port.Netdev, "NETDEV"), device.Addresses[0].GIDIndex),
	}
}

func sparseFinding(device *verbs.Info, port *verbs.Port) *Finding {
	for slot, gid := range port.GIDs {
		if gid.Index != slot {
			return &Finding{
				Kind: FindingSparseGIDs, Warning: true,
				Message: fmt.Sprintf("The GID table of %s has a hole at index %d, and the address in use is at index %d. A program with a fixed index may miss it.",
					device.Name, slot, device.Addresses[0].GIDIndex),
				Fix: "Give programs host.NAME.gid_index, and set no gid_index in the lab. Removing the interface's addresses and adding them again closes the hole.",
			}
		}
	}
	return nil
}

// compareMTUs names the hosts whose MTU is not the commonest.
func (d *doctor) compareMTUs() {
	hosts := map[int][]int{}
	for i, h := range d.Hosts {
		if h.Chosen != nil {
			hosts[h.Chosen.MTU] = append(hosts[h.Chosen.MTU], i)
		}
	}
	mtus := slices.SortedFunc(maps.Keys(hosts), func(a, b int) int { return cmp.Or(len(hosts[b])-len(hosts[a]), b-a) })
	for i := 1; i < len(mtus); i++ {
		d.add(Finding{
			Kind: FindingDifferentMTUs, Warning: true,
			Message: fmt.Sprintf("The active MTU is %d, and that of %s is %d. Traffic between them uses the smaller, and a program that does not will fail.",
				mtus[i], d.Hosts[hosts[mtus[0]][0]].Name, mtus[0]),
			Fix: "Give every interface one MTU, with `ip link set NETDEV mtu BYTES`. An active MTU of 4096 takes 4200 or more, on the switches too.",
		}, hosts[mtus[i]]...)
	}
}
