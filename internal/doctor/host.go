package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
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
			state[i], err = hosts[i].Check(callCtx, 0)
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
			d.add(health.CannotOpen(unopened), i)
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
func (d *doctor) findNeeds() []*plan.Case {
	neediest := make([]*plan.Case, len(d.Hosts))
	for i := range d.plan.Cases {
		c := &d.plan.Cases[i]
		for host, locked := range layout.LockedBytes(d.plan, c) {
			if locked > d.Hosts[host].LockedBytes {
				d.Hosts[host].LockedBytes, neediest[host] = locked, c
			}
		}
	}
	return neediest
}

func (d *doctor) examineOpenHost(host int, state control.Health, neediest *plan.Case) {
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
	memlock := tooLowToProbe
	if state.Memlock != nil && h.LockedBytes > *state.Memlock {
		memlock = health.CheckJobMemlock(state, &layout.New(d.plan, neediest).Jobs[host], "case "+neediest.Name)
	}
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
			Fix: d.byLinkLayer(hosts[mtus[i]],
				"Give every interface one MTU, with `ip link set NETDEV mtu BYTES`. An active MTU of 4096 takes 4200 or more, on the switches too.",
				"Give every port one MTU, in the settings of the subnet manager and the switches."),
		}, hosts[mtus[i]]...)
	}
}

// byLinkLayer chooses the advice that suits some hosts. InfiniBand has no interfaces, VLANs or UDP to put right.
func (d *doctor) byLinkLayer(hosts []int, onRoCE, onInfiniBand string) string {
	if slices.ContainsFunc(hosts, func(host int) bool { return !d.hosts[host].Device.InfiniBand }) {
		return onRoCE
	}
	return onInfiniBand
}
