package standin

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// NIC is a device of one port. All that its driver does comes from the table of package nic.
type NIC struct {
	Driver string
	// PKeys is the port's table. With one the port is InfiniBand and has no IP address, and without it is RoCE.
	PKeys []uint16
	// Counters start at these values, and not at 0.
	Counters verbs.Counters

	// These are variants that some of a driver's devices, modes or versions have.
	IWARP, Virtual, NoAtomics, RefusesRelaxedOrdering bool
}

// files are those of a device's directory in sysfs, by path.
type files map[string]string

func ipAddress(index int) netip.Addr { return netip.AddrFrom4([4]byte{192, 0, 2, byte(index + 1)}) }

func (n *NIC) writeTree(class string, index int) error {
	driver := nic.Named(n.Driver)
	dir := filepath.Join(class, "infiniband", fmt.Sprintf("%s_%d", n.Driver, index))
	all := files{"device/numa_node": "-1"}
	if n.Virtual {
		all["device/physfn"] = ""
	}
	for name, text := range n.port(driver, index) {
		all["ports/1/"+name] = text
	}
	for name, text := range n.traits(driver) {
		all["standin/"+name] = text
	}
	for name, text := range all {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text+"\n"), 0o600)); err != nil {
			return err
		}
	}
	return os.Symlink("../../../bus/pci/drivers/"+driver.Modules[0], filepath.Join(dir, "device/driver"))
}

func (n *NIC) port(driver *nic.Driver, index int) files {
	port := files{"state": "4: ACTIVE", "rate": "100 Gb/sec (4X EDR)", "hw_counters/lifespan": "0"}
	c := &driver.Counters
	for _, name := range slices.Concat(c.RNR.Names(), c.Retransmits.Names(), c.Errors, c.LinkErrors) {
		port["hw_counters/"+name] = fmt.Sprint(n.Counters[name])
	}
	linkLocal := netip.AddrFrom16([16]byte{0xfe, 0x80, 8: 2, 15: byte(index + 1)})
	if n.PKeys != nil {
		maps.Copy(port, files{"link_layer": "InfiniBand", "lid": fmt.Sprintf("%#x", index+1), "gids/0": linkLocal.StringExpanded()})
		for slot, key := range n.PKeys {
			port[fmt.Sprint("pkeys/", slot)] = fmt.Sprintf("%#04x", key)
		}
		for name := range nic.PortErrors {
			port["counters/"+name] = fmt.Sprint(n.Counters[name])
		}
		return port
	}
	maps.Copy(port, files{"link_layer": "Ethernet", "lid": "0x0", "pkeys/0": "0xffff"})
	versions := []string{"RoCE v2"}
	if driver.GIDs.RoCEv1 {
		versions = []string{"IB/RoCE v1", "RoCE v2"}
	}
	slot := 0
	for _, gid := range []netip.Addr{linkLocal, netip.AddrFrom16(ipAddress(index).As16())} {
		for _, version := range versions {
			at := strconv.Itoa(slot)
			port["gids/"+at], port["gid_attrs/types/"+at], port["gid_attrs/ndevs/"+at] = gid.StringExpanded(), version, "lo"
			slot++
		}
	}
	return port
}

// traits are for the library alone. A file that is missing stands for 0.
func (n *NIC) traits(driver *nic.Driver) files {
	const unknownLimit = 1 << 16
	limits := verbs.Info{MaxCQDepth: unknownLimit, MaxSRQDepth: unknownLimit}
	driver.Limit(&limits)
	numbers := map[string]int{
		"max_qp_wr": limits.MaxQueueDepth, "max_sge": limits.MaxSGE, "max_rd_atom": limits.MaxRdAtomic, "max_inline": driver.Model.Inline,
		"max_cqe": limits.MaxCQDepth, "max_srq_wr": limits.MaxSRQDepth,
		"overhead": driver.Requests.Overhead, "datagram_overhead": driver.Requests.DatagramOverhead,
	}
	switch {
	case n.IWARP:
		numbers["transport"] = abi.TransportIWARP
	case driver.Refusal.Why != "":
		numbers["transport"] = abi.TransportUnspecified
	}
	flags := map[string]bool{
		"no_atomics": limits.NoAtomics || n.NoAtomics, "checks_atomics": driver.Requests.ChecksAtomics, "no_uc": driver.Model.NoUC,
		"no_empty_queue": driver.Requests.NoEmptyQueue, "counters_wrap": driver.Counters.Wrap, "refuses_relaxed_ordering": n.RefusesRelaxedOrdering,
	}
	for _, name := range driver.ReadBack.On(n.PKeys != nil).Names() {
		flags["hides_"+name] = true
	}

	traits := files{}
	for name, value := range numbers {
		traits[name] = strconv.Itoa(value)
	}
	for name, set := range flags {
		if set {
			traits[name] = "1"
		}
	}
	for i, name := range driver.Counters.RNR.All {
		if !n.Virtual || !slices.Contains(driver.Counters.NotVirtual, name) {
			traits[[]string{"rnr_as_sender", "rnr_as_receiver"}[i]] = name
		}
	}
	return traits
}
