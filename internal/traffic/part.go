// Package traffic runs a workload on one host. It paces messages, keeps to the
// depth, times them, and consumes what arrives. What a message is, and how it is
// posted and checked, is up to package pattern.
//
// A Part is what the controller asks for, and a Run is a Part at work. A Run has an
// application on each connection, with an origin for the flow that starts there
// and a terminus for the flow that ends there.
package traffic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Part is a workload with connections that it has on one host. One poller drives
// it, so a traffic that is spread over several rails or pollers comes in several parts.
type Part struct {
	pattern.Workload
	Index       int // of the traffic within the case
	Rail        int // the host's NIC that it is on
	Connections []Connection
	Seat        *pattern.Seat `json:",omitempty"` // in a collective
}

// Connection is this host's end of a connection.
type Connection struct {
	ID          uint32 // within the traffic
	From        bool   // this is the end that the traffic is from
	PeerRank    int    `json:",omitempty"` // in a collective
	Local, Peer *msgr.Settings
	// DefaultInline says that Local's inline size is the pattern's default, which gives way to the device.
	DefaultInline bool `json:",omitempty"`
	// Path lacks only the queue pairs' numbers and sequence numbers.
	Path verbs.Path
}

func (p *Part) originates(c *Connection) bool { return c.From || p.Bidirectional }
func (p *Part) terminates(c *Connection) bool { return !c.From || p.Bidirectional }

// LockedBytes is the memory that the part pins, with an estimate for the queues.
// The controller plans with it, and the agent allocates by the same sizes.
func (p *Part) LockedBytes() int64 {
	config := p.endpointConfig()
	return config.LockedBytes() + int64(p.noiseSize(&config)+p.landingsSize())
}

// Demands is the largest region that the part registers, and the depth of its deepest CQ.
func (p *Part) Demands() (regionBytes, cqDepth int) {
	config := p.endpointConfig()
	return max(config.LargestRegion(), p.noiseSize(&config)+p.landingsSize()), slices.Max(config.CQDepths())
}

// FitsModel refuses what a model of NIC would.
func (p *Part) FitsModel(device *verbs.Info, model *nic.Model) error {
	if model.NoUC && p.Connections[0].Local.QP.Transport == verbs.UC {
		return fmt.Errorf(`qp.transport is "uc", and %s has no UC`, device.Name)
	}
	config := p.endpointConfig()
	return cmp.Or(config.Fits(device), config.FitsRequests(device, model.Inline))
}

// endpointConfig describes the endpoint that carries the part.
func (p *Part) endpointConfig() messenger.Config {
	shape := pattern.Of(p.Pattern)
	traits, memory := shape.Traits(), shape.Memory(&p.Workload)
	config := messenger.Config{
		Carrier: traits.Carrier, Depth: p.Depth, LargestMessage: p.Sizes.Largest(), Access: memory.Access, Watches: traits.Watches,
		Bursts: traits.Carrier == messenger.BareVerbs && p.uniform(), Links: make([]messenger.LinkConfig, len(p.Connections)),
	}
	config.PKeyIndex = p.Connections[0].Path.Local.PKeyIndex
	replies := traits.Proof == pattern.Replied
	for i := range p.Connections {
		c := &p.Connections[i]
		config.Links[i] = messenger.LinkConfig{
			ID: c.ID, Local: c.Local, Peer: c.Peer, Sends: p.originates(c) || replies, Receives: p.terminates(c) || replies,
			Asks: p.originates(c) && replies,
		}
		if c.DefaultInline {
			config.Links[i].SmallerInlines = p.inlinesBelow(c.Local.QP.Inline)
		}
		if p.terminates(c) || traits.Watches {
			config.Links[i].TargetSize = memory.Target
		}
	}
	return config
}

// inlinesBelow lists the smaller inline sizes that would each leave out one more size of message.
func (p *Part) inlinesBelow(inline int) (smaller []int) {
	for _, size := range slices.Backward(p.Sizes) {
		if 0 < size.Bytes && size.Bytes < inline {
			smaller = append(smaller, size.Bytes)
		}
	}
	return append(smaller, 0)
}

// uniform reports whether all of a flow's requests can be the same request.
func (p *Part) uniform() bool { return !p.Verify && p.Rate == 0 && len(p.Sizes) == 1 }

// noiseSize is the memory that payloads are sent from, and checked against.
func (p *Part) noiseSize(config *messenger.Config) int {
	return pattern.NoisePeriod + min(config.LargestPiece(), max(p.Sizes.Largest(), p.ReplySizes.Largest()))
}

// landingsSize is the memory that the flows which start here fetch into.
func (p *Part) landingsSize() (size int) {
	each := pattern.Of(p.Pattern).Memory(&p.Workload).Landing
	for i := range p.Connections {
		if p.originates(&p.Connections[i]) {
			size += each
		}
	}
	return size
}
