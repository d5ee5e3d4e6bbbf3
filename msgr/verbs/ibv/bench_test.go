package ibv

import (
	"fmt"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// BenchmarkWrite posts batches of 64-byte writes from a queue pair to itself,
// and waits for each batch. It needs a device; on one that does no work, it
// shows this package's own cost.
func BenchmarkWrite(b *testing.B) {
	d := must(Open(Selector{}))
	defer d.Close()
	region := must(d.Register(128, verbs.RemoteWrite))
	defer func() { _ = d.Deregister(region) }()
	cq := must(d.CreateCQ(64))
	defer cq.Close()
	qp := must(d.CreateQP(verbs.QPConfig{SendCQ: cq, RecvCQ: cq, SendDepth: 128}))
	defer qp.Close()
	self := d.Info().Addresses[0]
	if err := qp.Connect(verbs.Path{Route: verbs.Route{Local: self, Peer: self}, PeerQP: qp.Number(), MTU: 256, AckTimeout: 16}); err != nil {
		b.Fatal(err)
	}
	for _, size := range []int{1, 64} {
		b.Run(fmt.Sprint("batch=", size), func(b *testing.B) {
			batch, done := make([]verbs.SendRequest, size), make([]verbs.Completion, 1)
			for i := range batch {
				batch[i] = verbs.SendRequest{Op: verbs.OpWrite, Gather: []verbs.SGE{region.SGE(0, 64)}, Remote: region.Remote(64), Signal: i == size-1}
			}
			for b.Loop() {
				must(qp.PostSend(batch))
				for must(cq.Poll(done)) == 0 {
					continue // the ack timeout ends this wait
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/request")
		})
	}
	// This is the floor for a poller: a post and a poll for each burst, with no clock and no accounts.
	b.Run("burst=128", func(b *testing.B) {
		const size = 128
		q, done := qp.(*queuePair), make([]verbs.Completion, 1)
		err := q.SetBurst(&verbs.SendRequest{Op: verbs.OpWrite, Gather: []verbs.SGE{region.SGE(0, 64)}, Remote: region.Remote(64)}, size)
		for err == nil && b.Loop() {
			for err = q.PostBursts(0, size); err == nil && must(cq.Poll(done)) == 0; {
				continue
			}
		}
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/request")
	})
}
