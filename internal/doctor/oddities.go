package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// trait is something in which NICs of one model should be alike.
type trait struct {
	name, fix string
	of        func(*NICCheckup) string // empty if it is not known
}

var (
	model  = trait{"model", "See that it is the NIC that was ordered.", func(n *NICCheckup) string { return n.Model }}
	traits = []trait{
		{"firmware", "Flash the firmware that the others have.", func(n *NICCheckup) string { return n.Firmware }},
		{"driver", "Install the driver and the kernel that the others have.", func(n *NICCheckup) string { return n.Driver }},
		{"PCIe width", "Reseat the card, and see that its slot has all its lanes.", func(n *NICCheckup) string {
			if n.PCIeWidth == 0 {
				return ""
			}
			return fmt.Sprint("x", n.PCIeWidth)
		}},
		{"PCIe speed", "Reseat the card, and look at the slot's generation and power saving in the BIOS.", func(n *NICCheckup) string { return n.PCIeSpeed }},
		{"port rate", "Swap the cable, and look at the speed that the switch's port is set to.", func(n *NICCheckup) string {
			if n.portRate == 0 || n.Model == "" {
				return ""
			}
			return quantity.FormatBitRate(n.portRate)
		}},
	}
)

// groupBy has the NICs by a value, the commonest first. It leaves out those whose value is the zero one.
func groupBy[T cmp.Ordered](nics []int, valueOf func(nic int) T) (groups [][]int) {
	var none T
	byValue := map[T][]int{}
	for _, nic := range nics {
		if value := valueOf(nic); value != none {
			byValue[value] = append(byValue[value], nic)
		}
	}
	return slices.SortedFunc(maps.Values(byValue), func(a, b []int) int { return cmp.Or(len(b)-len(a), cmp.Compare(valueOf(b[0]), valueOf(a[0]))) })
}

// findOddOnes names the NICs that differ from most. Each rail may have a model of its own.
func (d *doctor) findOddOnes() {
	var open []int
	for i := range d.NICs {
		if d.NICs[i].Chosen != nil {
			open = append(open, i)
		}
	}
	d.compareMTUs(open)
	for _, onRail := range groupBy(open, func(nic int) int { return d.nics[nic].Rail + 1 }) {
		d.compare(model, onRail)
	}
	for _, alike := range groupBy(open, func(nic int) string { return cmp.Or(d.NICs[nic].Model, "unknown") }) {
		for _, t := range traits {
			d.compare(t, alike)
		}
	}
}

func (d *doctor) compare(t trait, nics []int) {
	valueOf := func(nic int) string { return t.of(&d.NICs[nic]) }
	groups := groupBy(nics, valueOf)
	for i := 1; i < len(groups); i++ {
		d.addAt(health.Finding{
			Kind: health.OddOneOut, Warning: true, Fix: t.fix,
			Message: fmt.Sprintf("The %s is %s, and that of %s, such as %s, is %s.",
				t.name, valueOf(groups[i][0]), quantity.FormatCount(len(groups[0]), "other NIC"), d.NICs[groups[0][0]].Name, valueOf(groups[0][0])),
		}, groups[i]...)
	}
}

func (d *doctor) compareMTUs(nics []int) {
	mtu := func(nic int) int { return d.NICs[nic].Chosen.MTU }
	groups := groupBy(nics, mtu)
	for i := 1; i < len(groups); i++ {
		d.addAt(health.Finding{
			Kind: health.DifferentMTUs, Warning: true,
			Message: fmt.Sprintf("The active MTU is %d, and that of %s is %d. Traffic between them uses the smaller, and a program that does not will fail.",
				mtu(groups[i][0]), d.NICs[groups[0][0]].Name, mtu(groups[0][0])),
			Fix: d.byLinkLayer(d.hostsOf(groups[i]),
				"Give every interface one MTU, with `ip link set NETDEV mtu BYTES`. An active MTU of 4096 takes 4200 or more, on the switches too.",
				"Give every port one MTU, in the settings of the subnet manager and the switches."),
		}, groups[i]...)
	}
}

// countErrors adds what rose in one run. Where packets were lost, the transport's counters rise
// at both ends, wherever the fault is. Those of the port still point at the NIC's own cable.
func (n *NICCheckup) countErrors(risen verbs.Counters, lossy bool) {
	for name, count := range risen {
		if count == 0 || !counters.IsError(name) {
			continue
		}
		if n.Errors == nil {
			n.Errors = map[string]uint64{}
		}
		n.Errors[name] += count
		n.ownErrors = n.ownErrors || !lossy || counters.IsPortError(name)
	}
}

func (d *doctor) findRisingErrors() {
	for i := range d.NICs {
		if n := &d.NICs[i]; n.ownErrors {
			d.addAt(health.Finding{
				Kind: health.RisingErrors, Warning: true, Message: fmt.Sprintf("Error counters rose during the probes: %s.", FormatErrors(n)),
				Fix: "Clean, reseat or swap the cable and its transceivers, and see whether they still rise.",
			}, i)
		}
	}
}

// FormatErrors is as in "symbol_error +3, port_rcv_errors +1".
func FormatErrors(n *NICCheckup) string {
	var each []string
	for _, name := range slices.Sorted(maps.Keys(n.Errors)) {
		each = append(each, fmt.Sprintf("%s +%d", name, n.Errors[name]))
	}
	return strings.Join(each, ", ")
}
