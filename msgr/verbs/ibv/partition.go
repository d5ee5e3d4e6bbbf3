package ibv

import (
	"encoding/binary"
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

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A P_Key is the number of a partition, under the bit of a full member.
const (
	fullMember  = 0x8000
	defaultPKey = 0xffff
)

// pkeyEntry is a filled slot of a port's P_Key table.
type pkeyEntry struct {
	index int
	key   uint16
}

func (d *device) pkeyTable(p port) (table []pkeyEntry) {
	for index := range int(p.PKeyTableLen) {
		var wire [2]byte
		err := ibvQueryPKey.Do(d.context, uintptr(p.number), uintptr(index), uintptr(unsafe.Pointer(&wire)))
		if key := binary.BigEndian.Uint16(wire[:]); err == nil && key&^fullMember != 0 {
			table = append(table, pkeyEntry{index, key})
		}
	}
	return table
}

// ipoibPKey is 0 for any other kind of interface.
func ipoibPKey(link net.Interface) uint16 {
	if len(link.HardwareAddr) != ipoibAddressSize {
		return 0
	}
	text, _ := os.ReadFile(filepath.Join("/sys/class/net", link.Name, "pkey"))
	key, _ := strconv.ParseUint(strings.TrimSpace(string(text)), 0, 16)
	return uint16(key)
}

// inPartitions gives each address once for each partition. An IP address stays only
// in the partition of its interface.
func inPartitions(addresses []verbs.Address, table []pkeyEntry, links []netdev) (all []verbs.Address) {
	for _, entry := range table {
		for _, a := range addresses {
			if slices.ContainsFunc(links, func(link netdev) bool {
				return link.pkey != 0 && !samePartition(link.pkey, entry.key) && slices.Contains(link.ips, a.IP)
			}) {
				a.IP = netip.Prefix{}
			}
			if a.PKey, a.PKeyIndex = entry.key, entry.index; !slices.Contains(all, a) {
				all = append(all, a)
			}
		}
	}
	return all
}

func samePartition(a, b uint16) bool { return a|fullMember == b|fullMember }

// keepPartition keeps the addresses that are in the selector's partition.
func (s Selector) keepPartition(all []verbs.Address, infiniBand bool) ([]verbs.Address, error) {
	switch {
	case infiniBand && len(all) == 0:
		return nil, errors.New("it has no P_Key, so it is in no partition")
	case s.PKey == 0 || !infiniBand && samePartition(s.PKey, defaultPKey):
		return all, nil
	case !infiniBand:
		return nil, fmt.Errorf("it has no P_Key %#04x, since only InfiniBand has partitions", s.PKey)
	}
	var kept []verbs.Address
	var others []string
	for _, a := range all {
		if samePartition(a.PKey, s.PKey) {
			kept = append(kept, a)
		} else {
			others = append(others, fmt.Sprintf("%#04x", a.PKey))
		}
	}
	if len(kept) == 0 {
		return nil, fmt.Errorf("it has no P_Key %#04x, only %s", s.PKey, strings.Join(slices.Compact(others), ", "))
	}
	return kept, nil
}

// usablePKeyIndex is the wanted one if an address has it, and else the best address's.
// A caller that knows nothing of partitions wants 0.
func (d *device) usablePKeyIndex(wanted int) int {
	at := slices.IndexFunc(d.info.Addresses, func(a verbs.Address) bool { return a.PKeyIndex == wanted })
	return d.info.Addresses[max(at, 0)].PKeyIndex
}
