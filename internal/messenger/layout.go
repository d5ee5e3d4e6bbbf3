package messenger

import (
	"cmp"

	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Config describes an Endpoint. Its links agree on polling and on the
// shared receive queue, and for datagrams on everything.
type Config struct {
	Links   []LinkConfig
	Depth   int // the most messages that an application has outstanding on a link
	Carrier Carrier
	// LargestMessage sizes the buffers where messages are not segmented.
	LargestMessage int
	Access         verbs.Access // that peers have to rings and target areas
	// Bursts says that the application posts bare verbs in runs of equal requests.
	Bursts bool
	// Watches says that bare links are Senders, whose messages are writes that the peer spins on.
	Watches bool
	// PKeyIndex is the partition of datagrams, whose queue pair is never given a path.
	PKeyIndex int
}

// Carrier is what an endpoint's links are made of.
type Carrier uint8

// The carriers.
const (
	Connections Carrier = iota // the messenger over RC; the links are Writers
	Datagrams                  // one UD queue pair
	BareVerbs                  // RC or UC with no framing or flow control; the links are Posters
)

// LinkConfig describes one end of a link.
type LinkConfig struct {
	ID          uint32 // the same at both ends
	Local, Peer *msgr.Settings
	// Sends and Receives say whether messages go that way. An end that only
	// handles updates needs no buffers for them.
	Sends, Receives bool
	TargetSize      int // of the area that the peer may reach
	// Asks says that what arrives on a bare link is replies, since nothing on the wire does.
	Asks bool
	// SmallerInlines are tried in turn, down to 0, if the device refuses a bare link's queue pair.
	SmallerInlines []int
}

// maxStageSize bounds a send slot's staging area when payloads can be gathered.
const maxStageSize = 16 << 10

func (l *LinkConfig) segmentSize() int { return rules.SegmentSize(l.Local, l.Peer) }

func (l *LinkConfig) stageSize() int {
	switch {
	case !l.Sends:
		return 0
	case l.Local.QP.MaxSGE == 1:
		return l.segmentSize()
	}
	return min(l.segmentSize(), maxStageSize)
}

func (l *LinkConfig) receives() int {
	return l.Local.QP.RecvDepth + rules.ExtraReceives(l.Local.Segmentation)
}

func (c *Config) bufferSize(l *LinkConfig) int {
	switch {
	case !l.Receives || l.Local.Segmentation.Transfer == msgr.TransferWriteImm:
		return 0
	case c.Carrier == BareVerbs:
		return c.LargestMessage
	}
	return l.segmentSize()
}

// inRingSize and outRingSize are 0 where no ring is used.
func (l *LinkConfig) inRingSize() int  { return ringSize(l.Receives, l.Local) }
func (l *LinkConfig) outRingSize() int { return ringSize(l.Sends, l.Peer) }

func ringSize(used bool, receiver *msgr.Settings) int {
	if !used || receiver.Segmentation.Transfer != msgr.TransferWriteImm {
		return 0
	}
	return receiver.Segmentation.RingSize
}

// shared is the settings of what the links share.
func (c *Config) shared() *msgr.Settings { return c.Links[0].Local }

func (c *Config) reconnects() bool { return c.Carrier == Connections && c.shared().QP.Reconnect }

// RegionFlags is what to add to the access of each region.
func (c *Config) RegionFlags() (flags verbs.Access) {
	qp := &c.shared().QP
	if qp.RelaxedOrdering && !c.Watches { // a watched message must land with its last byte last
		flags |= verbs.RelaxedOrdering
	}
	if qp.HugePages {
		flags |= verbs.HugePages
	}
	return flags
}

// sharedPool is the buffers of the one receive queue, if there is just one.
func (c *Config) sharedPool() (count, size int) {
	if c.Carrier == Datagrams {
		return c.shared().QP.RecvDepth, verbs.GRHSize + c.LargestMessage
	}
	if count = c.shared().QP.SRQDepth; count == 0 {
		return 0, 0
	}
	for i := range c.Links {
		count += rules.ExtraReceives(c.Links[i].Local.Segmentation)
		size = max(size, c.bufferSize(&c.Links[i]))
	}
	return count, size
}

// slots is how many sends and receives can be outstanding at once.
func (c *Config) slots() (sends, receives int) {
	receives, _ = c.sharedPool()
	if c.Carrier == Datagrams {
		return c.shared().QP.SendDepth, receives
	}
	for i := range c.Links {
		sends += c.Links[i].Local.QP.SendDepth
		if c.shared().QP.SRQDepth == 0 {
			receives += c.Links[i].receives()
		}
	}
	return sends, receives
}

// regionSizes is the memory that only this host touches, and that peers write to.
func (c *Config) regionSizes() (private, exposed int) {
	count, size := c.sharedPool()
	private = aligned(count * size)
	if c.Carrier == Datagrams {
		return private, 0
	}
	for i := range c.Links {
		l := &c.Links[i]
		private += aligned(l.Local.QP.SendDepth * l.stageSize())
		if count == 0 {
			private += aligned(l.receives() * c.bufferSize(l))
		}
		exposed += aligned(l.inRingSize() + l.TargetSize)
	}
	return private, exposed
}

// LargestRegion is the most that the endpoint registers at once.
func (c *Config) LargestRegion() int {
	private, exposed := c.regionSizes()
	return max(private, exposed)
}

// CQDepths has the depth of the send CQ and then, if they are split, of the receive CQ.
func (c *Config) CQDepths() []int {
	polling := &c.shared().Polling
	sends, receives := c.slots()
	fences := 0
	if c.reconnects() {
		fences = len(c.Links)
	}
	if polling.CQ == msgr.CQSplit {
		return []int{cmp.Or(polling.CQDepth, sends) + fences, cmp.Or(polling.CQDepth, receives, 1) + fences} // one-sided verbs have no receives
	}
	return []int{cmp.Or(polling.CQDepth, sends+receives) + fences}
}

// LargestPiece is the most that one call of Source.Payload asks for.
func (c *Config) LargestPiece() int {
	if c.Carrier != Connections {
		return c.LargestMessage
	}
	largest := 0
	for i := range c.Links {
		largest = max(largest, c.Links[i].segmentSize())
	}
	return largest
}

// LockedBytes is the memory that the endpoint pins: its regions exactly, and an
// estimate for the queues, which hardware drivers pin too.
func (c *Config) LockedBytes() int64 {
	const sendEntry, otherEntry, perQueue = 512, 64, 16 << 10
	private, exposed := c.regionSizes()
	sends, receives := c.slots()
	queues := 2
	if c.Carrier != Datagrams {
		queues += len(c.Links)
	}
	if c.reconnects() { // the fences
		queues, receives = queues+2, receives+2*len(c.Links)
	}
	completions := max(sends+receives, 2*c.shared().Polling.CQDepth)
	// Drivers round each queue up to a power of two.
	entries := 2 * (sends*sendEntry + (receives+completions)*otherEntry)
	return int64(private + exposed + entries + queues*perQueue)
}

// aligned keeps one link's memory off the next one's cache lines.
func aligned(size int) int { return (size + 63) &^ 63 }

// span is a stretch of a region.
type span struct {
	region *verbs.Region // nil if nothing had to be registered
	offset int
}

// cut takes size bytes off the front.
func (s *span) cut(size int) span {
	front := *s
	s.offset += aligned(size)
	return front
}

func (s span) bytes(offset, length int) []byte {
	if length == 0 {
		return nil
	}
	return s.region.Bytes[s.offset+offset:][:length]
}

func (s span) sge(offset, length int) verbs.SGE { return s.region.SGE(s.offset+offset, length) }
