package sim_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/ondemand"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// deliver sends size bytes of ones into each of count receives, one at a time.
func deliver(a, b *host, f *sim.Fabric, size, count int, buffer func(i int) verbs.SGE, arrived func(i int)) {
	sender := must(a.CreateQP(verbs.QPConfig{Transport: verbs.RC, SendCQ: a.cq, RecvCQ: a.cq, SendDepth: count, MaxSGE: 1}))
	receiver := must(b.CreateQP(verbs.QPConfig{Transport: verbs.RC, SendCQ: b.cq, RecvCQ: b.cq, RecvDepth: count}))
	check(sender.Connect(path(a.Device, b.Device, receiver)))
	check(receiver.Connect(path(b.Device, a.Device, sender)))
	a.Watch(nil, nil)
	b.Watch(nil, nil)
	copy(a.memory.Bytes, bytes.Repeat([]byte{1}, size))
	for i := range count {
		must(receiver.PostRecv([]verbs.RecvRequest{{Buffer: buffer(i)}}))
		must(sender.PostSend([]verbs.SendRequest{{Op: verbs.OpSend, Gather: []verbs.SGE{a.memory.SGE(0, size)}}}))
		runFor(f, time.Millisecond)
		arrived(i)
	}
}

func TestARegionKeepsItsContentHoweverMuchIsReceived(t *testing.T) {
	const size = 1 << 20
	f := sim.New(sim.Config{})
	a, b := newHost(t, f, 100e9), newHost(t, f, 100e9)
	landing := must(b.Register(2*size, verbs.LocalOnly))
	landing.Bytes[size+size/2] = 7
	deliver(a, b, f, size, 140, func(int) verbs.SGE { return landing.SGE(0, 2*size) }, func(i int) {
		if landing.Bytes[size-1] != 1 || landing.Bytes[size+size/2] != 7 {
			t.Fatalf("after %d MiB, the message or what lies behind it is gone", i)
		}
	})
}

func TestBuffersOnDemandShareTheMemoryOfWhatIsInFlight(t *testing.T) {
	const size, count = 100_000, 50
	f := sim.New(sim.Config{})
	a, b := newHost(t, f, 100e9), newHost(t, f, 100e9)
	if ondemand.Of(b) != nil {
		t.Error("a wrapper of the device passes its offer on")
	}
	buffers := must(ondemand.Of(b.Device).RegisterBuffers(count, size))
	blocks := map[*byte]bool{}
	deliver(a, b, f, size, count, func(i int) verbs.SGE { return buffers.SGE(i*size, size) }, func(i int) {
		got := buffers.Held(i*size, size)
		if bytes.Count(got, []byte{1}) != size {
			t.Fatalf("message %d is not whole", i)
		}
		clear(got)
		blocks[&got[0]] = true
		buffers.Release(i)
	})
	if len(blocks) != 1 {
		t.Errorf("one message at a time took %d blocks", len(blocks))
	}
}
