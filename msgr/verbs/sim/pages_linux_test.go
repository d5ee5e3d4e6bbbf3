package sim_test

import (
	"slices"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// A page that has been given back reads as zeros.
func TestALargeRunGivesBackThePagesOfBuffersThatArePostedAgain(t *testing.T) {
	const size, depth, margin = 1 << 20, 130, 100
	f := sim.New(sim.Config{})
	a, b := newHost(t, f, 100e9), newHost(t, f, 100e9)
	sender := must(a.CreateQP(verbs.QPConfig{Transport: verbs.RC, SendCQ: a.cq, RecvCQ: a.cq, SendDepth: depth, MaxSGE: 1}))
	receiver := must(b.CreateQP(verbs.QPConfig{Transport: verbs.RC, SendCQ: b.cq, RecvCQ: b.cq, RecvDepth: depth}))
	check(sender.Connect(path(a.Device, b.Device, receiver)))
	check(receiver.Connect(path(b.Device, a.Device, sender)))
	a.Watch(nil, nil)
	b.Watch(nil, nil)
	landing := must(b.Register(size+2*margin, verbs.LocalOnly))
	for i := range depth {
		for j := range 2 * margin {
			landing.Bytes[j], landing.Bytes[size+j] = 1, 1
		}
		landing.Bytes[size/2] = 1
		must(receiver.PostRecv([]verbs.RecvRequest{{Buffer: landing.SGE(margin, size)}}))
		if released := landing.Bytes[size/2] == 0; released != (i >= 128) {
			t.Fatalf("after %d MiB, released is %v", i, released)
		}
		if slices.Contains(landing.Bytes[:margin], 0) || slices.Contains(landing.Bytes[size+margin:], 0) {
			t.Fatal("bytes outside the buffer were lost")
		}
		must(sender.PostSend([]verbs.SendRequest{{Op: verbs.OpSend, Gather: []verbs.SGE{a.memory.SGE(0, size)}}}))
		runFor(f, time.Millisecond)
	}
}
