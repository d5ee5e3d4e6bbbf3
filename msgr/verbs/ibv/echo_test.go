package ibv

import (
	"bytes"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// BenchmarkEcho is the floor for a round trip: two threads answer each other, with a clock and no accounts.
// It needs a device that delivers. A checked end does what the messenger cannot leave until after
// its answer: it compares a frame of 80 bytes, and posts the receive again.
func BenchmarkEcho(b *testing.B) {
	b.Run("bare", func(b *testing.B) { benchmarkEcho(b, 64, false) })
	b.Run("checked", func(b *testing.B) { benchmarkEcho(b, 80, true) })
}

func benchmarkEcho(b *testing.B, size int, checked bool) {
	d := must(Open(Selector{}))
	b.Cleanup(func() { _ = d.Close() })
	ends := [2]*echoEnd{newEchoEnd(b, d, size, checked), newEchoEnd(b, d, size, checked)}
	self := d.Info().Addresses[0]
	for i, e := range ends {
		path := verbs.Path{Route: verbs.Route{Local: self, Peer: self}, PeerQP: ends[1-i].qp.Number(), MTU: 256, AckTimeout: 16, RNRRetry: 7}
		if err := e.qp.Connect(path); err != nil {
			b.Fatal(err)
		}
		must(e.qp.PostRecv(slices.Repeat(e.receive, 4)))
	}
	var far sync.WaitGroup
	far.Go(func() { ends[1].answer(b) })
	must(ends[0].qp.PostSend(ends[0].send))
	trips := ends[0].answer(b)
	far.Wait()
	slices.Sort(trips)
	b.ReportMetric(float64(trips[len(trips)/2])/2, "median-ns/way")
}

type echoEnd struct {
	cq      verbs.CQ
	qp      verbs.QP
	send    []verbs.SendRequest
	receive []verbs.RecvRequest
	checked []byte // where messages land; nil if they are not compared
}

func newEchoEnd(b *testing.B, d verbs.Device, size int, checked bool) *echoEnd {
	region, cq := must(d.Register(4096, 0)), must(d.CreateCQ(64))
	e := &echoEnd{
		cq: cq, qp: must(d.CreateQP(verbs.QPConfig{SendCQ: cq, RecvCQ: cq, SendDepth: 16, RecvDepth: 16})),
		send:    []verbs.SendRequest{{Op: verbs.OpSend, Gather: []verbs.SGE{region.SGE(0, size)}, Signal: true}},
		receive: []verbs.RecvRequest{{Buffer: region.SGE(2048, size)}},
	}
	if checked {
		e.checked = region.Bytes[2048:][:size]
	}
	b.Cleanup(func() { _, _, _ = e.qp.Close(), cq.Close(), d.Deregister(region) })
	return e
}

// answer answers b.N messages, and gives the time before each.
func (e *echoEnd) answer(b *testing.B) []time.Duration {
	began := time.Now()
	clock := fastclock.New(func() time.Duration { return time.Since(began) })
	trips, polled, zeros := make([]time.Duration, b.N), make([]verbs.Completion, 1), make([]byte, len(e.checked))
	var last time.Duration
	for i := range trips {
		for polls := 1; must(e.cq.Poll(polled)) == 0 || polled[0].Kind != verbs.Received; polls++ {
			if polls%(1<<20) == 0 && clock.Now()-last > 10*time.Second {
				b.Error("no message came")
				return trips
			}
		}
		if e.checked != nil {
			if !bytes.Equal(e.checked, zeros) {
				b.Error("a message was altered")
			}
			must(e.qp.PostRecv(e.receive))
		}
		must(e.qp.PostSend(e.send))
		now := clock.Now()
		if trips[i], last = now-last, now; e.checked == nil {
			must(e.qp.PostRecv(e.receive))
		}
	}
	return trips
}
