package messenger

import (
	"bytes"
	"math/rand/v2"
	"time"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// tester is what *testing.T and *rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

func must[T any](value T, err error) func(tester) T {
	return func(t tester) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%v", err)
		}
		return value
	}
}

func creditSettings(sendDepth, window, threshold, segment int) msgr.Settings {
	fc := msgr.FlowControl{Policy: msgr.PolicyCredit, Window: window, Threshold: threshold}
	return msgr.Settings{
		QP:           msgr.QPSettings{SendDepth: sendDepth, RecvDepth: rules.ReceivesNeeded(fc, fc), AckTimeout: 16, Retry: 6, RNRDelay: 1},
		FlowControl:  fc,
		Segmentation: msgr.Segmentation{Size: segment, Transfer: msgr.TransferSend},
		Polling:      msgr.Polling{Mode: msgr.PollBusy, CQ: msgr.CQShared, Batch: 16},
	}
}

// pair is two hosts on the simulator, with some connections between them.
type pair struct {
	t      tester
	fabric *sim.Fabric
	hosts  [2]*testHost
	// afterStep is called after each step of either host.
	afterStep func()
}

type testHost struct {
	pair     *pair
	device   *sim.Device
	endpoint *Endpoint
	source   *verbs.Region // random bytes that payloads are cut from
	apps     []*testApp
	timer    *sim.Timer
	awaits   msgr.Awaited
	raised   bool
	// dawdle, if set, gives the time that the host takes to get to a step.
	dawdle func() time.Duration
	due    time.Duration
}

type pairConfig struct {
	settings    [2]msgr.Settings
	connections int
	depth       int
	sim         sim.Config
	wrap        func(verbs.Device) verbs.Device
}

// sourceSlack is how many places a payload can start at.
const sourceSlack = 251

func newPair(t tester, c pairConfig) *pair {
	p := &pair{t: t, fabric: sim.New(c.sim)}
	for side := range p.hosts {
		h := &testHost{pair: p, device: p.fabric.AddDevice(100e9), due: msgr.Never}
		p.hosts[side], h.timer = h, p.fabric.NewTimer(h.step)
		h.device.Watch(func() { h.notify(msgr.ForCompletion) }, func() { h.raised = true; h.notify(msgr.ForEvent) })
		config := Config{Depth: c.depth, Access: verbs.RemoteWrite}
		for id := range c.connections {
			config.Links = append(config.Links, LinkConfig{ID: uint32(id), Local: &c.settings[side], Peer: &c.settings[1-side], Sends: true, Receives: true})
		}
		var device verbs.Device = h.device
		if c.wrap != nil {
			device = c.wrap(device)
		}
		h.endpoint = must(New(device, config))(t)
		h.source = must(h.device.Register(sourceSlack+config.LargestPiece(), verbs.LocalOnly))(t)
		random := rand.New(rand.NewPCG(1, 2))
		for i := range h.source.Bytes {
			if h.source.Bytes[i] = byte(random.Uint32()); i >= sourceSlack {
				h.source.Bytes[i] = h.source.Bytes[i-sourceSlack]
			}
		}
		for i := range c.connections {
			app := &testApp{host: h, depth: c.depth}
			app.link, h.apps = h.endpoint.Link(i), append(h.apps, app)
			h.endpoint.Attach(i, app, app)
		}
		t.Cleanup(func() {
			must(0, h.endpoint.Close())(t)
			must(0, h.device.Deregister(h.source))(t)
			must(0, h.device.Close())(t) // it fails if the endpoint leaked anything
		})
	}
	for side, h := range p.hosts {
		peer := p.hosts[1-side]
		for i := range c.connections {
			qp := &c.settings[side].QP
			must(0, h.endpoint.QP(i).Connect(verbs.Path{
				Route:  verbs.Route{Local: h.device.Info().Addresses[0], Peer: peer.device.Info().Addresses[0]},
				PeerQP: peer.endpoint.QP(i).Number(), MTU: 4096,
				AckTimeout: qp.AckTimeout, Retry: uint8(qp.Retry), RNRRetry: uint8(qp.RNRRetry), RNRDelay: qp.RNRDelay,
			}))(t)
			h.endpoint.SetPeerMemory(i, peer.endpoint.Memory(i))
			h.apps[i].peer = peer.apps[i]
		}
		h.stepAt(0)
	}
	return p
}

func (h *testHost) notify(what msgr.Awaited) {
	if h.awaits >= what {
		h.stepAt(h.pair.fabric.Now())
	}
}

func (h *testHost) stepAt(at time.Duration) {
	if at == msgr.Never {
		return
	}
	if h.dawdle != nil {
		at += h.dawdle()
	}
	if at < h.due {
		h.due = at
		h.timer.Set(at)
	}
}

