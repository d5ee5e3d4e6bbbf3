package ibv

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// maxGIDs is how many entries an address vector's one-byte index can name.
const maxGIDs = 256

// ipoibAddressSize is that of an IPoIB interface's hardware address, which ends with the port's GUID.
const ipoibAddressSize = 20

// gidEntry is a filled slot of a port's GID table.
type gidEntry struct {
	index  int
	gid    [16]byte
	roceV2 bool
	netdev int // its interface index, or 0
}

// netdev is what addressing needs to know of a network interface.
type netdev struct {
	index    int
	hardware net.HardwareAddr
	ips      []netip.Prefix
	pkey     uint16 // of an IPoIB interface, or 0
}

func portDirectory(device string, port int) string {
	return filepath.Join("/sys/class/infiniband", device, "ports", strconv.Itoa(port))
}

// gidTable reads every slot, since removed addresses leave holes.
func (d *device) gidTable(p port) []gidEntry {
	query := d.queryGID
	if !ibvQueryGIDEx.Exists() {
		query = d.queryGIDFromSysfs
	}
	var table []gidEntry
	for index := range min(int(p.GIDTableLen), maxGIDs) {
		// An empty slot fails, or is zero, or on InfiniBand has only a prefix.
		entry, err := query(p.number, index)
		if err == nil && [8]byte(entry.gid[8:]) != [8]byte{} {
			table = append(table, entry)
		}
	}
	return table
}

func (d *device) queryGID(port, index int) (gidEntry, error) {
	var entry abi.GIDEntry
	err := ibvQueryGIDEx.Do(d.context, uintptr(port), uintptr(index), uintptr(unsafe.Pointer(&entry)), 0, unsafe.Sizeof(entry))
	return gidEntry{index: index, gid: entry.GID, roceV2: entry.Type == abi.GIDTypeRoCEv2, netdev: int(entry.IfIndex)}, err
}

// queryGIDFromSysfs serves libibverbs before version 32, which tells neither an
// entry's type nor its interface.
func (d *device) queryGIDFromSysfs(port, index int) (gidEntry, error) {
	entry := gidEntry{index: index}
	if err := ibvQueryGID.Do(d.context, uintptr(port), uintptr(index), uintptr(unsafe.Pointer(&entry.gid))); err != nil {
		return entry, err
	}
	attribute := func(name string) string {
		text, _ := os.ReadFile(filepath.Join(portDirectory(d.info.Name, port), "gid_attrs", name, strconv.Itoa(index)))
		return strings.TrimSpace(string(text)) // InfiniBand has none
	}
	entry.roceV2 = attribute("types") == "RoCE v2"
	if link, err := net.InterfaceByName(attribute("ndevs")); err == nil {
		entry.netdev = link.Index
	}
	return entry, nil
}

// netdevs lists the interfaces that this process can see. Verbs work without.
func netdevs() []netdev {
	links, _ := net.Interfaces()
	all := make([]netdev, len(links))
	for i, link := range links {
		all[i] = netdev{index: link.Index, hardware: link.HardwareAddr, pkey: ipoibPKey(link)}
		addresses, _ := link.Addrs()
		for _, address := range addresses {
			if ip, err := netip.ParsePrefix(address.String()); err == nil {
				all[i].ips = append(all[i].ips, ip)
			}
		}
	}
	return all
}

