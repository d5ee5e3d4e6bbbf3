// Package netem finds the network interfaces that stand for cables in a guest, and has
// Linux's netem shape and impair what they send.
package netem

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// A guest is slower than this by itself, so shaping a faster or shorter cable would only slow it more.
const (
	fastestShaped  = 1e9
	shortestShaped = 100 * time.Microsecond
)

// unlimited is a rate that is never reached. netem keeps its old rate unless it is given another.
const unlimited = 1e15

// Port is the interface that sends on one direction of a cable.
type Port struct {
	Namespace string // empty for the first
	Name      string
	// Bandwidth and Latency are the cable's, or unlimited and 0 where a guest cannot tell them
	// from those. Both are 0 for an interface on the guest's bridge.
	Bandwidth float64
	Latency   time.Duration
}

// Namespace is that of a switch. It is empty for a host.
func Namespace(g *topology.Graph, node int) string {
	if g.IsHost(node) {
		return ""
	}
	return fmt.Sprintf("switch%d", node-g.Hosts)
}

// NamespacePath is where `ip netns` finds it.
func NamespacePath(name string) string { return "/run/netns/" + name }

// HostInterface is the one under a guest's device.
func HostInterface(device int) string { return fmt.Sprintf("h%d", device) }

// PortOf gives a port of a graph its interface.
func PortOf(g *topology.Graph, p topology.Port) Port {
	near, cable := g.Near(p), &g.Cables[p.Cable()]
	port := Port{Namespace: Namespace(g, near), Name: fmt.Sprintf("cable%d", p.Cable()), Bandwidth: unlimited}
	if g.IsHost(near) {
		port.Name = HostInterface(near)
	}
	if cable.Bandwidth <= fastestShaped {
		port.Bandwidth = cable.Bandwidth
	}
	if cable.Latency >= shortestShaped {
		port.Latency = cable.Latency
	}
	return port
}
