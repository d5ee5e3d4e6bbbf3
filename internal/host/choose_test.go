package host

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func TestChoosePort(t *testing.T) {
	a1, a2, b1 := verbs.Info{Name: "a", Port: 1}, verbs.Info{Name: "a", Port: 2}, verbs.Info{Name: "b", Port: 1}
	all := []verbs.Info{a1, a2, b1}
	withIP := func(name, ip string) verbs.Info {
		return verbs.Info{Name: name, Port: 1, Addresses: []verbs.Address{{IP: netip.MustParsePrefix(ip)}}}
	}
	mixed := []verbs.Info{withIP("bare", "fe80::1/64"), withIP("set", "192.0.2.1/24")}
	for name, c := range map[string]struct {
		allowed, taken []verbs.Info
		setup          control.Setup
		want           string
	}{
		"devices are dealt, and not ports":    {allowed: all, setup: control.Setup{Turn: 1}, want: "b:1"},
		"the turns start again":               {allowed: all, setup: control.Setup{Turn: 2}, want: "a:1"},
		"another device before another port":  {allowed: all, taken: []verbs.Info{a1}, want: "b:1"},
		"another port once no device is left": {allowed: all, taken: []verbs.Info{a1, b1}, want: "a:2"},
		"not what a later rail names":         {allowed: all, setup: control.Setup{Reserved: []string{"a"}}, want: "b:1"},
		"a port that was given an address":    {allowed: mixed, want: "set:1"},
		"a bare port once no other is left":   {allowed: mixed, taken: mixed[1:], want: "bare:1"},
		"what it names itself": {
			allowed: all[:2], setup: control.Setup{Placement: control.Placement{Device: "a"}, Reserved: []string{"a"}}, want: "a:1",
		},
		"never one port twice": {allowed: all[2:], taken: all[2:], setup: control.Setup{Rails: 2}, want: "each of the host's 2 rails needs a port of its own"},
	} {
		port, err := choosePort(c.allowed, c.taken, &c.setup)
		got := fmt.Sprintf("%s:%d", port.Name, port.Port)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
