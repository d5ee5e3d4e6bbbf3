// Package simhatch lets rdmactl's own lab reach the parts of a simulated device that its users cannot.
package simhatch

// Controls are those parts.
type Controls interface {
	// Imitate gives a new device the limits and the message rate of a NIC, such as "connectx5".
	// docs/nics.md lists them. With "ideal" or no name, it stays as it is.
	Imitate(model string) error
	// Impaired counts the packets that impairments have dropped and delayed on the device's link.
	Impaired() (dropped, delayed uint64)
}

// Hatch has no exported member, so a public device can embed one and show its users nothing.
type Hatch struct{ controls Controls }

// New returns the one for a device to embed.
func New(controls Controls) Hatch { return Hatch{controls} }

func (h Hatch) opened() Controls { return h.controls }

// Open takes a device that embeds a Hatch.
func Open(device interface{ opened() Controls }) Controls { return device.opened() }
