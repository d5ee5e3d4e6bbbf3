package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const surveyTimeout = 2 * time.Minute

func (d *doctor) examineHosts(ctx context.Context, seed uint64) error {
	hosts, startErrs, err := lab.Inspect(ctx, d.lab, seed)
	if err != nil {
		return err
	}
	d.hosts = hosts
	states := make([][]railState, len(hosts))
	callCtx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	errs := d.lab.Each(func(i int) (err error) {
		if startErrs[i] != nil {
			return startErrs[i]
		}
		if d.Hosts[i].Ports, err = hosts[i].Survey(callCtx); err == nil {
			states[i], err = askRails(callCtx, hosts[i])
		}
		if err != nil {
			d.lab.Discard(i)
		}
		return err
	})

	neediest := d.findNeeds()
	for i := range hosts {
		d.Hosts[i].Name, d.Hosts[i].Labels = d.plan.Hosts[i].Name, d.plan.Hosts[i].Labels
		var unopened *control.OpenError
		switch {
		case errors.As(errs[i], &unopened):
			d.Hosts[i].Ports = unopened.Ports
			d.add(health.CannotOpen(unopened), i)
		case errs[i] != nil:
			d.add(agentFinding(errs[i].Error()), i)
		}
	}
	for i, nic := range d.nics {
		if errs[nic.Host] == nil {
			d.examineOpenNIC(i, states[nic.Host][nic.Rail], neediest[nic.Host])
		}
	}
	d.findOddOnes()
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

// railState is what an agent says of one of its NICs.
type railState struct {
	health control.Health
	card   control.Card
}

func askRails(ctx context.Context, h lab.Host) ([]railState, error) {
	states := make([]railState, len(h.Devices))
	for rail := range states {
		var checkErr, identifyErr error
		states[rail].health, checkErr = h.Check(ctx, rail)
		states[rail].card, identifyErr = h.Identify(ctx, rail)
		if err := cmp.Or(checkErr, identifyErr); err != nil {
			return nil, err
		}
	}
	return states, nil
}

func (d *doctor) device(nic int) *verbs.Info {
	return &d.hosts[d.nics[nic].Host].Devices[d.nics[nic].Rail]
}

func (d *doctor) examineOpenNIC(nic int, rail railState, neediest *plan.Case) {
	host, state, card := d.nics[nic].Host, rail.health, rail.card
	h, n, device, placed := &d.Hosts[host], &d.NICs[nic], d.device(nic), plan.Rail(&d.plan.Hosts[host], d.nics[nic].Rail)
	best := device.Addresses[0]
	n.Chosen = &ChosenPort{
		Device: device.Name, Port: device.Port, Address: best.String(), GIDIndex: best.GIDIndex, MTU: device.MTU, MemlockBytes: state.Memlock,
	}
	h.Chosen = cmp.Or(h.Chosen, n.Chosen)
	n.software, n.Model, n.Firmware, n.Driver, n.PCIeWidth, n.PCIeSpeed = card.Software, card.Model, card.Firmware, card.Driver, card.PCIeWidth, card.PCIeSpeed
	var port verbs.Port
	if at := slices.IndexFunc(h.Ports, func(p verbs.Port) bool { return p.Device == device.Name && p.Number == device.Port }); at >= 0 {
		port = h.Ports[at]
	}
	if n.portRate = portRate(&port); d.Lab.Simulated && !d.cabling.declared() {
		n.portRate = placed.Bandwidth
	}
	namespace, noGID := health.CheckNamespace(state, device), gidFinding(device, &port, &placed.Placement)
	tooLowToProbe := health.CheckMemlock(state, probeLockedBytes(), "a probe")
	memlock := tooLowToProbe
	if state.Memlock != nil && h.LockedBytes > *state.Memlock {
		memlock = health.CheckJobMemlock(state, &layout.New(d.plan, neediest).Jobs[host], "case "+neediest.Name)
	}
	for _, f := range []*health.Finding{namespace, noGID, sparseFinding(device, &port), memlock} {
		if f != nil {
			d.addAt(*f, nic)
		}
	}
	d.fit[nic] = health.Refusal(namespace) == nil && noGID == nil && tooLowToProbe == nil
}

// portRate reads "100 Gb/sec (4X EDR)". It is 0 if the port has no such rate.
func portRate(port *verbs.Port) float64 {
	number, _, _ := strings.Cut(port.Rate, " Gb/sec")
	gigabits, _ := strconv.ParseFloat(number, 64)
	return gigabits * 1e9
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

// byLinkLayer chooses the advice that suits some hosts. InfiniBand has no interfaces, VLANs or UDP to put right.
func (d *doctor) byLinkLayer(hosts []int, onRoCE, onInfiniBand string) string {
	if slices.ContainsFunc(hosts, func(host int) bool { return !d.hosts[host].Device.InfiniBand }) {
		return onRoCE
	}
	return onInfiniBand
}
