package diagnose

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// observedEnd lets a case change one program's only queue pair, CQ and process.
type observedEnd struct {
	*Program
	qp      *observe.QP
	cq      *observe.CQ
	process *observe.Process
}

// bothAsleep is a client that has sent 12 messages and a server that has answered two.
// Nothing is in flight, and each sleeps on a CQ that it has armed and drained.
func bothAsleep() (programs []Program, client, server observedEnd) {
	addresses := []observe.Address{{GID: netip.MustParseAddr("192.0.2.1"), Number: 17}, {GID: netip.MustParseAddr("192.0.2.2"), Number: 17}}
	sent := []int64{12, 2}
	programs = make([]Program, 2)
	var ends [2]observedEnd
	for i, name := range []string{"client", "server"} {
		tally := observe.Tally{Requests: sent[i], Signalled: sent[i], Messages: sent[i]}
		ledger := &observe.Snapshot{
			Loaded: true,
			QPs: []observe.QP{{
				PID: 1, Transport: observe.RC, Local: addresses[i], Peer: addresses[1-i], Active: true, Attributes: observe.Attributes{SendDepth: 16, AckTimeout: 14},
				Posted: tally, Done: tally, Received: sent[1-i], ReceivedAtLastSend: sent[1-i], Receives: observe.Receives{Ever: 8 + sent[1-i], Posted: 8},
			}},
			CQs:       []observe.CQ{{PID: 1, Size: 32, Channel: 1, Polls: 40, PolledAgo: time.Minute, Poller: observe.Blocked, Armed: true, Drained: true, Sleeper: true}},
			Processes: []observe.Process{{PID: 1}},
		}
		programs[i] = Program{Name: name, Ledger: ledger, Quiet: time.Minute}
		ends[i] = observedEnd{&programs[i], &ledger.QPs[0], &ledger.CQs[0], &ledger.Processes[0]}
	}
	return programs, ends[0], ends[1]
}

// post adds a signalled message to those that an end has in flight.
func (e observedEnd) post() {
	e.qp.Posted.Requests++
	e.qp.Posted.Signalled++
	e.qp.Posted.Messages++
}

// deliver adds a message that has arrived, and that the peer has not polled.
func (e observedEnd) deliver() {
	e.post()
	e.qp.Done = e.qp.Posted
}

func (e observedEnd) busyWith(doing observe.Activity) {
	e.cq.Sleeper, e.cq.Armed, e.cq.Poller, e.process.Runs = false, false, doing, doing == observe.Running
}

// write adds a signalled one-sided request to those that an end has in flight.
func (e observedEnd) write() {
	e.qp.Posted.Requests++
	e.qp.Posted.Signalled++
}

func (e observedEnd) spin() {
	e.busyWith(observe.Running)
	e.cq.PolledAgo, e.cq.PollRate = 0, 1e6
}

// sendInto gives an end a second CQ, for its sends. The end's cq is stale after that.
func (e observedEnd) sendInto(cq observe.CQ) {
	cq.PID, cq.Polls, cq.PolledAgo = 1, 3, time.Minute
	e.Ledger.CQs, e.qp.SendCQ = append(e.Ledger.CQs, cq), 1
}

// answerLazily leaves a send's completion in a CQ that shares the channel and is not armed.
func (e observedEnd) answerLazily(peer observedEnd) {
	e.post()
	peer.qp.Received++
	e.sendInto(observe.CQ{Channel: 1, Sleeper: true, Poller: observe.Blocked})
}

// reconnect adds a copy of the end's queue pair, which begins its work later.
func (e observedEnd) reconnect() *observe.QP {
	next := *e.qp
	next.Local.Number, next.Peer.Number, next.First, next.Last = 18, 18, time.Second, time.Second
	e.Ledger.QPs = append(e.Ledger.QPs, next)
	return &e.Ledger.QPs[0]
}

