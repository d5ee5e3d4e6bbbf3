// Package ondemand is registered memory that costs only what is in flight. A simulated device
// offers it to rdmactl's own traffic, which says when it has finished with a buffer. The verbs
// have no such call, so what anyone else registers is ordinary memory that keeps its content.
package ondemand

import "github.com/rdmactl/rdmactl/msgr/verbs"

// Memory registers regions for local use. The device's Deregister takes them back.
type Memory interface {
	// RegisterBuffers makes a region of count buffers, with size bytes in each.
	RegisterBuffers(count, size int) (*Buffers, error)
	// RegisterConstant makes a region that nobody may write to. All that have one seed and size
	// share their bytes, so fill is called only for the first.
	RegisterConstant(seed uint64, size int, fill func([]byte)) (*verbs.Region, error)
}

// Offer has no exported member, so a public device can embed one and show its users nothing.
type Offer struct {
	device verbs.Device
	memory Memory
}

// NewOffer returns the one for a device to embed.
func NewOffer(device verbs.Device, memory Memory) Offer { return Offer{device, memory} }

func (o *Offer) offered() *Offer { return o }

// Of is nil unless the device itself makes the offer. A wrapper must see every region and its bytes.
func Of(device verbs.Device) Memory {
	if d, ok := device.(interface{ offered() *Offer }); ok && d.offered().device == device {
		return d.offered().memory
	}
	return nil
}
