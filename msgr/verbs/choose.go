package verbs

import (
	"fmt"
	"net/netip"
	"strings"
)

// String is the address as an administrator would name it.
func (a Address) String() string {
	switch {
	case a.LID != 0 && a.PKey != 0 && a.PKey != defaultPKey:
		return fmt.Sprintf("LID %d with P_Key %#04x", a.LID, a.PKey)
	case a.LID != 0:
		return fmt.Sprintf("LID %d", a.LID)
	case a.RoCEv1:
		return a.GID.Unmap().String() + " (RoCE v1)"
	default:
		return a.GID.Unmap().String()
	}
}

// ChooseRoute picks the addresses by which two ports reach each other. It
// prefers a shared subnet to a routed path, and either to link-local addresses
// and RoCE v1. Among equals, each port's own order decides.
func ChooseRoute(local, peer Info) (localAddr, peerAddr Address, err error) {
	if local.InfiniBand != peer.InfiniBand {
		return Address{}, Address{}, fmt.Errorf("%s is %s and its peer %s is %s: choose ports with one link layer",
			local.Name, local.linkLayer(), peer.Name, peer.linkLayer())
	}
	best := unreachable
	for _, from := range local.Addresses {
		for _, to := range peer.Addresses {
			if d := distanceBetween(from, to, local.InfiniBand); d < best {
				best, localAddr, peerAddr = d, from, to
			}
		}
	}
	if best == unreachable && local.InfiniBand {
		return Address{}, Address{}, fmt.Errorf("%s (%s) and its peer %s (%s) share no partition in which one is a full member: "+
			"change pkey in the lab, or the subnet manager's partitions", local.Name, local.addressList(), peer.Name, peer.addressList())
	} else if best == unreachable {
		return Address{}, Address{}, fmt.Errorf("%s (%s) and its peer %s (%s) have no addresses of the same IP family, scope and RoCE version",
			local.Name, local.addressList(), peer.Name, peer.addressList())
	}
	return localAddr, peerAddr, nil
}

// distance orders pairs of addresses, best first.
type distance int

const (
	sameSubnet distance = iota
	routed
	linkLocal
	sameSubnetV1
	otherV1
	unreachable
)

func distanceBetween(a, b Address, infiniBand bool) distance {
	from, to := a.GID.Unmap(), b.GID.Unmap()
	if infiniBand {
		// Any two LIDs will do. The IP addresses serve the connection managers.
		from, to = a.IP.Addr(), b.IP.Addr()
	}
	alike := from.BitLen() == to.BitLen() && isLinkLocal(from) == isLinkLocal(to)
	near := a.IP.Contains(b.IP.Addr()) && b.IP.Contains(a.IP.Addr()) && !isLinkLocal(from)
	switch {
	case !mayTalk(a.PKey, b.PKey):
		return unreachable
	case infiniBand && (!alike || !from.IsValid()):
		return linkLocal
	case !alike || a.RoCEv1 != b.RoCEv1:
		return unreachable
	case a.RoCEv1 && near:
		return sameSubnetV1
	case a.RoCEv1:
		return otherV1
	case near:
		return sameSubnet
	case isLinkLocal(from):
		return linkLocal
	default:
		return routed
	}
}

const (
	fullMember  = 0x8000
	defaultPKey = 0xffff
)

// mayTalk is false for two limited members of a partition. A key of 0 is not known, or not needed.
func mayTalk(a, b uint16) bool {
	return a == 0 || b == 0 || a|fullMember == b|fullMember && (a|b)&fullMember != 0
}

// isLinkLocal is true of the addresses that every interface has, whose common
// subnet therefore says nothing.
func isLinkLocal(ip netip.Addr) bool { return ip.Is6() && ip.IsLinkLocalUnicast() }

func (i Info) linkLayer() string {
	if i.InfiniBand {
		return "InfiniBand"
	}
	return "Ethernet"
}

func (i Info) addressList() string {
	names := make([]string, len(i.Addresses))
	for n, address := range i.Addresses {
		names[n] = address.String()
	}
	return strings.Join(names, ", ")
}
