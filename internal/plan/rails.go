package plan

import "fmt"

// NIC is one rail of one host.
type NIC struct {
	Host int // an index into Plan.Hosts
	Rail int // 0 on a host with one NIC
}

// NICOf is the one that an end is on.
func NICOf(e End) NIC { return NIC{e.Host, e.Rail} }

// NICs lists them host by host, which is their order among a topology's nodes.
func NICs(p *Plan) (nics []NIC) {
	for host := range p.Hosts {
		for rail := range RailCount(&p.Hosts[host]) {
			nics = append(nics, NIC{host, rail})
		}
	}
	return nics
}

// RailCount is how many NICs a host has.
func RailCount(h *Host) int { return max(1, len(h.rails)) }

// Rail is a host as one of its rails has it: with that NIC's name, placement and bandwidth.
// A host with one NIC is its own rail.
func Rail(h *Host, rail int) *Host {
	if h.rails == nil {
		return h
	}
	return &h.rails[rail]
}

// Rails lists them.
func Rails(h *Host) []Host {
	if h.rails == nil {
		return []Host{*h}
	}
	return h.rails
}

// SetRails gives a host several NICs, each with all that the host has so far.
func SetRails(h *Host, count int) {
	h.rails = nil
	if count < 2 {
		return
	}
	rails := make([]Host, count)
	for i := range rails {
		rails[i] = *h
		rails[i].Name = RailName(h.Name, i)
	}
	h.rails = rails
}

// RailName is as in "node[0].rail[1]".
func RailName(host string, rail int) string { return fmt.Sprintf("%s.rail[%d]", host, rail) }

// NICName is the rail's name, or the host's if it has only one.
func NICName(p *Plan, nic NIC) string { return Rail(&p.Hosts[nic.Host], nic.Rail).Name }

// EndName is that of the NIC that an end is on.
func EndName(p *Plan, e End) string { return NICName(p, NICOf(e)) }

// CPUsDealt reports whether a rail's CPUs are its share of its host's. Such rails may trade them.
func CPUsDealt(rail *Host) bool { return rail.cpusDealt }

// SetCPUsDealt says that they are.
func SetCPUsDealt(rail *Host) { rail.cpusDealt = true }
