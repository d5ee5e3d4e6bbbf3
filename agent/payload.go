package agent

import (
	"bytes"
	"encoding/binary"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// pattern is the source of every payload: seeded noise that repeats. A message
// starts at a place of its own in it, so sending fills nothing, and checking is
// a comparison with the receiver's copy.
type pattern struct {
	region *verbs.Region
	offset int // it fills the region from here on
	bytes  []byte
}

func newPattern(region *verbs.Region, offset int, seed uint64) pattern {
	var period [control.PatternPeriod + 7]byte
	for i := 0; i < control.PatternPeriod; i += 8 {
		binary.LittleEndian.PutUint64(period[i:], mix(seed, uint64(i)))
	}
	for rest := region.Bytes[offset:]; len(rest) > 0; {
		rest = rest[copy(rest, period[:control.PatternPeriod]):]
	}
	return pattern{region, offset, region.Bytes[offset:]}
}

func (p *pattern) piece(start, length int) ([]byte, verbs.SGE) {
	if start >= control.PatternPeriod {
		start %= control.PatternPeriod
	}
	return p.bytes[start : start+length], p.region.SGE(p.offset+start, length)
}

// firstWrong is the index of the first byte of data that differs from the
// pattern at start, or -1.
func (p *pattern) firstWrong(start int, data []byte) int {
	for done := 0; done < len(data); {
		want := p.bytes[(start+done)%control.PatternPeriod:]
		got := data[done:min(len(data), done+len(want))]
		if !bytes.Equal(got, want[:len(got)]) {
			for i := range got {
				if got[i] != want[i] {
					return done + i
				}
			}
		}
		done += len(got)
	}
	return -1
}

// golden is 2^64 over the golden ratio.
const golden = 0x9e3779b97f4a7c15

// mix is a hash of two numbers, by the SplitMix64 finalizer.
func mix(a, b uint64) uint64 {
	x := a + (b+1)*golden
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// script is one direction of a flow's messages. Sizes and bytes are functions of
// the sequence number, so both ends know them without being told.
type script struct {
	seed    uint64
	seqMask uint64
	stride  uint64 // between the starts of messages
	sizes   task.Sizes
	weight  float64
}

func newScript(seed, seqMask uint64, sizes task.Sizes) script {
	s := script{seed: seed, seqMask: seqMask, sizes: sizes}
	for _, size := range sizes {
		s.weight += size.Weight
	}
	return s
}

// sizeIndex is the place in the mix of a message's size.
func (s *script) sizeIndex(seq uint64) int {
	if len(s.sizes) == 1 {
		return 0
	}
	return s.draw(seq)
}

func (s *script) draw(seq uint64) int {
	last := len(s.sizes) - 1
	draw := float64(mix(^s.seed, seq&s.seqMask)>>11) / (1 << 53) * s.weight
	for i := range last {
		if draw -= s.sizes[i].Weight; draw < 0 {
			return i
		}
	}
	return last
}

func (s *script) size(seq uint64) int { return s.sizes[s.sizeIndex(seq)].Bytes }

// start is where in the pattern a message begins.
func (s *script) start(seq uint64) int {
	return int((s.seed + seq&s.seqMask*s.stride) >> 32 * control.PatternPeriod >> 32)
}

// dialogue is the requests of a flow and their replies.
type dialogue struct {
	flow              uint64 // within the traffic
	requests, replies script
}

func newDialogue(w *task.Workload, seed, flow uint64) dialogue {
	seed = mix(seed, flow)
	mask := ^uint64(0)
	if w.Pattern == task.PatternDatagram {
		mask = messenger.DatagramSeqMask
	}
	d := dialogue{flow: flow, requests: newScript(seed, mask, w.Sizes)}
	switch w.Pattern {
	case task.PatternPingPong:
		d.replies = d.requests
	case task.PatternRPC:
		d.replies = newScript(mix(seed, 0), mask, w.ReplySizes)
	default:
		d.replies = newScript(0, mask, emptyReply)
	}
	// Golden-ratio steps keep any two nearby messages far apart in the pattern.
	// Unchecked ones all have the same bytes, which then stay in the cache.
	if w.Verify {
		d.requests.stride, d.replies.stride = golden, golden
	}
	return d
}

var emptyReply = task.Sizes{{Weight: 1}}
