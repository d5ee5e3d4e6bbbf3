package lab

import (
	"errors"
	"fmt"
	"net"
	"runtime"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/vmhost"
)

// WakeWhenOrphaned has the kernel continue this process when its parent, such as
// sshd, ends. A stopped agent then finds its input closed, and cleans up.
func WakeWhenOrphaned() {
	runtime.LockOSThread()                                                // the setting is a thread's
	_ = unix.Prctl(unix.PR_SET_PDEATHSIG, uintptr(unix.SIGCONT), 0, 0, 0) // without it the run's guard does the same, later
}

func addRXE(name, netdev string) (index uint32, err error) {
	if _, err := net.InterfaceByName(netdev); err != nil {
		return 0, errors.New("this machine has no such network interface")
	}
	switch err := netlink.RdmaLinkAdd(name, "rxe", netdev); {
	case errors.Is(err, unix.EPERM):
		return 0, fmt.Errorf("it needs root; or add it beforehand with `rdma link add %s type rxe netdev %s`", name, netdev)
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.EPROTONOSUPPORT):
		return 0, fmt.Errorf("%w: does `modprobe rdma_rxe` work?%s", err, vmhost.Advice(" If the kernel has no rxe, use -lab vm"))
	case err != nil:
		return 0, err
	}
	link, err := netlink.RdmaLinkByName(name)
	if err != nil {
		return 0, err
	}
	return link.Attrs.Index, nil
}

func hasRXE(device createdRXE) (found bool, err error) {
	links, err := netlink.RdmaLinkList()
	for _, link := range links {
		if link.Attrs.Index == device.Index && link.Attrs.Name == device.Name {
			return true, nil
		}
	}
	return false, err
}

func removeRXE(name string) error { return netlink.RdmaLinkDel(name) }
