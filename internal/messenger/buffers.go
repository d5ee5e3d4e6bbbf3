package messenger

import (
	"github.com/rdmactl/rdmactl/internal/ondemand"
)

// buffers is a row of equal buffers that only this host touches: receives, or staging areas.
type buffers struct {
	span
	size int // of one
	// onDemand is set if the device gives a buffer memory only until it is released.
	onDemand *ondemand.Buffers
}

// newBuffers cuts them from the private region, unless the device has them on demand.
func (b *builder) newBuffers(count, size int) (buffers, error) {
	if b.onDemand == nil || count*size == 0 {
		return buffers{span: b.private.cut(count * size), size: size}, nil
	}
	row, err := b.onDemand.RegisterBuffers(count, size)
	if err != nil {
		return buffers{}, err
	}
	return buffers{span: b.own(&row.Region), size: size, onDemand: row}, nil
}

// bytes lie within one buffer, and are good until the next call.
func (b *buffers) bytes(offset, length int) []byte {
	if b.onDemand != nil && length > 0 {
		return b.onDemand.Hold(offset, length)
	}
	return b.span.bytes(offset, length)
}

func (b *buffers) release(buffer int) {
	if b.onDemand != nil {
		b.onDemand.Release(buffer)
	}
}
