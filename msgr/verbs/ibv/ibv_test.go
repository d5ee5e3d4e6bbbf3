package ibv

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func gid(text string) [16]byte { return netip.MustParseAddr(text).As16() }

func file(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }

func TestRoCEAddressesAreRankedAndNarrowed(t *testing.T) {
	// As on mlx5: each address twice, with a hole where one was removed.
	all := roceAddresses([]gidEntry{
		{0, gid("fe80::1"), false, 2}, {1, gid("fe80::1"), true, 2},
		{4, gid("fd00::1"), false, 2}, {5, gid("fd00::1"), true, 2},
		{6, gid("10.0.0.1"), false, 2}, {7, gid("10.0.0.1"), true, 2},
	}, []netdev{
		{index: 2, ips: []netip.Prefix{netip.MustParsePrefix("10.0.0.1/24"), netip.MustParsePrefix("fd00::1/64")}},
		{index: 3, ips: []netip.Prefix{netip.MustParsePrefix("10.0.0.1/8")}},
	})
	for want, selector := range map[string]Selector{
		"[7 5 1 6 4 0]": {},
		"[5 4]":         {Subnet: netip.MustParsePrefix("fd00::/16")},
		"[0]":           {GIDIndex: new(0)},
	} {
		var got []int
		for _, address := range must(selector.narrow(all)) {
			got = append(got, address.GIDIndex)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%+v kept %v, want %s", selector, got, want)
		}
	}
	if got := all[5].IP.String(); got != "10.0.0.1/24" {
		t.Errorf("the subnet is %s", got)
	}
	_, err := Selector{GIDIndex: new(2)}.narrow(all)
	wantError(t, err, "GID index 2", "10.0.0.1 at index 7")
	_, err = Selector{}.narrow(nil)
	wantError(t, err, "no GID")
}

func TestInfiniBandFindsItsIPoIBAddress(t *testing.T) {
	table := []gidEntry{{gid: gid("fe80::2:c903:0:1")}}
	ipoib := func(port, ip string) netdev {
		address := gid(port)
		return netdev{hardware: append([]byte{0, 0, 0, 0x48}, address[:]...), ips: []netip.Prefix{netip.MustParsePrefix(ip)}}
	}
	links := []netdev{ipoib("fe80::2:c903:0:2", "10.2.0.1/16"), ipoib("fe80::2:c903:0:1", "10.1.0.1/16")}
	want := verbs.Address{LID: 9, GID: netip.AddrFrom16(table[0].gid)}
	if got := infinibandAddresses(9, table, links[:1]); !slices.Equal(got, []verbs.Address{want}) {
		t.Errorf("without IPoIB: %#v", got)
	}
	want.IP = links[1].ips[0]
	if got := infinibandAddresses(9, table, links); !slices.Equal(got, []verbs.Address{want}) {
		t.Errorf("with IPoIB: %#v", got)
	}
}

func TestAddressVector(t *testing.T) {
	route := func(local, peer string, lid uint16, index int) verbs.Route {
		return verbs.Route{
			Local: verbs.Address{GID: netip.AddrFrom16(gid(local)), GIDIndex: index},
			Peer:  verbs.Address{GID: netip.AddrFrom16(gid(peer)), LID: lid}, ServiceLevel: 3,
		}
	}
	for _, c := range []struct {
		name                 string
		infiniBand, needsGRH bool
		route                verbs.Route
		global               bool
	}{
		{"RoCE", false, false, route("10.0.0.1", "10.9.0.2", 0, 3), true},
		{"InfiniBand", true, false, route("fe80::1", "fe80::2", 7, 0), false},
		{"a virtual function", true, true, route("fe80::1", "fe80::2", 7, 0), true},
		{"another subnet", true, false, route("fe80::1", "fec0::2", 7, 0), true},
	} {
		d := &device{info: verbs.Info{Port: 2, InfiniBand: c.infiniBand}, needsGRH: c.needsGRH}
		want := abi.AHAttr{Port: 2, SL: 3, DLID: c.route.Peer.LID}
		if c.global {
			want.IsGlobal, want.HopLimit, want.DGID, want.SGIDIndex = 1, 64, c.route.Peer.GID.As16(), uint8(c.route.Local.GIDIndex)
		}
		if got := must(d.addressVector(c.route)); got != want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, want)
		}
	}
}

