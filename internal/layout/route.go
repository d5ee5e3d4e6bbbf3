package layout

import (
	"cmp"
	"fmt"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// defaultRdAtomic is the automatic max_rd_atomic, where both devices allow it.
const defaultRdAtomic = 16

// Route gives every connection its path, now that the devices are known, by host and then by rail.
func (l *Layout) Route(devices [][]verbs.Info) error {
	for _, connections := range l.Connections {
		for _, f := range connections {
			if err := l.route(f, devices[f.From.Host][f.From.Rail], devices[f.To.Host][f.To.Rail]); err != nil {
				return fmt.Errorf("traffic %q, %s → %s: %w", l.Part(f.From).Name, l.EndName(f.From), l.EndName(f.To), err)
			}
		}
	}
	return nil
}

func (l *Layout) route(f Flow, fromDevice, toDevice verbs.Info) error {
	from, to := l.Connection(f.From), l.Connection(f.To)
	fromAddress, toAddress, err := verbs.ChooseRoute(fromDevice, toDevice)
	if err != nil {
		return err
	}

	carried := min(fromDevice.MTU, toDevice.MTU)
	mtu := cmp.Or(rules.PathMTU(&from.Local.QP, &to.Local.QP), carried)
	if mtu > carried {
		return fmt.Errorf("qp.mtu is %d, but %s has an active MTU of %d and %s of %d", mtu, fromDevice.Name, fromDevice.MTU, toDevice.Name, toDevice.MTU)
	}
	if part := l.Part(f.From); part.Sizes.Largest() > mtu && pattern.Unconnected(part.Pattern) {
		return fmt.Errorf("a datagram of %d bytes is above the path MTU of %d", part.Sizes.Largest(), mtu)
	}

	automatic := min(defaultRdAtomic, fromDevice.MaxRdAtomic, toDevice.MaxRdAtomic)
	set := func(c *traffic.Connection, local, peer verbs.Address) {
		c.Path = setting.Path(c.Local)
		c.Path.Local, c.Path.Peer, c.Path.MTU = local, peer, mtu
		c.Path.MaxRdAtomic, c.Path.PeerRdAtomic = uint8(cmp.Or(c.Local.QP.MaxRdAtomic, automatic)), uint8(cmp.Or(c.Peer.QP.MaxRdAtomic, automatic))
	}
	set(from, fromAddress, toAddress)
	set(to, toAddress, fromAddress)
	return cmp.Or(l.checkPartition(f.From), l.checkPartition(f.To))
}

// checkPartition holds a datagram's end to the partition of the queue pair that it shares.
func (l *Layout) checkPartition(e EndRef) error {
	part := l.Part(e)
	first, own := part.Connections[0].Path.Local.PKey, l.Connection(e).Path.Local.PKey
	if first != own && pattern.Unconnected(part.Pattern) {
		return fmt.Errorf("the one queue pair of %s would need the P_Keys %#04x and %#04x: choose a partition with pkey in the lab", l.EndName(e), first, own)
	}
	return nil
}
