package trace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fake is a device and all that it makes. It panics if it is handed a wrapper.
type fake struct {
	verbs.QP
	completions []verbs.Completion
	event       bool
}

func (f *fake) Info() verbs.Info                       { return verbs.Info{Name: "fake0", Port: 1, MTU: 1024} }
func (f *fake) Deregister(*verbs.Region) error         { return nil }
func (f *fake) CreateCQ(int) (verbs.CQ, error)         { return f, nil }
func (f *fake) CreateSRQ(int) (verbs.SRQ, error)       { return f, nil }
func (f *fake) CreateAH(verbs.Route) (verbs.AH, error) { return f, nil }
func (f *fake) Counters() (verbs.Counters, error)      { return nil, nil }
func (f *fake) Close() error                           { return nil }
func (f *fake) Arm() error                             { return nil }
func (f *fake) TakeEvent() bool                        { return f.event }
func (f *fake) FD() int                                { return -1 }
func (f *fake) Number() uint32                         { return 17 }
func (f *fake) Connect(verbs.Path) error               { return nil }
func (f *fake) Break() error                           { return nil }

func (f *fake) Poll(dst []verbs.Completion) (int, error)    { return copy(dst, f.completions), nil }
func (f *fake) PostRecv(r []verbs.RecvRequest) (int, error) { return len(r), nil }

func (f *fake) Query() (verbs.QPAttributes, error) {
	return verbs.QPAttributes{State: verbs.StateInit, SendDepth: 3}, nil
}

func (f *fake) NextEvent() (verbs.Event, bool) {
	return verbs.Event{Kind: verbs.EventQPAccessError, QP: 17}, f.event
}

func (f *fake) Register(size int, _ verbs.Access) (*verbs.Region, error) {
	if size == 0 {
		return nil, errors.New("no\nbytes")
	}
	return &verbs.Region{Addr: 0x1000, LKey: 0xa, RKey: 0xb}, nil
}

func (f *fake) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	_, _ = config.SendCQ.(*fake).event, config.RecvCQ.(*fake).event
	if config.SRQ != nil {
		_ = config.SRQ.(*fake).event
	}
	return f, nil
}

func (f *fake) PostSend(requests []verbs.SendRequest) (int, error) {
	for i, request := range requests {
		if request.AH != nil {
			_ = request.AH.(*fake).event
		}
		if request.ID == 0xf011 {
			return i, verbs.ErrQueueFull
		}
	}
	return len(requests), nil
}

func stoppedClock() time.Duration { return 5 }

