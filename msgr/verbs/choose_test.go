package verbs

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

// portWith reads addresses such as "10.0.0.1/24", "v1:10.0.0.1/24" and, for
// InfiniBand, "ib:" or "ib:10.0.0.1/24".
func portWith(addresses string) Info {
	info := Info{Name: "dev"}
	for index, text := range strings.Fields(addresses) {
		address := Address{GIDIndex: index}
		text, address.RoCEv1 = strings.CutPrefix(text, "v1:")
		text, info.InfiniBand = strings.CutPrefix(text, "ib:")
		address.IP, _ = netip.ParsePrefix(text)
		address.GID = netip.AddrFrom16(address.IP.Addr().As16())
		if info.InfiniBand {
			address.LID, address.GID = 3, netip.MustParseAddr("fe80::1")
		}
		info.Addresses = append(info.Addresses, address)
	}
	return info
}

func TestChooseRoute(t *testing.T) {
	for _, c := range []struct{ name, local, peer, want string }{
		{"shared subnet", "10.0.0.1/24 10.1.0.1/24", "10.2.0.2/24 10.1.0.2/24", "1 to 1"},
		{"shared IPv6 subnet", "10.0.0.1/24 fd00::1/64", "10.2.0.2/24 fd00::2/64", "1 to 1"},
		{"routed before link-local", "fe80::1/64 10.0.0.1/24", "fe80::2/64 10.2.0.2/24", "1 to 1"},
		{"same family", "10.0.0.1/24 fd00::1/64", "fd01::2/64", "1 to 0"},
		{"only link-local in common", "10.0.0.1/24 fe80::1/64", "fd01::2/64 fe80::2/64", "1 to 1"},
		{"v2 before v1", "v1:10.0.0.1/24 10.0.0.1/24", "v1:10.0.0.2/24 10.0.0.2/24", "1 to 1"},
		{"a peer with only v1", "10.0.0.1/24 v1:10.0.0.1/24", "v1:10.0.0.2/24", "1 to 0"},
		{"InfiniBand without IP", "ib:", "ib:10.0.0.2/24", "0 to 0"},
		{"IPoIB", "ib:10.1.0.1/24 ib:10.0.0.1/24", "ib:10.0.0.2/24", "1 to 0"},
		{"v1 against v2", "10.0.0.1/24", "v1:10.0.0.2/24", "10.0.0.2 (RoCE v1)"},
		{"IPv4 against IPv6", "10.0.0.1/24", "fd00::2/64", "same IP family"},
		{"mixed link layers", "ib:", "10.0.0.2/24", "is InfiniBand and its peer dev is Ethernet"},
	} {
		local, peer, err := ChooseRoute(portWith(c.local), portWith(c.peer))
		got := fmt.Sprintf("%d to %d", local.GIDIndex, peer.GIDIndex)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
