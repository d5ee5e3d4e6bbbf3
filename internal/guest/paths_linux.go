package guest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/vishvananda/netlink/nl"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/topology"
)

const rocePort = 4791

// sourcePort is the one that Linux's RoCE v2 drivers make of a flow label.
func sourcePort(label uint32) uint16 { return uint16(0xc000 | (label^label>>14)&0x3fff) }

// askPaths follows each flow from router to router, by asking each where it sends such a packet.
func askPaths(g *topology.Graph, flows []network.Key) (paths [][]topology.Port, err error) {
	r := &routers{graph: g}
	defer r.close()
	for node := range g.Nodes {
		if err := r.attach(node); err != nil {
			return nil, err
		}
	}
	exits := g.Exits()
	for _, flow := range flows {
		path := []topology.Port{exits[flow.From][0]}
		for last := path[0]; !g.IsHost(g.Far(last)); path = append(path, last) {
			at := g.Far(last)
			if last, err = r.nextHop(flow, last, exits[at]); err != nil {
				return nil, fmt.Errorf("asking %s for the way to %s: %w", g.Nodes[at], g.Nodes[flow.To], err)
			}
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// nextHop is the exit that a router chooses for a packet that came by a port.
func (r *routers) nextHop(flow network.Key, cameBy topology.Port, exits []topology.Port) (topology.Port, error) {
	_, entry, err := r.link(cameBy.Reverse())
	if err != nil {
		return topology.NoPort, err
	}
	index, err := lookUpRoute(r.namespaces[r.graph.Far(cameBy)], entry.Attrs().Index, flow)
	if err != nil {
		return topology.NoPort, err
	}
	at := slices.IndexFunc(exits, func(p topology.Port) bool {
		_, link, err := r.link(p)
		return err == nil && link.Attrs().Index == index
	})
	if at < 0 {
		return topology.NoPort, fmt.Errorf("its interface %d is on no cable", index)
	}
	return exits[at], nil
}

// lookUpRoute is `ip route get` with UDP ports, which package netlink has no call for.
func lookUpRoute(router netns.NsHandle, entry int, flow network.Key) (exit int, err error) {
	socket, err := nl.GetNetlinkSocketAt(router, netns.None(), unix.NETLINK_ROUTE)
	if err != nil {
		return 0, err
	}
	defer socket.Close()
	request := nl.NewNetlinkRequest(unix.RTM_GETROUTE, unix.NLM_F_REQUEST)
	request.Sockets = map[int]*nl.SocketHandle{unix.NETLINK_ROUTE: {Socket: socket}}
	request.AddData(&nl.RtMsg{RtMsg: unix.RtMsg{Family: unix.AF_INET, Src_len: 32, Dst_len: 32}})
	request.AddData(nl.NewRtAttr(unix.RTA_SRC, address(flow.From).To4()))
	request.AddData(nl.NewRtAttr(unix.RTA_DST, address(flow.To).To4()))
	request.AddData(nl.NewRtAttr(unix.RTA_IIF, nl.Uint32Attr(uint32(entry))))
	request.AddData(nl.NewRtAttr(unix.RTA_IP_PROTO, nl.Uint8Attr(unix.IPPROTO_UDP)))
	request.AddData(nl.NewRtAttr(unix.RTA_SPORT, binary.BigEndian.AppendUint16(nil, sourcePort(flow.Label))))
	request.AddData(nl.NewRtAttr(unix.RTA_DPORT, binary.BigEndian.AppendUint16(nil, rocePort)))
	replies, err := request.Execute(unix.NETLINK_ROUTE, unix.RTM_NEWROUTE)
	if err != nil {
		return 0, err
	}
	for _, reply := range replies {
		attributes, err := nl.ParseRouteAttrAsMap(reply[unix.SizeofRtMsg:])
		if err != nil {
			return 0, err
		}
		if a, found := attributes[unix.RTA_OIF]; found {
			return int(binary.NativeEndian.Uint32(a.Value)), nil
		}
	}
	return 0, errors.New("its route has no interface")
}
