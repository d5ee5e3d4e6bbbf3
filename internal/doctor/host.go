package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/claim"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const surveyTimeout = 2 * time.Minute

func (d *doctor) examineHosts(ctx context.Context) error {
	hosts, startErrs, err := lab.Inspect(ctx, d.lab)
	if err != nil {
		return err
	}
	n := len(hosts)
	d.hosts, d.Hosts, d.fit = hosts, make([]HostCheckup, n), make([]bool, n)
	state := make([]control.Health, n)
	callCtx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	errs := d.lab.Each(func(i int) (err error) {
		if startErrs[i] != nil {
			return startErrs[i]
		}
		if d.Hosts[i].Ports, err = hosts[i].Survey(callCtx); err == nil {
			state[i], err = hosts[i].Check(callCtx)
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
			d.examineOpenHost(i, state[i], neediest[i])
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
		for host, locked := range layout.LockedBytes(d.plan, c) {
			if locked > d.Hosts[host].LockedBytes {
				d.Hosts[host].LockedBytes, neediest[host] = locked, "case "+c.Name
			}
		}
	}
	return neediest
}

func (d *doctor) examineOpenHost(host int, state control.Health, neediest string) {
	h, device := &d.Hosts[host], &d.hosts[host].Device
	best := device.Addresses[0]
	h.Chosen = &ChosenPort{
		Device: device.Name, Port: device.Port, Address: best.String(), GIDIndex: best.GIDIndex, MTU: device.MTU, MemlockBytes: state.Memlock,
	}
	var port verbs.Port
	if at := slices.IndexFunc(h.Ports, func(p verbs.Port) bool { return p.Device == device.Name && p.Number == device.Port }); at >= 0 {
		port = h.Ports[at]
	}
	namespace, noGID := health.CheckNamespace(state, device), gidFinding(device, &port, &d.plan.Hosts[host].Placement)
	tooLowToProbe := health.CheckMemlock(state, probeLockedBytes(), "a probe")
	memlock := cmp.Or(health.CheckMemlock(state, h.LockedBytes, neediest), tooLowToProbe)
	for _, f := range []*health.Finding{namespace, noGID, sparseFinding(device, &port), memlock} {
		if f != nil {
			d.add(*f, host)
		}
	}
	d.fit[host] = health.Refusal(namespace) == nil && noGID == nil && tooLowToProbe == nil
}

func agentFinding(cause string) health.Finding {
	return health.Finding{
		Kind: health.NoAgent, Message: "No agent answers: " + cause,
		Fix: "See that the machine is up, and that the lab can start `rdmactl agent` on it.",
	}
}

// openFailures are told apart by their words, which are all that an agent sends.
// The first that matches counts, and the last matches anything.
var openFailures = []struct {
	words string
	kind  health.Kind
	fix   string
}{
	{"cannot load libibverbs", health.NoLibrary, "Install libibverbs1 and ibverbs-providers (Debian), or libibverbs (Fedora), where the agent runs."},
	{"has no provider", health.NoProvider, "Install the provider where the agent runs, and see that its file is in /etc/libibverbs.d."},
	{"no active port", health.LinkDown, "Check the cable and the switch port. On RoCE run `ip link set NETDEV up`; on InfiniBand see that a subnet manager runs."},
	{"it has no GID", health.NoUsableGID, "Give the interface an address, with `ip address add ADDRESS/LENGTH dev NETDEV`."},
	{"it has no address", health.NoUsableGID, "Remove gid_index and subnet from the lab, or set them to match an address that the port has."},
	{claim.InUse, health.DeviceBusy, "Wait for the other run to end."},
	{"", health.NoDevice, "Compare the lab's device and port with what `rdma link` shows there, and see that the agent's user can open /dev/infiniband/uverbs*. With no device, -lab vm has Soft-RoCE."},
}

func openFinding(err error) (f health.Finding) {
	for _, failure := range openFailures {
		if strings.Contains(err.Error(), failure.words) {
			f.Kind, f.Fix = failure.kind, failure.fix
			break
		}
	}
	f.Message = "Its device cannot be opened: " + err.Error()
	return f
}

// gidFinding is for a RoCE port that has only the GID which every interface gets.
func gidFinding(device *verbs.Info, port *verbs.Port, place *control.Placement) *health.Finding {
	if device.InfiniBand || place.GIDIndex != nil || slices.ContainsFunc(device.Addresses, func(a verbs.Address) bool {
		return a.GID.Is4In6() || !a.GID.IsLinkLocalUnicast()
	}) {
		return nil
	}
	return &health.Finding{
		Kind:    health.NoUsableGID,
		Message: fmt.Sprintf("Port %d of %s has no usable GID: its interface has no IP address but a link-local one.", device.Port, device.Name),
		Fix: fmt.Sprintf("Run `ip address add ADDRESS/LENGTH dev %s`. To use the link-local GID all the same, set gid_index = %d.",
			cmp.Or(port.Netdev, "NETDEV"), device.Addresses[0].GIDIndex),
	}
}

func sparseFinding(device *verbs.Info, port *verbs.Port) *health.Finding {
	for slot, gid := range port.GIDs {
		if gid.Index != slot {
			return &health.Finding{
				Kind: health.SparseGIDs, Warning: true,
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
		d.add(health.Finding{
			Kind: health.DifferentMTUs, Warning: true,
			Message: fmt.Sprintf("The active MTU is %d, and that of %s is %d. Traffic between them uses the smaller, and a program that does not will fail.",
				mtus[i], d.Hosts[hosts[mtus[0]][0]].Name, mtus[0]),
			Fix: "Give every interface one MTU, with `ip link set NETDEV mtu BYTES`. An active MTU of 4096 takes 4200 or more, on the switches too.",
		}, hosts[mtus[i]]...)
	}
}