// infinibandAddresses gives each GID once for each IPoIB address that it has.
func infinibandAddresses(lid uint16, table []gidEntry, links []netdev) []verbs.Address {
	var addresses []verbs.Address
	for _, entry := range table {
		address := verbs.Address{LID: lid, GID: netip.AddrFrom16(entry.gid), GIDIndex: entry.index}
		for _, link := range links {
			if len(link.hardware) == ipoibAddressSize && bytes.HasSuffix(link.hardware, entry.gid[8:]) {
				for _, address.IP = range link.ips {
					addresses = append(addresses, address)
				}
			}
		}
		if !address.IP.IsValid() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// roceAddresses gives each GID with the IP address that it stands for.
func roceAddresses(table []gidEntry, links []netdev) []verbs.Address {
	var addresses []verbs.Address
	for _, entry := range table {
		address := verbs.Address{GID: netip.AddrFrom16(entry.gid), GIDIndex: entry.index, RoCEv1: !entry.roceV2}
		ip := address.GID.Unmap()
		// The link-local GID is there even if the interface has no such address.
		if !ip.Is6() || !ip.IsLinkLocalUnicast() {
			address.IP = netip.PrefixFrom(ip, ip.BitLen())
		}
		for _, link := range links {
			at := slices.IndexFunc(link.ips, func(p netip.Prefix) bool { return p.Addr() == ip })
			if at >= 0 && (entry.netdev == 0 || entry.netdev == link.index) {
				address.IP = link.ips[at]
			}
		}
		addresses = append(addresses, address)
	}
	return addresses
}

// narrow keeps the addresses that the selector allows, best first.
func (s Selector) narrow(all []verbs.Address) ([]verbs.Address, error) {
	if len(all) == 0 {
		return nil, errors.New("it has no GID: give its network interface an IP address")
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(a verbs.Address) bool {
		return s.GIDIndex != nil && a.GIDIndex != *s.GIDIndex || s.Subnet.IsValid() && !s.Subnet.Contains(a.IP.Addr())
	})
	if len(kept) == 0 {
		return nil, s.mismatch(all)
	}
	slices.SortStableFunc(kept, func(a, b verbs.Address) int { return rank(a) - rank(b) })
	return kept, nil
}

func (s Selector) mismatch(all []verbs.Address) error {
	var wanted, have []string
	if s.GIDIndex != nil {
		wanted = append(wanted, fmt.Sprintf("at GID index %d", *s.GIDIndex))
	}
	if s.Subnet.IsValid() {
		wanted = append(wanted, fmt.Sprintf("in subnet %s", s.Subnet))
	}
	for _, a := range all {
		have = append(have, fmt.Sprintf("%s at index %d", a, a.GIDIndex))
	}
	return fmt.Errorf("it has no address %s, only %s", strings.Join(wanted, " and "), strings.Join(have, ", "))
}

// rank is lower for the address that is likelier to reach a peer.
func rank(a verbs.Address) int {
	rank := 0
	switch ip := a.IP.Addr(); {
	case !ip.IsValid():
		rank = 3
	case ip.IsLinkLocalUnicast():
		rank = 2
	case ip.Is6():
		rank = 1
	}
	if a.RoCEv1 || a.PKey != 0 && a.PKey&fullMember == 0 {
		rank += 4
	}
	return rank
}

// hopLimit lets RoCE v2 packets cross routers, where it is their time to live.
const hopLimit = 64

// addressVector describes a route to the device.
func (d *device) addressVector(route verbs.Route) (abi.AHAttr, error) {
	switch {
	case route.Local.GIDIndex < 0 || route.Local.GIDIndex >= maxGIDs:
		return abi.AHAttr{}, fmt.Errorf("GID index %d is not between 0 and %d", route.Local.GIDIndex, maxGIDs-1)
	case route.FlowLabel > verbs.MaxFlowLabel:
		return abi.AHAttr{}, fmt.Errorf("flow label %d is above %d", route.FlowLabel, verbs.MaxFlowLabel)
	case route.ServiceLevel > 15:
		return abi.AHAttr{}, fmt.Errorf("service level %d is above 15", route.ServiceLevel)
	case d.info.InfiniBand && route.Peer.LID == 0:
		return abi.AHAttr{}, errors.New("the peer has no LID, and this port is InfiniBand")
	}
	vector := abi.AHAttr{DLID: route.Peer.LID, SL: route.ServiceLevel, Port: uint8(d.info.Port)}
	local, peer := route.Local.GID.As16(), route.Peer.GID.As16()
	// Within one InfiniBand subnet the LID is enough, but only the global header
	// can carry a traffic class or a flow label, or name a GID other than the first.
	if d.info.InfiniBand && !d.needsGRH && route.TrafficClass == 0 && route.FlowLabel == 0 && route.Local.GIDIndex == 0 && [8]byte(local[:8]) == [8]byte(peer[:8]) {
		return vector, nil
	}
	if !route.Peer.GID.IsValid() {
		return abi.AHAttr{}, errors.New("the peer has no GID")
	}
	vector.IsGlobal = 1
	vector.DGID = peer
	vector.SGIDIndex = uint8(route.Local.GIDIndex)
	vector.HopLimit = hopLimit
	vector.TrafficClass, vector.FlowLabel = route.TrafficClass, route.FlowLabel
	return vector, nil
}

type addressHandle struct{ handle uintptr }

func (d *device) CreateAH(route verbs.Route) (verbs.AH, error) {
	if d.pd == 0 {
		return nil, errClosed
	}
	vector, err := d.addressVector(route)
	if err != nil {
		return nil, err
	}
	handle, err := ibvCreateAH.New(d.pd, uintptr(unsafe.Pointer(&vector)))
	if err != nil {
		return nil, fmt.Errorf("address %s from %s: %w", route.Peer, route.Local, err)
	}
	return &addressHandle{handle}, nil
}

func (a *addressHandle) Close() error { return release(ibvDestroyAH, &a.handle) }
