package sim

import (
	"github.com/rdmactl/rdmactl/internal/ondemand"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// offer lets rdmactl's own traffic find a device's onDemand. The alias keeps the field's name unexported.
type offer = ondemand.Offer

// onDemand is a device, as an [ondemand.Memory].
type onDemand Device

// constant identifies the bytes that some regions share.
type constant struct {
	seed uint64
	size int
}

func (m *onDemand) RegisterBuffers(count, size int) (*ondemand.Buffers, error) {
	d := (*Device)(m)
	if err := d.admitRegion(count * size); err != nil {
		return nil, err
	}
	buffers := d.fabric.blocks.NewBuffers(count, size)
	d.addRegion(region{handle: &buffers.Region, size: uint64(count * size), buffers: buffers, access: verbs.LocalOnly})
	return buffers, nil
}

func (m *onDemand) RegisterConstant(seed uint64, size int, fill func([]byte)) (*verbs.Region, error) {
	d, key := (*Device)(m), constant{seed, size}
	if err := d.admitRegion(size); err != nil {
		return nil, err
	}
	bytes := d.fabric.constants[key]
	if bytes == nil {
		bytes = make([]byte, size)
		fill(bytes)
		d.fabric.constants[key] = bytes
	}
	return d.addRegion(region{handle: &verbs.Region{Bytes: bytes}, size: uint64(size), bytes: bytes, access: verbs.LocalOnly}), nil
}
