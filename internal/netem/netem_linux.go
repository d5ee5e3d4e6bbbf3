package netem

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/network"
)

// limit is how many packets netem may hold back before it drops them.
const limit = 1 << 20

// Open opens a namespace and a way to change it. The caller closes both.
func Open(name string) (netns.NsHandle, *netlink.Handle, error) {
	path := "/proc/thread-self/ns/net" // a thread that is elsewhere is locked to its goroutine
	if name != "" {
		path = NamespacePath(name)
	}
	namespace, err := netns.GetFromPath(path)
	if err != nil {
		return namespace, nil, err
	}
	handle, err := netlink.NewHandleAt(namespace, unix.NETLINK_ROUTE)
	if err != nil {
		namespace.Close()
	}
	return namespace, handle, err
}

func (p Port) with(use func(*netlink.Handle, netlink.Link) error) error {
	namespace, handle, err := Open(p.Namespace)
	if err != nil {
		return err
	}
	defer namespace.Close()
	defer handle.Close()
	link, err := handle.LinkByName(p.Name)
	if err != nil {
		return fmt.Errorf("the interface %s: %w", p.Name, err)
	}
	return use(handle, link)
}

// Shape gives the port its cable's rate and latency, if it has them.
func (p Port) Shape() error {
	if p.Bandwidth == unlimited && p.Latency == 0 {
		return nil
	}
	return p.Impair(network.Impairment{})
}

// Impair replaces the port's faults. It leaves a sound link with a netem, because removing
// one drops the packets that it holds.
func (p Port) Impair(i network.Impairment) error {
	rate := min(p.Bandwidth, cmp.Or(i.Bandwidth, p.Bandwidth))
	return p.with(func(h *netlink.Handle, link netlink.Link) error {
		qdisc := netlink.NewNetem(
			netlink.QdiscAttrs{LinkIndex: link.Attrs().Index, Handle: netlink.MakeHandle(1, 0), Parent: netlink.HANDLE_ROOT},
			netlink.NetemQdiscAttrs{Latency: uint32((p.Latency + i.Delay).Microseconds()), Loss: float32(100 * i.DropRatio), Limit: limit, Rate64: uint64(rate / 8)})
		err := h.QdiscReplace(qdisc)
		if errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("the kernel has no netem: %w", err)
		}
		return err
	})
}

// Impaired reads netem's counts of what an impairment does. A port that delays or slows
// does so to every packet, but a guest never reaches a fast rate.
func (p Port) Impaired(i network.Impairment) (packets uint64, err error) {
	err = p.with(func(h *netlink.Handle, link netlink.Link) error {
		qdiscs, err := h.QdiscList(link)
		for _, qdisc := range qdiscs {
			counts := qdisc.Attrs().Statistics
			if counts == nil || counts.Basic == nil || counts.Queue == nil {
				continue
			}
			if i.DropRatio > 0 {
				packets += uint64(counts.Queue.Drops)
			}
			if i.Delay > 0 || i.Bandwidth > 0 && i.Bandwidth < p.Bandwidth && i.Bandwidth <= fastestShaped {
				packets += uint64(counts.Basic.Packets) + uint64(counts.Queue.Qlen)
			}
		}
		return err
	})
	return packets, err
}

// SentBytes is the interface's own counter.
func (p Port) SentBytes() (bytes int64, err error) {
	err = p.with(func(_ *netlink.Handle, link netlink.Link) error {
		bytes = int64(link.Attrs().Statistics.TxBytes)
		return nil
	})
	return bytes, err
}