func TestAbsenceIsExplained(t *testing.T) {
	root := fstest.MapFS{}
	wantError(t, explainAbsence(root, "", nil), "the kernel has no RDMA device")
	root["sys/class/infiniband/mlx5_0/node_type"] = file("")
	wantError(t, explainAbsence(root, "", nil), "mlx5_0", "ib_uverbs")
	root["sys/class/infiniband_verbs/uverbs0/ibdev"] = file("mlx5_0\n")
	wantError(t, explainAbsence(root, "", nil), "missing from /dev/infiniband")
	root["dev/infiniband/uverbs0"] = file("")
	wantError(t, explainAbsence(root, "", nil), "no provider")
	wantError(t, explainAbsence(root, "mlx5_0", []string{"rxe0"}), "no provider")
	wantError(t, explainAbsence(root, "mlx5_1", []string{"mlx5_0"}), `"mlx5_1"; this host has mlx5_0`)
}

func TestDevicesAreInNumericOrder(t *testing.T) {
	want := []string{"mlx5_2", "mlx5_10", "rxe0", "rxe9", "rxe10"}
	if got := slices.SortedFunc(slices.Values(slices.Sorted(slices.Values(want))), compareNames); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestCountersAreReadAfterTheCacheExpires(t *testing.T) {
	port := fstest.MapFS{
		"counters/port_xmit_data":   file("18446744073709551615\n"),
		"counters/symbol_error":     file("N/A (no PMA)\n"),
		"hw_counters/lifespan":      file("12\n"),
		"hw_counters/out_of_buffer": file("1\n"),
	}
	got := must(readCounters(port, func(d time.Duration) {
		if d > 12*time.Millisecond {
			port["hw_counters/out_of_buffer"] = file("2\n")
		}
	}))
	if want := (verbs.Counters{"port_xmit_data": 1<<64 - 1, "out_of_buffer": 2}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := must(readCounters(fstest.MapFS{}, nil)); got == nil || len(got) != 0 {
		t.Errorf("a port without counters gave %#v", got)
	}
}

func TestPauseFramesAreSummedOverABondsMembers(t *testing.T) {
	class := fstest.MapFS{"bond0.7/lower_bond0": file(""), "bond0/lower_eth0": file(""), "bond0/lower_eth1": file("")}
	statistics := map[string]map[string]uint64{
		"bond0.7": {"rx_packets": 9},
		"eth0":    {"rx_pfc_frames": 1, "link_xoff_rx.nic": 2, "rx_pause_frames": 4, "rx_packets": 9},
		"eth1":    {"rx_pfc_frames": 10, "link_xoff_rx.nic": 20},
	}
	got := pauseCounters(class, "bond0.7", func(link string) map[string]uint64 { return statistics[link] })
	if want := (verbs.Counters{"rx_pfc_frames": 11, "link_xoff_rx.nic": 22}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnIPoIBAddressStaysInItsPartition(t *testing.T) {
	ip := netip.MustParsePrefix("10.1.0.1/16")
	all := inPartitions([]verbs.Address{{LID: 9, IP: ip}}, []pkeyEntry{{0, 0x7fff}, {2, 0x8001}}, []netdev{{pkey: 0x8001, ips: []netip.Prefix{ip}}})
	want := []verbs.Address{{LID: 9, IP: ip, PKey: 0x8001, PKeyIndex: 2}, {LID: 9, PKey: 0x7fff}}
	if got := must(Selector{}.narrow(all)); !slices.Equal(got, want) {
		t.Errorf("got %#v", got)
	}
}
