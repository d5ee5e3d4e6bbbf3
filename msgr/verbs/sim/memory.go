package sim

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/ondemand"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/simlimit"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Addresses are made up, so that they are the same in every run: the bits
// above offsetBits number the region, from 1. Numbers are never reused.
const offsetBits = simlimit.RegionBits

type region struct {
	handle     *verbs.Region // nil once deregistered
	size       uint64
	bytes      []byte
	buffers    *ondemand.Buffers // in place of bytes
	lkey, rkey uint32
	access     verbs.Access
	mapped     bool
}

// Register implements [verbs.Device]. Nothing is pinned, so a page costs memory
// only once it is touched.
func (d *Device) Register(size int, access verbs.Access) (*verbs.Region, error) {
	if access&verbs.HugePages != 0 {
		return nil, fmt.Errorf("register memory on %s: the simulator translates no addresses, so it has no huge pages", d.name)
	}
	if err := d.admitRegion(size); err != nil {
		return nil, err
	}
	bytes, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("register memory on %s: map %s: %w", d.name, quantity.FormatBytes(int64(size)), err)
	}
	return d.addRegion(region{handle: &verbs.Region{Bytes: bytes}, size: uint64(size), bytes: bytes, access: access, mapped: true}), nil
}

func (d *Device) admitRegion(size int) error {
	if size > simlimit.RegionBytes {
		return fmt.Errorf("register memory on %s: the size is %s, and must be at most %s",
			d.name, quantity.FormatBytes(int64(size)), quantity.FormatBytes(simlimit.RegionBytes))
	}
	return d.admit("register memory", limit{"the size", size, 1, simlimit.RegionBytes})
}

// addRegion gives a region its address and its keys, which differ by device and by use, so that a mix-up fails.
func (d *Device) addRegion(r region) *verbs.Region {
	number := uint32(len(d.regions) + 1)
	r.lkey = number<<12 | uint32(d.index%1024)<<2
	r.rkey = r.lkey | 2
	r.handle.Addr, r.handle.LKey, r.handle.RKey = uint64(number)<<offsetBits, r.lkey, r.rkey
	d.regions = append(d.regions, r)
	d.open++
	return r.handle
}

// Deregister implements [verbs.Device].
func (d *Device) Deregister(handle *verbs.Region) error {
	var r *region
	if handle != nil {
		r, _ = d.regionOf(handle.Addr, 0)
	}
	if r == nil || r.handle != handle {
		return fmt.Errorf("deregister memory: the region is not registered on %s", d.name)
	}
	bytes, mapped := r.bytes, r.mapped
	*r, handle.Bytes = region{}, nil
	d.open--
	d.fabric.deregistered++
	if !mapped {
		return nil
	}
	if err := unix.Munmap(bytes); err != nil {
		return fmt.Errorf("deregister memory on %s: %w", d.name, err)
	}
	return nil
}

// regionOf returns the one region that has all of a range, or nil, and where in it the range starts.
func (d *Device) regionOf(addr uint64, length uint32) (*region, int) {
	index, start := addr>>offsetBits-1, addr&(1<<offsetBits-1)
	if index >= uint64(len(d.regions)) {
		return nil, 0
	}
	r := &d.regions[index]
	if r.handle == nil || start+uint64(length) > r.size {
		return nil, 0
	}
	return r, int(start)
}

// locate returns a range of memory and the one region that holds it all, or nil.
func (d *Device) locate(addr uint64, length uint32) (*region, []byte) {
	r, start := d.regionOf(addr, length)
	if r == nil {
		return nil, nil
	}
	if r.buffers == nil {
		return r, r.bytes[start:][:length]
	}
	if held := r.buffers.Held(start, int(length)); held != nil {
		return r, held
	}
	return nil, nil
}

// landing returns the first length bytes of a receive buffer, if its key and bounds are right.
func (d *Device) landing(buffer verbs.SGE, length int) ([]byte, bool) {
	r, start := d.regionOf(buffer.Addr, buffer.Length)
	switch {
	case r == nil || r.lkey != buffer.LKey:
		return nil, false
	case r.buffers != nil:
		return r.buffers.Hold(start, length), true
	}
	return r.bytes[start:][:length], true
}

// local returns the memory that piece names, if its key and bounds are right.
func (d *Device) local(piece verbs.SGE) ([]byte, bool) {
	r, bytes := d.locate(piece.Addr, piece.Length)
	return bytes, r != nil && r.lkey == piece.LKey
}

// exposed returns the memory that a peer names, if it has that right to it.
func (d *Device) exposed(at verbs.RemoteAddr, length uint32, right verbs.Access) ([]byte, bool) {
	r, bytes := d.locate(at.Addr, length)
	return bytes, r != nil && r.rkey == at.RKey && r.access&right != 0
}

// landed tells a poller that may be spinning on the memory that a peer has written to.
func (d *Device) landed(at verbs.RemoteAddr) {
	if r, _ := d.locate(at.Addr, 0); r != nil && r.access&verbs.Polled != 0 && d.onCompletion != nil {
		d.onCompletion()
	}
}
