package ibv

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/nic"
)

// pciFunction is where sysfs shows the hardware of a device.
func pciFunction(device string) string {
	return filepath.Join("/sys/class/infiniband", device, "device")
}

// driverOf goes by sysfs, since udev renames devices and a board's maker changes its vendor ID.
func driverOf(device string) *nic.Driver {
	module, _ := os.Readlink(filepath.Join(pciFunction(device), "driver")) // a software device has none
	return nic.OfModule(filepath.Base(module))
}

func isVirtualFunction(device string) bool {
	_, err := os.Lstat(filepath.Join(pciFunction(device), "physfn"))
	return err == nil
}

func checkTransport(driver *nic.Driver, transport int32) error {
	why := driver.Refusal.Why
	switch {
	case why != "":
	case transport == abi.TransportIWARP:
		why = nic.IWARP.Why
	case transport != abi.TransportIB:
		why = "it is neither InfiniBand nor RoCE"
	default:
		return nil
	}
	return errors.New(why + ", so rdmactl cannot use it")
}

// explainRefusal finds what a driver would have taken in place of a queue pair that it refused.
// None reports its limit on inline data, and on several the depth of a send queue depends on the
// size of its requests, so the only way to know is to try.
func (d *device) explainRefusal(asked abi.QPInitAttr, refusal error) error {
	refusal = blameMemlock(refusal)
	takes := func(depth, inline int) bool {
		attr := asked
		attr.Cap.MaxSendWR, attr.Cap.MaxInline = uint32(depth), uint32(inline)
		handle, err := ibvCreateQP.New(d.pd, uintptr(unsafe.Pointer(&attr)))
		return err == nil && ibvDestroyQP.Do(handle) == nil
	}
	depth, inline := int(asked.Cap.MaxSendWR), int(asked.Cap.MaxInline)
	if asked.Type == abi.QPTypeUC && nic.Named(d.info.Driver).Model.NoUC {
		return fmt.Errorf("its driver has no UC: %w", refusal)
	} else if !takes(1, 0) {
		return refusal
	}
	if most := sort.Search(inline, func(n int) bool { return !takes(1, n+1) }); most < inline {
		return fmt.Errorf("it takes at most %d bytes inline, so lower qp.inline: %w", most, refusal)
	}
	if most := sort.Search(depth, func(n int) bool { return !takes(n+1, inline) }); most < depth {
		return fmt.Errorf("with requests of that size it takes at most %d sends, so lower qp.send_depth, qp.max_sge or qp.inline: %w", most, refusal)
	}
	return refusal
}