func TestEveryCallHasItsLine(t *testing.T) {
	var now time.Duration
	inner := &fake{}
	d, log := Wrap(inner, func() time.Duration { now += 10; return now })
	_, _ = d.Register(0, verbs.LocalOnly)
	region, cq, srq := must(d.Register(64, verbs.RemoteWrite)), must(d.CreateCQ(8)), must(d.CreateSRQ(4))
	route := verbs.Route{Local: verbs.Address{LID: 1}, Peer: verbs.Address{LID: 2}, ServiceLevel: 3}
	ah := must(d.CreateAH(route))
	rc := must(d.CreateQP(verbs.QPConfig{SendCQ: cq, RecvCQ: cq, SendDepth: 2, RecvDepth: 3, MaxSGE: 4, MaxInline: 5}))
	ud := must(d.CreateQP(verbs.QPConfig{Transport: verbs.UD, SendCQ: cq, RecvCQ: cq, SRQ: srq}))
	must(rc.Query())
	err := rc.Connect(verbs.Path{Route: route, PeerQP: 18, SendPSN: 1, RecvPSN: 2, MTU: 512, AckTimeout: 16, Retry: 6, RNRRetry: 7, RNRDelay: 12})
	must(rc.PostRecv([]verbs.RecvRequest{{ID: 1, Buffer: region.SGE(8, 16)}, {ID: 2}}))
	must(srq.PostRecv([]verbs.RecvRequest{{ID: 3}}))
	_, _ = rc.PostSend([]verbs.SendRequest{
		{ID: 4, Op: verbs.OpSendImm, Imm: verbs.Immediate{0, 0, 1, 2}, Signal: true, Inline: true, Gather: []verbs.SGE{region.SGE(0, 1), region.SGE(2, 3)}},
		{ID: 0xf011, Op: verbs.OpWrite, Remote: region.Remote(4)},
	})
	datagram := verbs.SendRequest{ID: 5, Op: verbs.OpSend, AH: ah, PeerQP: 19}
	must(ud.PostSend([]verbs.SendRequest{datagram, datagram}))

	polled := make([]verbs.Completion, 4)
	var text []byte
	for range 1000 {
		must(cq.Poll(polled))
		cq.TakeEvent()
		d.NextEvent()
		text = log.Drain(text, "a")
	}
	err = errors.Join(err, cq.Arm())
	inner.event, inner.completions = true, []verbs.Completion{
		{ID: 1, QP: 17, Kind: verbs.Received, Length: 4, HasImm: true, Imm: verbs.Immediate{0xa, 0xb, 0xc, 0xd}},
		{ID: 4, QP: 17, Kind: verbs.Sent, Length: 0xdead, HasImm: true},
		{ID: 2, QP: 17, Status: verbs.Flushed, Kind: verbs.Received, Length: 0xdead, VendorError: 0xf9},
	}
	cq.TakeEvent()
	d.NextEvent()
	must(cq.Poll(polled))
	must(cq.Poll(nil))
	if err := errors.Join(err, rc.Break(), rc.Close(), ah.Close(), srq.Close(), cq.Close(), d.Deregister(region), d.Close()); err != nil {
		t.Fatal(err)
	}
	if got, want := string(log.Drain(text, "a")), string(must(os.ReadFile("testdata/calls.txt"))); got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

func TestDataPathDoesNotAllocate(t *testing.T) {
	d, log := Wrap(&fake{event: true, completions: make([]verbs.Completion, 2)}, stoppedClock)
	cq := must(d.CreateCQ(8))
	qp := must(d.CreateQP(verbs.QPConfig{Transport: verbs.UD, SendCQ: cq, RecvCQ: cq, SendDepth: 4}))
	sends := []verbs.SendRequest{{AH: must(d.CreateAH(verbs.Route{})), Gather: make([]verbs.SGE, 2)}}
	receives, polled := make([]verbs.RecvRequest, 2), make([]verbs.Completion, 2)
	// This many rounds also overflow the log.
	if n := testing.AllocsPerRun(10_000, func() {
		must(qp.PostSend(sends))
		must(qp.PostRecv(receives))
		must(cq.Poll(polled))
		must(cq.Poll(nil))
		_ = cq.Arm()
		cq.TakeEvent()
	}); n != 0 {
		t.Errorf("%v allocations a round", n)
	}
	_ = qp.Close()
	if text := string(log.Drain(nil, "a")); !strings.Contains(text, "ibv_destroy_qp qp=17 -> ok\n5 a dropped records=") {
		t.Errorf("a full log ends with %q", text[len(text)-200:])
	}
	if n := testing.AllocsPerRun(10, func() { log.Drain(nil, "a") }); n != 0 {
		t.Errorf("%v allocations to drain nothing", n)
	}
}

func TestEveryRecordOfSeveralPollersIsKeptOrCounted(t *testing.T) {
	const pollers, posts = 4, capacity / 4
	d, log := Wrap(&fake{}, stoppedClock)
	var running sync.WaitGroup
	for poller := range uint64(pollers) {
		srq := must(d.CreateSRQ(1))
		running.Go(func() {
			for n := range uint64(posts) {
				must(srq.PostRecv([]verbs.RecvRequest{{ID: (poller+1)<<32 | (n + 1)}}))
			}
		})
	}
	finished := make(chan struct{})
	go func() { running.Wait(); close(finished) }()
	var text []byte
	for last := false; !last; text = log.Drain(text, "a") {
		select {
		case <-finished:
			last = true
		default:
		}
	}

	var records, srq uint64
	var latest [pollers + 1]uint64
	for line := range strings.Lines(string(text)) {
		var n uint64
		scan := func(prefix string) bool {
			rest, ok := strings.CutPrefix(line, prefix)
			return ok && must(fmt.Sscan(rest, &n)) == 1
		}
		switch {
		case scan("5 a dropped records="):
			records += n
		case scan("5 a ibv_post_srq_recv srq="):
			records, srq = records+1, n
		case scan("5 a   wr id="):
			if n>>32 != srq || n <= latest[srq] {
				t.Fatalf("%q is out of place", line)
			}
			records, latest[srq] = records+1, n
		}
	}
	if records != 2*pollers*posts {
		t.Errorf("%d records are accounted for, want %d", records, 2*pollers*posts)
	}
}
