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
		{"the server has no receive", func(c, s observedEnd) { c.post(); s.qp.Receives.Posted = 0 }, msgr.CauseReceiverNotReady, "server has no receive posted"},
		{"the server has exited", func(_, s observedEnd) { s.Ended = true }, msgr.CausePeerUnreachable, "server, which has exited"},
		{"the server has hung up", func(_, s observedEnd) { s.qp.Active = false; s.busyWith(observe.Blocked) }, msgr.CausePeerUnreachable, "server, which has disconnected"},
		{"the server has hung up, and naps before it connects again", func(_, s observedEnd) { s.qp.Active = false; s.busyWith(observe.Napping) }, noStall, ""},
		{"an unobserved peer is silent", func(c, s observedEnd) { c.post(); c.Retransmits, s.Ledger = true, nil }, msgr.CausePeerUnreachable, "queue pair 17 at 192.0.2.2"},
		{"an unobserved peer is not ready", func(c, s observedEnd) { c.post(); c.MetRNR, s.Ledger = true, nil }, msgr.CauseReceiverNotReady, "answers that it has no receive"},
		{"an error is ignored", func(c, _ observedEnd) { c.qp.Error = verbs.RetryExceeded }, msgr.CausePeerUnreachable, "client still waits"},
		{"a datagram is lost", func(c, s observedEnd) { c.qp.Transport, s.qp.Transport = observe.UD, observe.UD; c.deliver() }, msgr.CausePeerUnreachable, "1 never reached server"},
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
