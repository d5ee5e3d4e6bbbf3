package pattern

import "github.com/rdmactl/rdmactl/internal/messenger"

// Script is one direction of a flow's messages. Sizes and bytes are functions of
// the sequence number, so both ends know them without being told.
type Script struct {
	seed    uint64
	seqMask uint64
	stride  uint64 // between the starts of messages
	sizes   Sizes
	weight  float64
}

func newScript(w *Workload, seed uint64, sizes Sizes) Script {
	s := Script{seed: seed, seqMask: ^uint64(0), sizes: sizes}
	if Unconnected(w.Pattern) {
		s.seqMask = messenger.DatagramSeqMask
	}
	// Golden-ratio steps keep any two nearby messages far apart in the noise.
	// Unchecked ones all have the same bytes, which then stay in the cache.
	if w.Verify {
		s.stride = golden
	}
	for _, size := range sizes {
		s.weight += size.Weight
	}
	return s
}

// Seed is the script's own, for whatever else must vary by flow.
func (s *Script) Seed() uint64 { return s.seed }

// SizeIndex is the place in the mix of a message's size.
func (s *Script) SizeIndex(seq uint64) int {
	if len(s.sizes) == 1 {
		return 0
	}
	return s.draw(seq)
}

func (s *Script) draw(seq uint64) int {
	last := len(s.sizes) - 1
	draw := float64(Mix(^s.seed, seq&s.seqMask)>>11) / (1 << 53) * s.weight
	for i := range last {
		if draw -= s.sizes[i].Weight; draw < 0 {
			return i
		}
	}
	return last
}

// Size is a message's length.
func (s *Script) Size(seq uint64) int { return s.sizes[s.SizeIndex(seq)].Bytes }

// start is where in the noise a message begins.
func (s *Script) start(seq uint64) int {
	return int((s.seed + seq&s.seqMask*s.stride) >> 32 * NoisePeriod >> 32)
}

// Dialogue is the requests of a flow and their replies.
type Dialogue struct {
	Requests, Replies Script
	flow              uint64 // within the traffic
}

// NewDialogue gives both ends of a flow the same scripts, from the traffic's seed.
func NewDialogue(w *Workload, seed, flow uint64) *Dialogue {
	return &Dialogue{flow: flow, Requests: newScript(w, Mix(seed, flow), w.Sizes), Replies: newScript(w, 0, emptyReply)}
}

var emptyReply = Sizes{{Weight: 1}}

// golden is 2^64 over the golden ratio.
const golden = 0x9e3779b97f4a7c15

// Mix is a hash of two numbers, by the SplitMix64 finalizer.
func Mix(a, b uint64) uint64 {
	x := a + (b+1)*golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
