package control

import "github.com/rdmactl/rdmactl/msgr/verbs"

// Health is what would keep an open device from carrying a case. It is cheap to take.
type Health struct {
	// Memlock is the most that the agent may lock, or nil if no limit binds it.
	Memlock *int64
	Network Network
}

// Card is what a NIC is. A field that the kernel does not give is empty.
type Card struct {
	Software  bool   // it is Soft-RoCE
	Model     string // its PCI vendor and device, and its board
	Firmware  string
	Driver    string // with its version
	PCIeWidth int    // in lanes
	PCIeSpeed string
}

// Network says how a device stands to the agent's network namespace.
type Network int

// The states of a network.
const (
	NetworkUsable Network = iota
	// NetworkApart is Soft-RoCE on an interface that the agent cannot see. Verbs
	// may work, and sockets on its addresses do not.
	NetworkApart
	// NetworkDeaf is Soft-RoCE on an interface of a namespace where it does not listen.
	NetworkDeaf
)

// OpenError is that of an agent which answers, but cannot open its device.
type OpenError struct {
	error
	Ports []verbs.Port // what its host has
}
