package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/msgr"
)

// Ports is what the switches and hosts know of their ports.
type Ports struct {
	Graph *topology.Graph
	*network.Report
}

// Stuck explains a path on which a port has been paused without a break for at least a time.
// It follows the pauses to a host that sends them, or round a circle.
func (p Ports) Stuck(path []topology.Port, priority uint8, atLeast time.Duration) (d Diagnosis, stuck bool) {
	for _, start := range path {
		var chain []topology.Port
		for at := start; ; {
			pause := p.PauseOf(at, priority)
			if pause == nil || pause.For < atLeast {
				break
			}
			if from := slices.Index(chain, at); from >= 0 {
				return p.deadlock(start, chain[from:], priority), true
			}
			if chain = append(chain, at); p.Graph.IsHost(p.Graph.Far(at)) {
				return p.storm(chain, priority), true
			}
			at = pause.WaitsFor
		}
	}
	return d, false
}

func (p Ports) storm(chain []topology.Port, priority uint8) Diagnosis {
	last := chain[len(chain)-1]
	message := fmt.Sprintf("%s has paused priority %d of %s for %s without a break.",
		p.Graph.Nodes[p.Graph.Far(last)], priority, p.Graph.PortName(last), quantity.FormatDuration(p.PauseOf(last, priority).For))
	if len(chain) > 1 {
		message += fmt.Sprintf(" The pauses have spread from there to %s, which the connection crosses.", p.Graph.PortName(chain[0]))
	}
	return Diagnosis{Cause: msgr.CausePauseStorm, Message: message}
}

func (p Ports) deadlock(held topology.Port, circle []topology.Port, priority uint8) Diagnosis {
	d := Diagnosis{Cause: msgr.CausePFCDeadlock}
	nodes, since := []string{p.Graph.Nodes[p.Graph.Near(circle[0])]}, p.PauseOf(circle[0], priority).For
	for i, port := range circle {
		nodes, since = append(nodes, p.Graph.Nodes[p.Graph.Far(port)]), min(since, p.PauseOf(port, priority).For)
		d.Cycle = append(d.Cycle, fmt.Sprintf("%s waits for %s", p.Graph.PortName(port), p.Graph.PortName(circle[(i+1)%len(circle)])))
	}
	d.Message = fmt.Sprintf("The connection is held at %s, behind a circle of ports that have paused each other in priority %d for %s: %s.",
		p.Graph.PortName(held), priority, quantity.FormatDuration(since), strings.Join(nodes, " → "))
	return d
}

// noticeableShare is the least part of the time that a port is paused for it to be worth a word.
const noticeableShare = 0.1

// Hold is a port that pauses often keep from sending, and the port further on that is the reason.
type Hold struct {
	At, Root topology.Port
	Share    float64 // of the time
}

// Held finds the port of a path that was paused for longest. Of those that were paused for nearly as
// long it takes one of a switch, since a host's own port only passes on what they suffer.
func (p Ports) Held(path []topology.Port) (h Hold, held bool) {
	share := func(port topology.Port) float64 { return float64(p.Ports[port].Paused) / float64(max(p.Elapsed, 1)) }
	for i, port := range path {
		if s := share(port); s >= noticeableShare && (s > h.Share || i == 1) {
			h, held = Hold{At: port, Root: port, Share: s}, true
		}
	}
	// A port is the root if the queue is its own doing: it is seldom paused, or its host pauses it.
	for seen := map[topology.Port]bool{}; held && !seen[h.Root] && share(h.Root) >= noticeableShare/2 && p.Ports[h.Root].HeldBy != topology.NoPort; {
		seen[h.Root], h.Root = true, p.Ports[h.Root].HeldBy
	}
	return h, held
}

// Sentence words a hold. Senders is how many hosts send through its root.
func (p Ports) Sentence(who string, h Hold, senders int) string {
	root, far := &p.Ports[h.Root], p.Graph.Far(h.Root)
	reason := "the congestion at " + p.Graph.PortName(h.Root)
	switch {
	case !p.Graph.IsHost(far):
	case root.Paused > 0:
		reason = "the pause frames from " + p.Graph.Nodes[far]
	case senders > 1:
		reason = "the incast at " + p.Graph.Nodes[far]
	}
	return fmt.Sprintf("%s is held at %s, which is paused %.0f%% of the time because of %s.", who, p.Graph.PortName(h.At), 100*h.Share, reason)
}