func (h *testHost) step() {
	now := h.pair.fabric.Now()
	h.due = msgr.Never
	wait := h.endpoint.Step(now)
	if h.awaits = wait.For; wait.For == msgr.ForNothing || wait.For == msgr.ForEvent && h.raised {
		wait.Until, h.raised = now, h.raised && wait.For != msgr.ForEvent
	}
	h.stepAt(wait.Until)
	if h.pair.afterStep != nil {
		h.pair.afterStep()
	}
}

// run reports whether the pair came to rest within so many events.
func (p *pair) run(events int) (rested bool) {
	for range events {
		if !p.fabric.Step(p.fabric.Now() + time.Minute) {
			return true
		}
	}
	return false
}

func (p *pair) ledger(side, link int) msgr.Ledger {
	return p.hosts[side].endpoint.Ledger(link, p.fabric.Now())
}

// checkDelivered fails unless everything was sent, completed and received, without RNR.
func (p *pair) checkDelivered() {
	p.t.Helper()
	for side, h := range p.hosts {
		if trouble := h.endpoint.Trouble(); trouble != nil {
			p.t.Fatalf("host %d: %s: %s", side, trouble.Cause, trouble.Message)
		}
		for i, app := range h.apps {
			if app.completed != len(app.sizes) || app.peer.received != len(app.sizes) {
				p.t.Fatalf("host %d, link %d: of %d messages, %d completed and %d arrived\nsender: %+v\nreceiver: %+v",
					side, i, len(app.sizes), app.completed, app.peer.received, p.ledger(side, i), p.ledger(1-side, i))
			}
		}
	}
}

func (p *pair) rnrEvents() (events uint64) {
	for _, h := range p.hosts {
		n, _ := counters.RNREvents(must(h.device.Counters())(p.t))
		events += n
	}
	return events
}

// testApp sends a list of sizes, and checks what arrives against its peer's list.
type testApp struct {
	host  *testHost
	peer  *testApp
	link  Link
	depth int
	sizes []int
	// think, if set, gives the time that a fragment is held for.
	think func() time.Duration

	submitted, completed int
	received, offset     int
	holdUntil            time.Duration
}

func (a *testApp) Advance(now time.Duration) time.Duration {
	for a.submitted < len(a.sizes) && a.submitted-a.completed < a.depth {
		allowed := a.sizes[a.submitted:min(len(a.sizes), a.completed+a.depth)]
		count := 1
		for count < len(allowed) && allowed[count] == allowed[0] {
			count++
		}
		a.link.(Sender).Send(Message{Kind: Request, Seq: uint64(a.submitted), Length: allowed[0]}, count)
		a.submitted += count
	}
	for f := a.link.Peek(); f != nil; f = a.link.Peek() {
		if a.think != nil && a.holdUntil == 0 {
			a.holdUntil = now + a.think()
		}
		if now < a.holdUntil {
			return a.holdUntil
		}
		a.holdUntil = 0
		a.check(f)
		a.link.Consume()
	}
	return msgr.Never
}

func (a *testApp) check(f *Fragment) {
	t := a.host.pair.t
	if a.peer == nil {
		return
	}
	if a.received >= len(a.peer.sizes) || f.Seq != uint64(a.received) || f.Length != a.peer.sizes[a.received] || f.Offset != a.offset {
		t.Fatalf("got %+v at %d, when byte %d of message %d was due", f.Message, f.Offset, a.offset, a.received)
	}
	if sent, _ := a.Payload(&f.Message, f.Offset, len(f.Data)); !bytes.Equal(f.Data, sent) {
		t.Fatalf("message %d is wrong in the %d bytes at %d", f.Seq, len(f.Data), f.Offset)
	}
	if a.offset += len(f.Data); a.offset == f.Length {
		a.received, a.offset = a.received+1, 0
	}
}

func (a *testApp) Payload(m *Message, offset, length int) ([]byte, verbs.SGE) {
	start := (7*int(m.Seq) + offset) % sourceSlack
	return a.host.source.Bytes[start:][:length], a.host.source.SGE(start, length)
}

func (a *testApp) Sent(m *Message, count int, _ time.Duration) {
	if m.Seq != uint64(a.completed) || m.Length != a.sizes[a.completed] {
		a.host.pair.t.Fatalf("%+v completed, when message %d of %d bytes was due", *m, a.completed, a.sizes[a.completed])
	}
	a.completed += count
}

func (a *testApp) Lost(*Message, time.Duration) { a.host.pair.t.Fatalf("a connection lost a message") }
