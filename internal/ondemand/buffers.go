package ondemand

import (
	"math/bits"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const (
	leastBlock  = 64 // a cache line
	leastGrowth = 32 << 10
)

// Pool has the blocks that no buffer holds, by the logarithm of their size. The one that
// came back last goes out first, since it is still in the processor's cache.
type Pool struct{ spare [bits.UintSize]*block }

type block struct {
	bytes []byte
	next  *block // while spare
}

func classOf(size int) int { return bits.Len(uint(max(size, leastBlock) - 1)) }

func (p *Pool) take(size int) *block {
	class := classOf(size)
	if p.spare[class] == nil {
		p.grow(1 << class)
	}
	b := p.spare[class]
	p.spare[class] = b.next
	return b
}

func (p *Pool) grow(size int) {
	blocks := make([]block, max(1, leastGrowth/size))
	bytes := make([]byte, len(blocks)*size)
	for i := range blocks {
		blocks[i].bytes = bytes[i*size:][:size]
		p.give(&blocks[i])
	}
}

func (p *Pool) give(b *block) {
	class := classOf(len(b.bytes))
	b.next, p.spare[class] = p.spare[class], b
}

// Buffers is a region of equal buffers, and has no Bytes. A buffer holds a block from when it
// is first written until it is released. Offsets count from the start of the region.
type Buffers struct {
	verbs.Region
	pool   *Pool
	size   int
	blocks []*block
}

// NewBuffers returns count buffers of a size, for a device to give an address and keys.
func (p *Pool) NewBuffers(count, size int) *Buffers {
	return &Buffers{pool: p, size: size, blocks: make([]*block, count)}
}

// Hold returns a stretch of one buffer, to write to. The buffer keeps its content, but it may
// move, so slices from earlier calls are stale.
func (b *Buffers) Hold(offset, length int) []byte {
	held, start := &b.blocks[offset/b.size], offset%b.size
	if old := *held; old == nil || len(old.bytes) < start+length {
		*held = b.pool.take(start + length)
		if old != nil {
			copy((*held).bytes, old.bytes)
			b.pool.give(old)
		}
	}
	return (*held).bytes[start:][:length]
}

// Held returns a stretch of one buffer, or nil if nothing is held there.
func (b *Buffers) Held(offset, length int) []byte {
	held, start := b.blocks[offset/b.size], offset%b.size
	if held == nil || start+length > len(held.bytes) {
		return nil
	}
	return held.bytes[start:][:length]
}

// Release says that the content of a buffer, counted from 0, is no longer needed.
func (b *Buffers) Release(buffer int) {
	if held := b.blocks[buffer]; held != nil {
		b.pool.give(held)
		b.blocks[buffer] = nil
	}
}
