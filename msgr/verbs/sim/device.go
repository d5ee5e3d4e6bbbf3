package sim

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/ondemand"
	"github.com/rdmactl/rdmactl/internal/simhatch"
	"github.com/rdmactl/rdmactl/internal/simlimit"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// The limits of every simulated device.
const (
	portMTU       = 4096
	maxQueueDepth = 1 << 20
	maxCQDepth    = simlimit.CQDepth
	maxSGE        = simlimit.SGE
	maxInline     = simlimit.Inline
	maxRdAtomic   = simlimit.RdAtomic
	maxMessage    = 1 << 31
)

var errClosed = errors.New("already closed")

// Device is a simulated host's RDMA device and its link to the switch.
type Device struct {
	fabric    *Fabric
	index     int
	name      string
	addresses []verbs.Address
	link      link
	nic       *nic.Driver // whose model it imitates; nil if it is ideal

	regions  []region
	qps      []*queuePair // by number, from firstQP; nil once closed
	firstQP  uint32
	events   []verbs.Event
	counters counters
	open     int // regions, queues and address handles
	closed   bool

	onCompletion, onEvent func()
	offer
	hatch
}

var _ verbs.Device = (*Device)(nil)

// AddDevice attaches a device whose link carries bitsPerSecond each way. It
// panics unless that is a positive, finite number.
func (f *Fabric) AddDevice(bitsPerSecond float64) *Device {
	if !(bitsPerSecond > 0) || math.IsInf(bitsPerSecond, 0) {
		panic(fmt.Sprintf("sim: a link cannot carry %v bits a second", bitsPerSecond))
	}
	index := f.added
	f.added++
	d := &Device{
		fabric:    f,
		index:     index,
		name:      fmt.Sprintf("sim%d", index),
		addresses: addressesOf(index),
		// Devices number differently, so that mistaking a peer's number for
		// one's own does not work by luck.
		firstQP: 17 + 1000*uint32(index%1000),
	}
	d.offer = ondemand.NewOffer(d, (*onDemand)(d))
	d.hatch = simhatch.New((*controls)(d))
	d.link = link{nanosPerByte: 8e9 / bitsPerSecond, timer: f.NewTimer(d.serveNext)}
	for _, a := range d.addresses {
		f.devices[a.GID] = d
	}
	return d
}

// addressesOf draws on the documentation ranges. IPv4 comes first for as long as one
// subnet lasts, and every device has IPv6, so that any two can reach each other.
func addressesOf(index int) (all []verbs.Address) {
	add := func(ip netip.Addr, bits int) {
		all = append(all, verbs.Address{GID: netip.AddrFrom16(ip.As16()), GIDIndex: len(all), IP: netip.PrefixFrom(ip, bits)})
	}
	host := index + 1
	if host <= 254 {
		add(netip.AddrFrom4([4]byte{192, 0, 2, byte(host)}), 24)
	}
	add(netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 13: byte(host >> 16), byte(host >> 8), byte(host)}), 64)
	return all
}

// Watch has onCompletion called when a completion enters any of the device's
// CQs or a write lands in a [verbs.Polled] region, and onEvent when an armed CQ
// raises its event. Either may be nil. They
// run inside [Fabric.Step] or a verbs call, and may do no more than set timers.
func (d *Device) Watch(onCompletion, onEvent func()) {
	d.onCompletion, d.onEvent = onCompletion, onEvent
}

// Info implements [verbs.Device].
func (d *Device) Info() verbs.Info {
	info := d.limits()
	info.Addresses = slices.Clone(d.addresses)
	return info
}

// limits is Info without the addresses.
func (d *Device) limits() verbs.Info {
	info := verbs.Info{
		Name:          d.name,
		Port:          1,
		MTU:           portMTU,
		MaxQueueDepth: maxQueueDepth,
		MaxCQDepth:    maxCQDepth,
		MaxSRQDepth:   maxQueueDepth,
		MaxSGE:        maxSGE,
		MaxRdAtomic:   maxRdAtomic,
	}
	if d.nic != nil {
		d.nic.Limit(&info)
	}
	return info
}

// NextEvent implements [verbs.Device].
func (d *Device) NextEvent() (verbs.Event, bool) {
	if len(d.events) == 0 {
		return verbs.Event{}, false
	}
	event := d.events[0]
	d.events = slices.Delete(d.events, 0, 1)
	return event, true
}

func (d *Device) raise(kind verbs.EventKind, qp uint32) {
	d.events = append(d.events, verbs.Event{Kind: kind, QP: qp})
}

// Close implements [verbs.Device]. It fails while anything made from the
// device is open.
func (d *Device) Close() error {
	switch {
	case d.closed:
		return fmt.Errorf("close %s: %w", d.name, errClosed)
	case d.open > 0:
		return fmt.Errorf("close %s: %d of its regions, queues and address handles are still open", d.name, d.open)
	}
	d.closed = true
	return nil
}

// limit is a number that a caller chose, and the range it must lie in.
type limit struct {
	name             string
	value, low, high int
}

// admit checks that the device can do what is asked, within the limits.
func (d *Device) admit(action string, limits ...limit) error {
	if d.closed {
		return fmt.Errorf("%s on %s: device %w", action, d.name, errClosed)
	}
	for _, l := range limits {
		if l.value < l.low || l.value > l.high {
			return fmt.Errorf("%s on %s: %s is %d, and must be from %d to %d", action, d.name, l.name, l.value, l.low, l.high)
		}
	}
	return nil
}

// resolve finds the device at the far end of a route.
func (d *Device) resolve(route verbs.Route) (*Device, error) {
	if i := route.Local.GIDIndex; i < 0 || i >= len(d.addresses) || d.addresses[i].GID != route.Local.GID {
		return nil, fmt.Errorf("GID %v at index %d is not an address of %s", route.Local.GID, route.Local.GIDIndex, d.name)
	}
	if route.FlowLabel > verbs.MaxFlowLabel {
		return nil, fmt.Errorf("the flow label %d is above %d", route.FlowLabel, verbs.MaxFlowLabel)
	}
	peer := d.fabric.devices[route.Peer.GID]
	if peer == nil {
		return nil, fmt.Errorf("no route from %s to %v", d.name, route.Peer.GID)
	}
	return peer, nil
}

type addressHandle struct {
	device, peer *Device
	key          network.Key // on a wired fabric
	closed       bool
}

// CreateAH implements [verbs.Device].
func (d *Device) CreateAH(route verbs.Route) (verbs.AH, error) {
	if err := d.admit("create address handle"); err != nil {
		return nil, err
	}
	peer, err := d.resolve(route)
	if err != nil {
		return nil, fmt.Errorf("create address handle: %w", err)
	}
	key := network.Key{From: d.index, To: peer.index, TrafficClass: route.TrafficClass, Label: route.FlowLabel}
	if n := d.fabric.network; n != nil && n.Path(key) == nil {
		return nil, fmt.Errorf("create address handle: no path from %s to %s", d.name, peer.name)
	}
	d.open++
	return &addressHandle{device: d, peer: peer, key: key}, nil
}

func (h *addressHandle) Close() error {
	if h.closed {
		return fmt.Errorf("close address handle: %w", errClosed)
	}
	h.closed = true
	h.device.open--
	return nil
}
