package ibv

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var errClosed = errors.New("use of a closed RDMA resource")

type device struct {
	context, pd uintptr
	info        verbs.Info
	ports       int
	needsGRH    bool
	node        int           // NUMA, or noNode
	netdev      int           // the interface under the best address, or 0
	cqs         atomic.Uint32 // how many were made, to deal out interrupt vectors

	mu      sync.Mutex
	regions map[*verbs.Region]registration
	event   abi.AsyncEvent
}

func openDevice(name string, entry *abi.Device) (*device, error) {
	driver := driverOf(name)
	if err := checkTransport(driver, entry.Transport); err != nil {
		return nil, err
	}
	context, err := ibvOpenDevice.New(native.Address(entry))
	if err != nil {
		return nil, fmt.Errorf("cannot open its node in /dev/infiniband: %w", err)
	}
	d := &device{context: context, node: numaNode(filepath.Join("/sys/class/infiniband", name)), regions: map[*verbs.Region]registration{}}
	var attr abi.DeviceAttr
	if err := ibvQueryDevice.Do(context, uintptr(unsafe.Pointer(&attr))); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	d.ports = int(attr.Ports)
	d.info = verbs.Info{
		Name:          name,
		Driver:        driver.Name,
		NoAtomics:     attr.AtomicCap == abi.AtomicNone,
		MaxQueueDepth: int(attr.MaxQPWR),
		MaxCQDepth:    int(attr.MaxCQE),
		MaxSRQDepth:   int(attr.MaxSRQWR),
		MaxSGE:        int(attr.MaxSGE),
		MaxRdAtomic:   int(min(attr.MaxQPRdAtom, attr.MaxQPInitRdAtom)),
	}
	return d, nil
}

// start settles on a port and makes the device ready for use.
func (d *device) start(selector Selector) error {
	if err := d.choosePort(selector); err != nil {
		return err
	}
	if err := unix.SetNonblock(int(d.provider().AsyncFD), true); err != nil {
		return fmt.Errorf("make the event descriptor non-blocking: %w", err)
	}
	var err error
	d.pd, err = ibvAllocPD.New(d.context)
	return err
}

func (d *device) choosePort(selector Selector) error {
	ports, err := d.activePorts(selector.Port)
	if err != nil {
		return err
	}
	links := netdevs()
	var reasons []string
	for _, p := range ports {
		table := d.gidTable(p)
		// Old kernels leave the link layer unspecified, which means InfiniBand.
		d.info.InfiniBand = p.LinkLayer != abi.LinkLayerEthernet
		all := roceAddresses(table, links)
		if d.info.InfiniBand {
			all = inPartitions(infinibandAddresses(p.LID, table, links), d.pkeyTable(p), links)
		}
		if all, err = selector.keepPartition(all, d.info.InfiniBand); err == nil {
			d.info.Addresses, err = selector.narrow(all)
		}
		if err != nil {
			reasons = append(reasons, fmt.Sprintf("port %d: %v", p.number, err))
			continue
		}
		d.info.Port, d.info.MTU = p.number, mtuBytes(p.ActiveMTU)
		d.needsGRH = p.Flags&abi.PortGRHRequired != 0
		for _, entry := range table {
			if entry.index == d.info.Addresses[0].GIDIndex {
				d.netdev = entry.netdev
			}
		}
		return nil
	}
	return errors.New(strings.Join(reasons, "; "))
}

func (d *device) provider() *abi.Context { return native.At[abi.Context](d.context) }

func (d *device) Info() verbs.Info { return d.info }

func (d *device) NextEvent() (verbs.Event, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.context == 0 || !ibvGetAsyncEvent.Try(d.context, uintptr(unsafe.Pointer(&d.event)), 0) {
		return verbs.Event{}, false
	}
	kind := d.event.Type
	event := verbs.Event{Kind: verbs.EventKind(kind)}
	// The queue pair cannot be destroyed until its event is acknowledged.
	if kind >= abi.EventQPFatal && kind <= abi.EventPathMigError || kind == abi.EventQPLastWQEReached {
		event.QP = native.At[abi.QP](d.event.QP).Number
	}
	ibvAckAsyncEvent.Void(uintptr(unsafe.Pointer(&d.event)), 0)
	return event, true
}

func (d *device) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := release(ibvDeallocPD, &d.pd); err != nil {
		return fmt.Errorf("close %s, whose queues and regions must be closed first: %w", d.info.Name, err)
	}
	return release(ibvCloseDevice, &d.context)
}

// checkLimit refuses a size that the device would refuse without saying why.
func (d *device) checkLimit(what string, value, least, most int) error {
	switch {
	case d.pd == 0:
		return errClosed
	case value < least || value > most:
		return fmt.Errorf("%s is %d, and %s allows %d to %d", what, value, d.info.Name, least, most)
	}
	return nil
}

func mtuBytes(code int32) int {
	if code < abi.MTU256 || code > abi.MTU4096 {
		return 0
	}
	return 256 << (code - abi.MTU256)
}

func mtuCode(bytes int) (int32, error) {
	for code := int32(abi.MTU256); code <= abi.MTU4096; code++ {
		if mtuBytes(code) == bytes {
			return code, nil
		}
	}
	return 0, fmt.Errorf("MTU %d is not 256, 512, 1024, 2048 or 4096", bytes)
}
