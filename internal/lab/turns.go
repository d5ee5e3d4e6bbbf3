package lab

import (
	"net/netip"

	"github.com/rdmactl/rdmactl/internal/control"
)

// scattered is a site whose hosts may be on different machines.
type scattered interface {
	machineOf(host int) string
}

// dealTurns gives each NIC its turn at its machine's devices. It comes after the earlier
// NICs there, but for those whose subnet keeps them to other devices.
func dealTurns(setups [][]control.Setup, s site) {
	earlier := map[string]map[netip.Prefix]int{} // by machine, and then by subnet
	for host, rails := range setups {
		var machine string
		if s, ok := s.(scattered); ok {
			machine = s.machineOf(host)
		}
		if earlier[machine] == nil {
			earlier[machine] = map[netip.Prefix]int{}
		}
		for i := range rails {
			own := rails[i].Placement.Subnet
			for subnet, count := range earlier[machine] {
				if !own.IsValid() || !subnet.IsValid() || own.Overlaps(subnet) {
					rails[i].Turn += count
				}
			}
			earlier[machine][own]++
		}
	}
}
