package conformance

import (
	"encoding/binary"
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var fetches = []Experiment{
	{"Read of 1 byte", readOf(1)},
	{"Read of one MTU", readOf(1024)},
	{"Read of one byte more", readOf(1025)},
	{"Read up to the end of a region", readOf(memorySize - 3)},
	{"Read into two pieces", func(r *rig) string {
		exposed := r.newRegion(1, memorySize, verbs.RemoteRead)
		a, _ := r.pair()
		source := pattern(exposed.Bytes)
		a.post(read(exposed.Remote(0), a.memory.SGE(7, 3000), a.memory.SGE(0, 7)))
		return say(a.sent(1), holds(a.memory.Bytes, source[3000:3007], source[:3000]))
	}},
	{"Read of what the write before it wrote", func(r *rig) string {
		exposed := r.newRegion(1, memorySize, verbs.RemoteRead|verbs.RemoteWrite)
		a, _ := r.pair()
		want := pattern(a.memory.Bytes[:3000])
		a.post(unsignalled(a.write(3000, exposed.Remote(0))), read(exposed.Remote(0), a.memory.SGE(3000, 3000)))
		return say(a.sent(1), holds(a.memory.Bytes, want, want))
	}},
	{"20 additions with a carry, beyond the limit on atomics", func(r *rig) string {
		const count, start, step = 20, 1<<32 - 5, 3
		target := r.newNumber(start)
		a, _ := r.pair()
		var want []byte
		for slot := range count {
			a.post(a.fetchAdd(slot, target.Remote(0), step))
			want = binary.NativeEndian.AppendUint64(want, start+uint64(slot)*step)
		}
		return say(a.sent(count), holds(a.memory.Bytes, want), "leaves "+number(target, 0))
	}},
	{"Compare-and-swap that matches, and one that differs in the top bit", func(r *rig) string {
		const first, second = 0x0102030405060708, 0x1112131415161718
		target := r.newNumber(first)
		a, _ := r.pair()
		a.post(a.compareSwap(0, target.Remote(0), first, second), a.compareSwap(1, target.Remote(0), second|1<<63, 0))
		return say(a.sent(2), "fetches "+number(a.memory, 0)+" and "+number(a.memory, 1), "leaves "+number(target, 0))
	}},
	{"Read of a region that is only writable", refusedFetch(func(a, b *end, _ *verbs.Region) verbs.SendRequest {
		return read(b.memory.Remote(0), a.memory.SGE(0, 8))
	})},
	{"Addition in such a region", refusedFetch(func(a, b *end, _ *verbs.Region) verbs.SendRequest {
		return a.fetchAdd(0, b.memory.Remote(0), 1)
	})},
	{"Compare-and-swap in such a region", refusedFetch(func(a, b *end, _ *verbs.Region) verbs.SendRequest {
		return a.compareSwap(0, b.memory.Remote(0), 0, 1)
	})},
	{"Read that ends one byte past its region", refusedFetch(func(a, _ *end, readable *verbs.Region) verbs.SendRequest {
		return read(readable.Remote(memorySize-7), a.memory.SGE(0, 8))
	})},
}

func readOf(size int) func(*rig) string {
	return func(r *rig) string {
		exposed := r.newRegion(1, memorySize, verbs.RemoteRead)
		a, b := r.pair()
		want := pattern(exposed.Bytes)[3:][:size]
		a.post(read(exposed.Remote(3), a.memory.SGE(0, size)))
		return say(a.sent(1), holds(a.memory.Bytes, want), r.leftIn(b.config.RecvCQ))
	}
}

// newNumber is a target for atomics.
func (r *rig) newNumber(value uint64) *verbs.Region {
	target := r.newRegion(1, 2*atomicSize, verbs.RemoteAtomic)
	binary.NativeEndian.PutUint64(target.Bytes, value)
	return target
}

func number(region *verbs.Region, slot int) string {
	return fmt.Sprintf("%#x", binary.NativeEndian.Uint64(region.Bytes[slot*atomicSize:]))
}

// refusedFetch posts a bad request, and a sound read waits behind it.
func refusedFetch(bad func(a, b *end, readable *verbs.Region) verbs.SendRequest) func(*rig) string {
	return func(r *rig) string {
		readable := r.newRegion(1, memorySize, verbs.RemoteRead)
		a, b := r.pair()
		pattern(readable.Bytes)
		pattern(b.memory.Bytes)
		a.post(bad(a, b, readable), read(readable.Remote(0), a.memory.SGE(0, 8)))
		return say(a.sent(2), bothFail(a, b), holds(a.memory.Bytes))
	}
}
