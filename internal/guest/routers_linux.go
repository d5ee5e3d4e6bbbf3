package guest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/netem"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// routerMAC is the address of every port of every router. A port that does no ARP sends to its
// own address, which is then its peer's too, so the routers need no IP address.
var routerMAC = net.HardwareAddr{2, 0, 0, 0, 0, 1}

// routers makes each switch a network namespace that forwards. The devices stay in the first
// namespace, as rxe needs, and keep their addresses.
type routers struct {
	graph      *topology.Graph
	namespaces []netns.NsHandle  // by node; a host has the first one
	handles    []*netlink.Handle // likewise
}

func buildRouters(g *topology.Graph) error {
	r := &routers{graph: g}
	defer r.close()
	for node := range g.Nodes {
		if err := r.open(node); err != nil {
			return fmt.Errorf("making the router %s: %w", g.Nodes[node], err)
		}
	}
	for i := range g.Cables {
		if err := r.lay(topology.Forward(i)); err != nil {
			return fmt.Errorf("laying the cable %s: %w", g.Cables[i].Name, err)
		}
	}
	routes := topology.NewRoutes(g, topology.Shortest)
	for node := g.Hosts; node < len(g.Nodes); node++ {
		for host := range g.Hosts {
			if err := r.route(node, host, routes.NextHops(node, host)); err != nil {
				return fmt.Errorf("routing from %s to %s: %w", g.Nodes[node], g.Nodes[host], err)
			}
		}
	}
	return nil
}

func (r *routers) close() {
	for i, h := range r.handles {
		h.Close()
		r.namespaces[i].Close()
	}
}

func (r *routers) open(node int) error {
	name := netem.Namespace(r.graph, node)
	if name != "" {
		made := make(chan error)
		go func() {
			runtime.LockOSThread() // for good, so that the thread ends with the goroutine
			made <- enterNewRouter(name)
		}()
		if err := <-made; err != nil {
			return err
		}
	}
	return r.attach(node)
}

// attach opens the namespace of the next node.
func (r *routers) attach(node int) error {
	namespace, handle, err := netem.Open(netem.Namespace(r.graph, node))
	if err == nil {
		r.namespaces, r.handles = append(r.namespaces, namespace), append(r.handles, handle)
	}
	return err
}

// enterNewRouter leaves the thread in the new namespace.
func enterNewRouter(name string) error {
	path := netem.NamespacePath(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o444), unix.Unshare(unix.CLONE_NEWNET)); err != nil {
		return err
	}
	err := errors.Join(unix.Mount("/proc/thread-self/ns/net", path, "", unix.MS_BIND, ""),
		sysctl("net/ipv4/ip_forward", "1"),
		sysctl("net/ipv4/fib_multipath_hash_policy", "1"), // by UDP port too
		sysctl("net/ipv4/conf/all/rp_filter", "0"), sysctl("net/ipv4/conf/default/rp_filter", "0"))
	if quiet := sysctl("net/ipv6/conf/default/disable_ipv6", "1"); !errors.Is(quiet, os.ErrNotExist) {
		err = errors.Join(err, quiet)
	}
	return err
}

func (r *routers) link(p topology.Port) (*netlink.Handle, netlink.Link, error) {
	h := r.handles[r.graph.Near(p)]
	link, err := h.LinkByName(netem.PortOf(r.graph, p).Name)
	return h, link, err
}

func (r *routers) lay(p topology.Port) (err error) {
	g := r.graph
	if g.IsHost(g.Far(p)) {
		p = p.Reverse()
	}
	if g.IsHost(g.Near(p)) {
		err = r.plugIn(p)
	} else {
		veth := netlink.NewVeth(linkNamed(netem.PortOf(g, p).Name))
		veth.MTU, veth.Namespace = linkMTU, netlink.NsFd(r.namespaces[g.Near(p)])
		veth.PeerName, veth.PeerNamespace = netem.PortOf(g, p.Reverse()).Name, netlink.NsFd(r.namespaces[g.Far(p)])
		err = errors.Join(netlink.LinkAdd(veth), r.raise(p))
	}
	return errors.Join(err, r.raise(p.Reverse()))
}

// plugIn moves the far end of a host's veth from the bridge to its router.
func (r *routers) plugIn(p topology.Port) error {
	g := r.graph
	host := g.Near(p)
	far, err := netlink.LinkByName(BridgePort(host))
	if err != nil {
		return err
	}
	return errors.Join(netlink.LinkSetNoMaster(far), netlink.LinkSetDown(far), netlink.LinkSetName(far, netem.PortOf(g, p.Reverse()).Name),
		netlink.LinkSetNsFd(far, int(r.namespaces[g.Far(p)])))
}

// raise readies a router's port.
func (r *routers) raise(p topology.Port) error {
	h, link, err := r.link(p)
	if err != nil {
		return err
	}
	if err := errors.Join(h.LinkSetHardwareAddr(link, routerMAC), h.LinkSetARPOff(link), h.LinkSetUp(link)); err != nil {
		return err
	}
	if host := r.graph.Far(p); r.graph.IsHost(host) {
		return r.introduce(p, link)
	}
	return nil
}

// introduce tells a router's port and the host that it leads to each other's addresses.
func (r *routers) introduce(p topology.Port, port netlink.Link) error {
	host := r.graph.Far(p)
	hostHandle, netdev, err := r.link(p.Reverse())
	if err != nil {
		return err
	}
	neighbour := func(on netlink.Link, device int, mac net.HardwareAddr) *netlink.Neigh {
		return &netlink.Neigh{LinkIndex: on.Attrs().Index, State: netlink.NUD_PERMANENT, IP: address(device), HardwareAddr: mac}
	}
	err = r.handles[r.graph.Near(p)].NeighSet(neighbour(port, host, netdev.Attrs().HardwareAddr))
	for peer := range r.graph.Hosts {
		if peer != host {
			err = errors.Join(err, hostHandle.NeighSet(neighbour(netdev, peer, routerMAC)))
		}
	}
	return err
}

func (r *routers) route(node, host int, ports []topology.Port) error {
	if len(ports) == 0 {
		return nil // the NIC is on another rail's fabric
	}
	route := &netlink.Route{Dst: &net.IPNet{IP: address(host), Mask: net.CIDRMask(32, 32)}}
	for _, p := range ports {
		_, link, err := r.link(p)
		if err != nil {
			return err
		}
		route.MultiPath = append(route.MultiPath, &netlink.NexthopInfo{LinkIndex: link.Attrs().Index})
	}
	return r.handles[node].RouteAdd(route)
}

// serveFabric does what a request asks, and then counts what each port has sent.
func serveFabric(request *fabricRequest) (reply fabricReply) {
	g := request.Graph
	var err error
	if request.Trace != nil {
		if reply.Paths, err = askPaths(g, request.Trace); err != nil {
			reply.Failure = err.Error()
		}
		return reply
	}
	if request.Build {
		if err = buildRouters(g); err == nil {
			err = awaitDevices(g.Hosts, false)
		}
	}
	for p := topology.Port(0); err == nil && p < g.Ports(); p++ {
		port := netem.PortOf(g, p)
		if request.Build {
			err = port.Shape()
		}
		bytes, countErr := port.SentBytes()
		reply.Bytes, err = append(reply.Bytes, bytes), errors.Join(err, countErr)
	}
	if err != nil {
		reply.Failure = err.Error()
	}
	return reply
}
