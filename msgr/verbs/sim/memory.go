package sim

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/simlimit"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Addresses are made up, so that they are the same in every run: the bits
// above offsetBits number the region, from 1. Numbers are never reused.
const offsetBits = simlimit.RegionBits

type region struct {
	handle     *verbs.Region // nil once deregistered
	bytes      []byte
	lkey, rkey uint32
	access     verbs.Access
}

// Register implements [verbs.Device]. Nothing is pinned, so a page costs memory
// only once it is touched.
func (d *Device) Register(size int, access verbs.Access) (*verbs.Region, error) {
	if access&verbs.HugePages != 0 {
		return nil, fmt.Errorf("register memory on %s: the simulator translates no addresses, so it has no huge pages", d.name)
	}
	if size > simlimit.RegionBytes {
		return nil, fmt.Errorf("register memory on %s: the size is %s, and must be at most %s",
			d.name, quantity.FormatBytes(int64(size)), quantity.FormatBytes(simlimit.RegionBytes))
	}
	if err := d.admit("register memory", limit{"the size", size, 1, simlimit.RegionBytes}); err != nil {
		return nil, err
	}
	bytes, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, fmt.Errorf("register memory on %s: map %s: %w", d.name, quantity.FormatBytes(int64(size)), err)
	}
	// Keys differ by device and by use, so that a mix-up fails.
	number := uint32(len(d.regions) + 1)
	lkey := number<<12 | uint32(d.index%1024)<<2
	handle := &verbs.Region{Bytes: bytes, Addr: uint64(number) << offsetBits, LKey: lkey, RKey: lkey | 2}
	d.regions = append(d.regions, region{handle, bytes, handle.LKey, handle.RKey, access})
	d.open++
	return handle, nil
}

// Deregister implements [verbs.Device].
func (d *Device) Deregister(handle *verbs.Region) error {
	var r *region
	if handle != nil {
		r, _ = d.locate(handle.Addr, 0)
	}
	if r == nil || r.handle != handle {
		return fmt.Errorf("deregister memory: the region is not registered on %s", d.name)
	}
	bytes := r.bytes
	*r, handle.Bytes = region{}, nil
	d.open--
	if err := unix.Munmap(bytes); err != nil {
		return fmt.Errorf("deregister memory on %s: %w", d.name, err)
	}
	return nil
}

// locate returns a range of memory and the one region that holds it all, or nil.
func (d *Device) locate(addr uint64, length uint32) (*region, []byte) {
	index, start := addr>>offsetBits-1, addr&(1<<offsetBits-1)
	if index >= uint64(len(d.regions)) {
		return nil, nil
	}
	r, end := &d.regions[index], start+uint64(length)
	if r.handle == nil || end > uint64(len(r.bytes)) {
		return nil, nil
	}
	return r, r.bytes[start:end]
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