func TestProgramStall(t *testing.T) {
	const noStall msgr.Cause = ""
	for _, c := range []struct {
		name   string
		change func(client, server observedEnd)
		cause  msgr.Cause
		says   string
	}{
		{"both wait", func(_, _ observedEnd) {}, msgr.CauseMutualWait, "server last sent after its 12th receive; until then it sent once for every 6."},
		{"both are idle services", func(c, s observedEnd) { c.Service, s.Service = true, true }, noStall, ""},
		{"a service outlives its client", func(c, s observedEnd) { c.Ended, s.Service = true, true }, noStall, ""},
		{"the server computes", func(_, s observedEnd) { s.busyWith(observe.Running) }, noStall, ""},
		{"the server computes with a message waiting", func(c, s observedEnd) { c.deliver(); s.busyWith(observe.Running) }, noStall, ""},
		{"another thread of the server computes", func(_, s observedEnd) { s.process.Busy, s.process.Runs = true, true }, noStall, ""},
		{"the client naps between requests", func(c, _ observedEnd) { c.busyWith(observe.Napping) }, noStall, ""},
		{"the server has yet to poll", func(c, s observedEnd) { c.deliver(); s.busyWith(observe.Blocked); s.cq.Polls = 0 }, noStall, ""},
		{"the server has lately been at work", func(_, s observedEnd) { s.Quiet = 0 }, noStall, ""},
		{"the server is not observed", func(_, s observedEnd) { s.Ledger = nil }, noStall, ""},
		{"the server is blocked", func(c, s observedEnd) { c.deliver(); s.busyWith(observe.Blocked) }, msgr.CauseReceiverPaused, "server has stopped polling"},
		{"the server did not poll after arming", func(c, s observedEnd) { c.deliver(); s.cq.Drained = false }, msgr.CauseLostWakeup, "did not then poll it empty"},
		{"neither polled after arming", func(c, s observedEnd) { s.post(); c.cq.Drained, s.cq.Drained = false, false }, msgr.CauseLostWakeup, "client sleeps with 1 message"},
		{"the server has no receive", func(c, s observedEnd) { c.post(); s.qp.Receives.Posted = 0 }, msgr.CauseReceiverNotReady, "server has no receive posted"},
		{"the server has too few receives", func(c, s observedEnd) {
			c.post()
			c.MetRNR, c.Retransmits, s.Quiet, s.qp.Receives.Posted, s.qp.Receives.Refilled = true, true, 0, 1, true
		}, msgr.CauseReceiverNotReady, "server keeps running out of receives, and client waits 655ms"},
		{"the server has exited", func(_, s observedEnd) { s.Ended = true }, msgr.CausePeerUnreachable, "server, which has exited"},
		{"the server has hung up", func(_, s observedEnd) { s.qp.Active = false; s.busyWith(observe.Blocked) }, msgr.CausePeerUnreachable, "server, which has disconnected"},
		{"the server has hung up, and naps before it connects again", func(_, s observedEnd) { s.qp.Active = false; s.busyWith(observe.Napping) }, noStall, ""},
		{"the server is down", func(_, s observedEnd) { s.process.Gone = true }, noStall, ""},
		{"the server has restarted, and waits for a new connection", func(_, s observedEnd) {
			s.process.Gone = true
			s.Ledger.Processes = append(s.Ledger.Processes, observe.Process{PID: 2})
		}, msgr.CausePeerUnreachable, "server, which has exited"},
		{"an unobserved peer is silent", func(c, s observedEnd) { c.post(); c.Retransmits, s.Ledger = true, nil }, msgr.CausePeerUnreachable, "queue pair 17 at 192.0.2.2"},
		{"an unobserved peer is not ready", func(c, s observedEnd) { c.post(); c.MetRNR, s.Ledger = true, nil }, msgr.CauseReceiverNotReady, "answers that it has no receive"},
		{"an error is ignored", func(c, _ observedEnd) { c.qp.Error = verbs.RetryExceeded }, msgr.CausePeerUnreachable, "client still waits"},
		{"a datagram is lost", func(c, s observedEnd) { c.qp.Transport, s.qp.Transport = observe.UD, observe.UD; c.deliver() }, msgr.CausePeerUnreachable, "1 never reached server"},
		{"idle services once lost a datagram", func(c, s observedEnd) {
			c.qp.Transport, s.qp.Transport, c.Service, s.Service = observe.UD, observe.UD, true, true
			c.deliver()
		}, noStall, ""},
		{"the client streams writes", func(c, _ observedEnd) { c.write(); c.spin(); c.Quiet = 0 }, noStall, ""},
		{"the client streams writes over a lossy link", func(c, _ observedEnd) { c.write(); c.spin(); c.Quiet, c.Retransmits = 0, true }, noStall, ""},
		{"a send is lost with no timer", func(c, _ observedEnd) { c.post(); c.qp.Attributes.AckTimeout = 0 }, msgr.CauseUnexplainedStall, "no timer"},
		{"and another was sent again", func(c, _ observedEnd) { c.post(); c.qp.Attributes.AckTimeout, c.Retransmits = 0, true }, msgr.CausePeerUnreachable, "no timer"},
		{"the client's writes are cut off", func(c, _ observedEnd) { c.write(); c.spin(); c.Retransmits = true }, msgr.CausePeerUnreachable, "client keeps retransmitting"},
		{"the client is seen just as an event wakes it", func(c, _ observedEnd) { c.Quiet, c.cq.Armed = 0, false }, noStall, ""},
		{"the client sleeps with nothing armed", func(c, _ observedEnd) { c.cq.Armed = false }, msgr.CauseLostWakeup, "no CQ on that channel is armed"},
		{"the client writes, and leaves a message for later", func(c, s observedEnd) { s.deliver(); c.busyWith(observe.Napping); c.Quiet = 0 }, noStall, ""},
		{"a service's client naps with a credit unread", func(c, s observedEnd) { s.deliver(); c.busyWith(observe.Napping); s.Service = true }, noStall, ""},
		{"the server oversleeps", func(c, s observedEnd) { c.deliver(); s.busyWith(observe.Napping) }, msgr.CauseReceiverPaused, "holds 1 more. It sleeps on a timer"},
		{"the client's sending thread naps", func(c, _ observedEnd) { c.sendInto(observe.CQ{Poller: observe.Napping, PollerID: 2}) }, noStall, ""},
		{"the thread that armed the CQ computes", func(c, _ observedEnd) { c.cq.Poller = observe.Running }, noStall, ""},
		{"the client spins on one CQ of two", func(c, _ observedEnd) { c.spin(); c.sendInto(observe.CQ{Poller: observe.Running}) }, msgr.CauseMutualWait, ""},
		{"the server reaps its sends late, and the client computes", func(c, s observedEnd) { s.answerLazily(c); c.busyWith(observe.Running) }, noStall, ""},
		{"the server never reaps its sends, and the client waits", func(c, s observedEnd) { s.answerLazily(c) }, msgr.CauseLostWakeup, "its CQ holds 1 completion"},
		{"the client computes before its solicited message", func(c, s observedEnd) { c.deliver(); c.busyWith(observe.Running); s.cq.OnlySolicited = true }, noStall, ""},
		{"no message is solicited", func(c, s observedEnd) { c.deliver(); s.cq.OnlySolicited = true }, msgr.CauseLostWakeup, "only for solicited"},
		{"the client has reconnected, and the server computes", func(c, s observedEnd) {
			s.busyWith(observe.Running)
			s.reconnect()
			c.reconnect().Error = verbs.RetryExceeded
		}, noStall, ""},
		{"a destroy waits for a thread that computes", func(c, _ observedEnd) {
			c.Ledger.Threads, c.process.Busy = []observe.Thread{{PID: 1, Inside: observe.CallNamed("ibv_destroy_cq"), Unacknowledged: 1}}, true
		}, noStall, ""},
		{"a destroy waits for nobody", func(c, _ observedEnd) {
			c.Ledger.Threads = []observe.Thread{{PID: 1, Inside: observe.CallNamed("ibv_destroy_cq"), Unacknowledged: 1}}
		}, msgr.CauseVerbsMisuse, "1 event unacknowledged"},
		{"the server answered most messages", func(_, s observedEnd) { s.qp.Posted.Requests, s.qp.Done.Requests = 10, 10 }, msgr.CauseMutualWait, "it had sent 10 times"},
	} {
		t.Run(c.name, func(t *testing.T) {
			programs, client, server := bothAsleep()
			c.change(client, server)
			got := ProgramStall(programs, time.Second)
			if got == nil {
				got = new(Diagnosis)
			}
			if got.Cause != c.cause || !strings.Contains(got.Message, c.says) {
				t.Errorf("got %q: %s\nwant %q: %s", got.Cause, got.Message, c.cause, c.says)
			}
		})
	}
}

