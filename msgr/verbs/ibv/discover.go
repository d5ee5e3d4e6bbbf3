package ibv

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Selector narrows the choice of a port and its addresses. A zero field leaves
// the choice open.
type Selector struct {
	Device   string
	Port     int
	Subnet   netip.Prefix
	GIDIndex *int
	PKey     uint16 // an InfiniBand partition, with or without its membership bit
}

// List names the devices that have an active port, in order. If there is none,
// the error says why.
func List() ([]string, error) {
	var names []string
	err := eachDevice("", func(d *device) error {
		defer d.Close()
		if _, err := d.activePorts(0); err != nil {
			return err
		}
		names = append(names, d.info.Name)
		return nil
	}, false)
	return names, err
}

// Find describes every active port that has an address which the selector allows, in
// the order of devices and then of ports. If there is none, the error says why.
func Find(selector Selector) ([]verbs.Info, error) {
	var found []verbs.Info
	err := eachDevice(selector.Device, func(d *device) error {
		defer d.Close()
		if err := d.choosePort(selector); err != nil {
			return err
		}
		found = append(found, d.info)
		later := selector
		for later.Port = d.info.Port + 1; selector.Port == 0 && later.Port <= d.ports; later.Port++ {
			if d.choosePort(later) == nil {
				found = append(found, d.info)
			}
		}
		return nil
	}, false)
	return found, err
}

// Open opens the first active port that has an address which the selector
// allows. It raises the process's soft memlock limit to the hard one.
func Open(selector Selector) (verbs.Device, error) {
	raiseMemlock()
	var chosen verbs.Device
	err := eachDevice(selector.Device, func(d *device) error {
		if err := d.start(selector); err != nil {
			return errors.Join(err, d.Close())
		}
		chosen = d
		return nil
	}, true)
	return chosen, err
}

// eachDevice opens the named device, or else each in turn, and hands it over to
// use. It fails, with each device's reason, if use accepts none.
func eachDevice(name string, use func(*device) error, firstOnly bool) error {
	if err := library.Load(); err != nil {
		return fmt.Errorf("cannot load libibverbs (package libibverbs1 on Debian, libibverbs on Fedora): %w", err)
	}
	var count int32
	list, err := ibvGetDeviceList.New(uintptr(unsafe.Pointer(&count)))
	if err != nil {
		return fmt.Errorf("%w (%w)", explainAbsence(os.DirFS("/"), name, nil), err)
	}
	defer ibvFreeDeviceList.Void(list, 0)

	found := map[string]*abi.Device{}
	var names []string
	for _, entry := range unsafe.Slice(native.At[*abi.Device](list), count) {
		entryName := unix.ByteSliceToString(entry.Name[:])
		found[entryName] = entry
		names = append(names, entryName)
	}
	slices.SortFunc(names, compareNames)
	if len(names) == 0 || name != "" && found[name] == nil {
		return explainAbsence(os.DirFS("/"), name, names)
	}
	if name != "" {
		names = []string{name}
	}

	var reasons []string
	for _, name := range names {
		d, err := openDevice(name, found[name])
		if err == nil {
			err = use(d)
		}
		if err != nil {
			reasons = append(reasons, fmt.Sprintf("%s: %v", name, err))
		} else if firstOnly {
			return nil
		}
	}
	if len(reasons) == len(names) {
		return fmt.Errorf("no usable RDMA port: %s", strings.Join(reasons, "; "))
	}
	return nil
}

// compareNames puts mlx5_2 before mlx5_10.
func compareNames(a, b string) int {
	const digits = "0123456789"
	return cmp.Or(strings.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), len(a)-len(b), strings.Compare(a, b))
}

// explainAbsence says why libibverbs does not list the wanted device, or any if
// wanted is empty, from what the kernel shows under root.
func explainAbsence(root fs.FS, wanted string, listed []string) error {
	entries, _ := fs.ReadDir(root, "sys/class/infiniband") // missing means none
	var unlisted []string
	for _, entry := range entries {
		if wanted == "" || entry.Name() == wanted {
			unlisted = append(unlisted, entry.Name())
		}
	}
	switch {
	case len(unlisted) == 0 && len(listed) > 0:
		return fmt.Errorf("no RDMA device is named %q; this host has %s", wanted, strings.Join(listed, ", "))
	case len(unlisted) == 0:
		return errors.New("the kernel has no RDMA device: load the NIC's driver, or add Soft-RoCE with `rdma link add rxe0 type rxe netdev NETDEV`")
	}
	names := strings.Join(unlisted, ", ")
	nodes, _ := fs.Glob(root, "sys/class/infiniband_verbs/uverbs*")
	if len(nodes) == 0 {
		return fmt.Errorf("the kernel has %s but offers no verbs to programs: run `modprobe ib_uverbs`", names)
	}
	for _, node := range nodes {
		owner, _ := fs.ReadFile(root, node+"/ibdev")
		if !slices.Contains(unlisted, strings.TrimSpace(string(owner))) {
			continue
		}
		if _, err := fs.Stat(root, "dev/infiniband/"+path.Base(node)); err == nil {
			return fmt.Errorf("the kernel has %s but libibverbs has no provider for it: install ibverbs-providers (Debian) or libibverbs (Fedora)", names)
		}
	}
	return fmt.Errorf("the kernel has %s but its node is missing from /dev/infiniband: a container needs --device /dev/infiniband", names)
}

// port is an active port of an open device.
type port struct {
	number int
	abi.PortAttr
}

// activePorts returns the wanted port, or all if wanted is 0, provided that
// they are active. It returns at least one, or an error.
func (d *device) activePorts(wanted int) ([]port, error) {
	if wanted < 0 || wanted > d.ports {
		return nil, fmt.Errorf("there is no port %d (the last is %d)", wanted, d.ports)
	}
	var active []port
	var states []string
	for number := 1; number <= d.ports; number++ {
		if wanted != 0 && number != wanted {
			continue
		}
		p := port{number: number}
		if err := ibvQueryPort.Do(d.context, uintptr(number), uintptr(unsafe.Pointer(&p.PortAttr))); err != nil {
			states = append(states, fmt.Sprintf("port %d: %v", number, err))
		} else if p.State != abi.PortActive {
			states = append(states, fmt.Sprintf("port %d is %s", number, portState(p.State)))
		} else {
			active = append(active, p)
		}
	}
	if len(active) == 0 {
		return nil, fmt.Errorf("no active port (%s)", strings.Join(states, ", "))
	}
	return active, nil
}

func portState(state int32) string {
	switch state {
	case 1:
		return "down"
	case 2, 3:
		return "waiting for a subnet manager"
	default:
		return fmt.Sprintf("in state %d", state)
	}
}
