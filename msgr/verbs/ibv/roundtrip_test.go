//go:build rxe

package ibv

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// BenchmarkRXERoundTrip is ib_send_lat on this package, with no messenger. Each end stays busy
// for a while after it has posted, as one that keeps accounts does.
func BenchmarkRXERoundTrip(b *testing.B) {
	for _, busy := range []time.Duration{0, 40 * time.Microsecond} {
		b.Run(fmt.Sprint("busy=", busy), func(b *testing.B) {
			near, far := connectedPair(b)
			client, server := newEchoEnd(near), newEchoEnd(far)
			var echoing sync.WaitGroup
			echoing.Go(func() {
				runtime.LockOSThread()
				for range b.N {
					server.awaitMessage()
					server.answer(busy)
				}
			})
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			trips := make([]time.Duration, b.N)
			began, last := time.Now(), time.Duration(0)
			for i := range trips {
				client.answer(busy)
				client.awaitMessage()
				now := time.Since(began)
				trips[i], last = now-last, now
			}
			echoing.Wait()
			slices.Sort(trips)
			b.ReportMetric(float64(trips[b.N/2].Microseconds()), "median-µs")
		})
	}
}

// echoEnd has its requests ready, since under emulation an allocation takes microseconds.
type echoEnd struct {
	host
	send    []verbs.SendRequest
	receive []verbs.RecvRequest
	polled  []verbs.Completion
}

func newEchoEnd(h host) *echoEnd {
	e := &echoEnd{
		host: h, polled: make([]verbs.Completion, 1), receive: []verbs.RecvRequest{{Buffer: h.region.SGE(64, 64)}},
		send: []verbs.SendRequest{{Op: verbs.OpSend, Signal: true, Gather: []verbs.SGE{h.region.SGE(0, 64)}}},
	}
	must(e.qp.PostRecv(slices.Repeat(e.receive, 2)))
	return e
}

func (e *echoEnd) answer(busy time.Duration) {
	must(e.qp.PostSend(e.send))
	must(e.qp.PostRecv(e.receive))
	if busy == 0 {
		return
	}
	for began := time.Now(); time.Since(began) < busy; {
		continue
	}
}

func (e *echoEnd) awaitMessage() {
	for polls := 0; must(e.cq.Poll(e.polled)) == 0 || e.polled[0].Kind != verbs.Received; polls++ {
		if polls > 1e8 {
			panic("no message arrived")
		}
	}
}
