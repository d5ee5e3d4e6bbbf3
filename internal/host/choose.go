package host

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// choosePort picks one of the ports that a rail's placement allows, so that the device, the
// port and the address are chosen together. taken are those of the host's earlier rails.
func choosePort(allowed, taken []verbs.Info, setup *control.Setup) (verbs.Info, error) {
	isFree := func(port verbs.Info) bool {
		return !slices.ContainsFunc(taken, func(t verbs.Info) bool { return t.Name == port.Name && t.Port == port.Port }) &&
			(setup.Placement.Device != "" || !slices.Contains(setup.Reserved, port.Name))
	}
	preferred := slices.DeleteFunc(slices.Clone(allowed), unconfigured)
	if len(preferred) == 0 {
		preferred = allowed
	}
	// Devices are dealt in turn. A device's other ports serve only once every device has a rail.
	firsts := slices.CompactFunc(slices.Clone(preferred), func(a, b verbs.Info) bool { return a.Name == b.Name })
	turn := setup.Turn % len(firsts)
	order := slices.Concat(firsts[turn:], firsts[:turn], preferred, allowed)
	if at := slices.IndexFunc(order, isFree); at >= 0 {
		return order[at], nil
	}
	names := make([]string, len(allowed))
	for i, port := range allowed {
		names[i] = fmt.Sprintf("%s:%d", port.Name, port.Port)
	}
	return verbs.Info{}, fmt.Errorf("each of the host's %d rails needs a port of its own, and the others have all that this one may use (%s): "+
		"give device a list with one for each rail, or set fewer rails", setup.Rails, strings.Join(names, ", "))
}

// unconfigured is true of an Ethernet port that is cabled, and has only the address that every interface gives itself.
func unconfigured(port verbs.Info) bool {
	return !port.InfiniBand && !slices.ContainsFunc(port.Addresses, func(a verbs.Address) bool {
		ip := a.IP.Addr()
		return ip.Is4() || ip.IsValid() && !ip.IsLinkLocalUnicast()
	})
}
