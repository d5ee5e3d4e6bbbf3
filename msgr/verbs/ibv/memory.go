package ibv

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

type registration struct {
	mr     uintptr
	memory []byte
}

func (d *device) Register(size int, access verbs.Access) (*verbs.Region, error) {
	if d.pd == 0 {
		return nil, errClosed
	}
	if size <= 0 {
		return nil, fmt.Errorf("cannot register %d bytes", size)
	}
	mapMemory := mapArray[byte]
	if access&verbs.HugePages != 0 {
		mapMemory = mapHugePages
	}
	memory, err := mapMemory(size)
	if err != nil {
		return nil, err
	}
	preferNode(memory, d.node) // before the pages exist, which registering sees to
	flags := uintptr(abi.AccessLocalWrite)
	if access&verbs.RemoteWrite != 0 {
		flags |= abi.AccessRemoteWrite
	}
	if access&verbs.RemoteRead != 0 {
		flags |= abi.AccessRemoteRead
	}
	if access&verbs.RemoteAtomic != 0 {
		flags |= abi.AccessRemoteAtomic
	}
	address := native.Address(&memory[0])
	mr, err := d.pin(address, uintptr(size), flags, access&(verbs.RelaxedOrdering|verbs.Polled) == verbs.RelaxedOrdering)
	if err != nil {
		err = fmt.Errorf("register %s on %s: %w", byteCount(uint64(size)), d.info.Name, blameMemlock(err))
		return nil, errors.Join(err, unmapArray(&memory))
	}
	keys := native.At[abi.MR](mr)
	region := &verbs.Region{Bytes: memory[:size:size], Addr: uint64(address), LKey: keys.LKey, RKey: keys.RKey}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.regions[region] = registration{mr, memory}
	return region, nil
}

// pin does without relaxed ordering where that is unknown. Only the newer call takes the flag,
// and it drops it for a kernel that is too old, but some drivers refuse it.
func (d *device) pin(address, size, flags uintptr, relaxed bool) (mr uintptr, err error) {
	if relaxed && ibvRegMRIOVA2.Exists() {
		mr, err = ibvRegMRIOVA2.New(d.pd, address, size, address, flags|abi.AccessRelaxedOrdering)
		if !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.EOPNOTSUPP) {
			return mr, err
		}
	}
	return ibvRegMR.New(d.pd, address, size, flags)
}

func (d *device) Deregister(region *verbs.Region) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	held, ok := d.regions[region]
	if !ok {
		return fmt.Errorf("the region is not registered on %s", d.info.Name)
	}
	if err := ibvDeregMR.Do(held.mr); err != nil {
		return err
	}
	delete(d.regions, region)
	region.Bytes = nil
	return unmapArray(&held.memory)
}

// mapArray maps count zeroed elements outside the Go heap.
func mapArray[T any](count int) ([]T, error) {
	var element T
	size := count * int(unsafe.Sizeof(element))
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("map %s of memory: %w", byteCount(uint64(size)), err)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[0])), count), nil
}

// unmapArray undoes mapArray, once.
func unmapArray[T any](array *[]T) error {
	mapped := *array
	if mapped == nil {
		return nil
	}
	*array = nil
	return unix.Munmap(unsafe.Slice((*byte)(unsafe.Pointer(&mapped[0])), len(mapped)*int(unsafe.Sizeof(mapped[0]))))
}

// raiseMemlock does what it can: a limit that stays too low is reported by the
// call that meets it.
func raiseMemlock() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil && limit.Cur < limit.Max {
		limit.Cur = limit.Max
		_ = unix.Setrlimit(unix.RLIMIT_MEMLOCK, &limit)
	}
}

// blameMemlock adds the memlock limit to an error that it may have caused. On
// hardware, queues count against it as well as regions.
func blameMemlock(err error) error {
	var limit unix.Rlimit
	if !errors.Is(err, unix.ENOMEM) && !errors.Is(err, unix.EPERM) ||
		unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Cur == unix.RLIM_INFINITY {
		return err
	}
	return fmt.Errorf("%w: the memlock limit is %s for the whole process; raise it (`ulimit -l unlimited`, "+
		"memlock in /etc/security/limits.conf, or --ulimit memlock=-1:-1 for a container), or use smaller queues or segments",
		err, byteCount(limit.Cur))
}

func byteCount(n uint64) string {
	switch {
	case n >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	case n >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	default:
		return fmt.Sprintf("%d bytes", n)
	}
}
