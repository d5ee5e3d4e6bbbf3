package guest

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"time"

	"github.com/vishvananda/netlink"

	"github.com/rdmactl/rdmactl/internal/netem"
)

// linkMTU leaves room for the largest path MTU, 4096.
const linkMTU = 9000

func address(device int) net.IP { return net.IPv4(192, 0, 2, byte(device+1)) }

// createDevices gives each rxe device a veth whose other end is on one bridge.
func createDevices(count int) error {
	// rxe works only in the first network namespace, so all the addresses are local to one stack.
	// It must accept its own addresses as sources, and answer ARP only on the link that has the address.
	for _, scope := range []string{"all", "default"} {
		for name, value := range map[string]string{"accept_local": "1", "rp_filter": "0", "arp_ignore": "1", "arp_announce": "2"} {
			if err := sysctl("net/ipv4/conf/"+scope+"/"+name, value); err != nil {
				return err
			}
		}
	}
	if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: linkNamed("lo")}); err != nil {
		return fmt.Errorf("bringing lo up: %w", err)
	}
	bridge := &netlink.Bridge{LinkAttrs: linkNamed("br0")}
	bridge.Flags = net.FlagUp
	if err := netlink.LinkAdd(bridge); err != nil {
		return fmt.Errorf("creating the bridge: %w", err)
	}
	for device := range count {
		if err := createDevice(device, bridge); err != nil {
			return fmt.Errorf("creating %s: %w", DeviceName(device), err)
		}
	}
	return nil
}

func linkNamed(name string) netlink.LinkAttrs {
	attrs := netlink.NewLinkAttrs()
	attrs.Name = name
	return attrs
}

func createDevice(device int, bridge *netlink.Bridge) error {
	port := netlink.NewVeth(linkNamed(BridgePort(device)))
	port.PeerName = netem.HostInterface(device)
	port.MTU = linkMTU
	port.MasterIndex = bridge.Index
	port.Flags = net.FlagUp
	if err := netlink.LinkAdd(port); err != nil {
		return fmt.Errorf("adding its veth: %w", err)
	}
	netdev, err := netlink.LinkByName(port.PeerName)
	if err != nil {
		return err
	}
	subnet := &net.IPNet{IP: address(device), Mask: net.CIDRMask(24, 32)}
	if err := netlink.AddrAdd(netdev, &netlink.Addr{IPNet: subnet}); err != nil {
		return fmt.Errorf("adding its address: %w", err)
	}
	if err := netlink.LinkSetUp(netdev); err != nil {
		return fmt.Errorf("bringing its link up: %w", err)
	}
	return netlink.RdmaLinkAdd(DeviceName(device), "rxe", port.PeerName)
}

// awaitDevices waits until each port is active, has its IPv4 GID, and is forwarded for by its bridge if it has one.
func awaitDevices(count int, bridged bool) error {
	const active, forwarding = "4: ACTIVE", "3"
	for device := range count {
		port := filepath.Join("/sys/class/infiniband", DeviceName(device), "ports/1")
		err := await(DeviceName(device), func() bool {
			return attribute(port+"/state") == active &&
				(!bridged || attribute(filepath.Join("/sys/class/net", BridgePort(device), "brport/state")) == forwarding) &&
				slices.ContainsFunc([]string{"1", "2"}, func(index string) bool {
					return address(device).Equal(net.ParseIP(attribute(port + "/gids/" + index)))
				})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// useSockets comes before startOtherCPUs, since the kernel patches its code at the first use of each
// protocol, once it has drawn that one's hash keys. The guest works without this, so it never fails.
func useSockets() error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	for _, loopback := range []string{"127.0.0.1:0", "[::1]:0"} {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback)
		if err != nil {
			continue
		}
		for _, protocol := range []string{"tcp", "udp"} {
			if conn, err := new(net.Dialer).DialContext(ctx, protocol, listener.Addr().String()); err == nil {
				_, _ = conn.Write([]byte{0})
				_ = conn.Close()
			}
		}
		_ = listener.Close()
	}
	return nil
}
