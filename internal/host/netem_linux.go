package host

import (
	"errors"
	"fmt"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/fault"
)

// netemLimit is how many packets netem may hold back before it drops them.
const netemLimit = 1 << 20

// Impair puts netem on the host's bridge port, which acts on what the host
// receives. A link that is down gets it on the host's side too. Setting the
// interface down would not do: that flushes its queue pairs for good.
func (p *process) Impair(link fault.Impairment) error {
	if p.bridgePort == "" {
		return errors.New("this lab has no bridge port to put netem on")
	}
	port, err := netlink.LinkByName(p.bridgePort)
	if err != nil {
		return fmt.Errorf("bridge port %s: %w", p.bridgePort, err)
	}
	var outbound fault.Impairment
	if link.DropRatio == 1 {
		outbound.DropRatio = 1
	}
	return errors.Join(setNetem(port.Attrs().Index, link), setNetem(port.Attrs().ParentIndex, outbound))
}

// setNetem leaves a sound link with a netem that does nothing, because removing
// one drops the packets that it holds.
func setNetem(index int, link fault.Impairment) error {
	qdisc := netlink.NewNetem(
		netlink.QdiscAttrs{LinkIndex: index, Handle: netlink.MakeHandle(1, 0), Parent: netlink.HANDLE_ROOT},
		netlink.NetemQdiscAttrs{Latency: uint32(link.Delay.Microseconds()), Loss: float32(100 * link.DropRatio), Limit: netemLimit})
	err := netlink.QdiscReplace(qdisc)
	if errors.Is(err, unix.ENOENT) {
		return fmt.Errorf("the kernel has no netem: %w", err)
	}
	return err
}

// Impaired reads netem's counts. A link that delays does so to every packet that it receives.
func (p *process) Impaired(link fault.Impairment) (packets uint64, err error) {
	port, err := netlink.LinkByName(p.bridgePort)
	if err != nil {
		return 0, err
	}
	qdiscs, err := netlink.QdiscList(nil)
	for _, qdisc := range qdiscs {
		attrs := qdisc.Attrs()
		inbound, outbound := attrs.LinkIndex == port.Attrs().Index, attrs.LinkIndex == port.Attrs().ParentIndex
		counts := attrs.Statistics
		if !inbound && !outbound || counts == nil || counts.Basic == nil || counts.Queue == nil {
			continue
		}
		packets += uint64(counts.Queue.Drops)
		if inbound && link.Delay > 0 {
			packets += uint64(counts.Basic.Packets) + uint64(counts.Queue.Qlen)
		}
	}
	return packets, err
}