func TestAnErrorThatAProgramOutlivedIsNotTheCauseOfItsFailure(t *testing.T) {
	programs, client, _ := bothAsleep()
	client.Ended, client.Failed, client.qp.Error = true, true, verbs.RetryExceeded
	if d := ProgramFailure(programs); d == nil || d.Cause != msgr.CausePeerUnreachable {
		t.Errorf("just after the error: %+v", d)
	}
	client.Ledger.QPs = append(client.Ledger.QPs, observe.QP{PID: 1, Last: time.Minute})
	if d := ProgramFailure(programs); d != nil {
		t.Errorf("after a minute of work on another queue pair: %+v", d)
	}
}

func TestARefusalIsOfTheLatestQueuePairWithItsNumber(t *testing.T) {
	programs, client, _ := bothAsleep()
	client.Ended, client.Failed = true, true
	client.Ledger.Refusal = &observe.Refusal{Call: observe.PostSend, QP: 17, Error: "EINVAL"}
	client.Ledger.QPs = append(client.Ledger.QPs, *client.qp)
	client.Ledger.QPs[0].Posted.Requests += 16
	if d := ProgramFailure(programs); d == nil || d.Cause != msgr.CauseWorkRequestError {
		t.Errorf("got %+v", d)
	}
}

func TestAccountLeavesOutAProcessThatHasExited(t *testing.T) {
	programs, _, server := bothAsleep()
	server.process.Gone = true
	if text := Account(programs); !strings.Contains(text, "client has posted") || strings.Contains(text, "server has posted") {
		t.Error(text)
	}
}

// BenchmarkFullLedgers has as many queue pairs as the observer follows, each in its own process.
func BenchmarkFullLedgers(b *testing.B) {
	programs, _, _ := bothAsleep()
	for i := range programs {
		l := programs[i].Ledger
		for n := 18; len(l.QPs) < 1<<16; n++ {
			qp := l.QPs[0]
			qp.PID, qp.Local.Number, qp.Peer.Number = n, uint32(n), uint32(n)
			l.QPs, l.Processes = append(l.QPs, qp), append(l.Processes, observe.Process{PID: n})
		}
		programs[i].Failed = true
	}
	b.Run("stall", func(b *testing.B) {
		for b.Loop() {
			ProgramStall(programs, time.Second)
		}
	})
	b.Run("failure", func(b *testing.B) {
		for b.Loop() {
			ProgramFailure(programs)
		}
	})
}
