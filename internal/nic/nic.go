// Package nic knows how real NICs differ from one another. All of it is in the one table
// of table.go, with the source of each entry. The libibverbs device, the counters, the
// simulator's nic attribute, the stand-ins and the manual's tables all read that table.
package nic

import (
	"cmp"
	"slices"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Driver is a kernel driver with its provider in libibverbs.
type Driver struct {
	Name string
	// Modules are the drivers that sysfs shows on its PCI function.
	Modules  []string
	Model    Model
	Counters Counters
	ReadBack ReadBack
	Requests Requests
	GIDs     GIDs
	Refusal  Refusal
}

// Model is one NIC of a driver, as the nic attribute names it. A real device reports
// its own limits, so these serve only the simulator and the stand-ins.
type Model struct {
	Name, Product string

	QueueDepth, SGE, RdAtomic, Inline int
	// These are 0 where the limit is not known.
	CQDepth, SRQDepth      int
	NoSRQ, NoAtomics, NoUC bool

	Source string
}

// Counters are a driver's names for what rdmactl sums.
type Counters struct {
	// RNR is the RNR events as a sender and as a receiver, in that order.
	RNR, Retransmits, Pauses Sum
	// Errors stay still on a sound fabric, as Retransmits do.
	Errors []string
	// LinkErrors do too, and point at the port's own cable.
	LinkErrors []string
	// Wrap says that those of RNR, Retransmits and Errors have 32 bits, and start again from 0.
	Wrap bool
	// NotVirtual are shown on a virtual function, and never counted there.
	NotVirtual []string

	Source string
}

// Sum is known if a port has all of All, and at least one of its counters.
type Sum struct{ All, Also []string }

// Names lists its counters.
func (s Sum) Names() []string { return slices.Concat(s.All, s.Also) }

// GIDs is how a driver fills the GID table of an Ethernet port.
type GIDs struct {
	// RoCEv1 says that each address is there twice, first for RoCE v1.
	RoCEv1 bool
	Source string
}

// Refusal says why rdmactl cannot use a driver's devices. Why is empty if it can.
type Refusal struct{ Why, Source string }

// OfModule finds the driver of a PCI function. Here and in Named, one that is not
// in the table has no deviations and no name.
func OfModule(module string) *Driver {
	return find(func(d *Driver) bool { return slices.Contains(d.Modules, module) })
}

// Named finds the driver that a device's Info names.
func Named(name string) *Driver { return find(func(d *Driver) bool { return d.Name == name }) }

// OfModel finds the driver of the model that a nic attribute names.
func OfModel(name string) *Driver {
	return find(func(d *Driver) bool { return name != "" && d.Model.Name == name })
}

var unknown Driver

func find(is func(*Driver) bool) *Driver {
	for i := range Table {
		if is(&Table[i]) {
			return &Table[i]
		}
	}
	return &unknown
}

// Ideal is the nic of a simulated host that has none of these limits.
const Ideal = "ideal"

// Models lists the values of the nic attribute.
func Models() []string {
	names := []string{Ideal}
	for i := range Table {
		if name := Table[i].Model.Name; name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Limit gives a device the limits of the driver's model, as far as those are known.
func (d *Driver) Limit(device *verbs.Info) {
	m := &d.Model
	device.Driver, device.NoAtomics = d.Name, m.NoAtomics
	device.MaxQueueDepth, device.MaxSGE, device.MaxRdAtomic = m.QueueDepth, m.SGE, m.RdAtomic
	device.MaxCQDepth, device.MaxSRQDepth = cmp.Or(m.CQDepth, device.MaxCQDepth), cmp.Or(m.SRQDepth, device.MaxSRQDepth)
	if m.NoSRQ {
		device.MaxSRQDepth = 0
	}
}
