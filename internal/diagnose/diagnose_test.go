package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
)

const quiet = 5 * time.Second

// A symptom changes the ledgers of a healthy, idle flow from a to b.
type symptom func(a, b *Witness)

func starved(a, _ *Witness) {
	a.Queued, a.Waiting, a.Credits.Held = 12, msgr.Credit, 0
}

func owing(owed, threshold int) symptom {
	return func(_, b *Witness) { b.Credits.Owed, b.Credits.Threshold = owed, threshold }
}

func reversed(s symptom) symptom { return func(a, b *Witness) { s(b, a) } }

func stuck(a, _ *Witness)         { a.SendsInFlight, a.SignalPending, a.SendsStuckFor = 3, true, quiet }
func holding(_, b *Witness)       { b.ReceivesHeld = 2 }
func stranded(_, b *Witness)      { b.Stranded = 1 }
func noSignal(a, _ *Witness)      { a.SendsInFlight, a.SignalEvery = a.SendSlots, 50 }
func noReceives(_, b *Witness)    { b.ReceivesPosted = 0 }
func retransmitted(a, _ *Witness) { a.Retransmitted = true }
func lostSegments(a, b *Witness)  { a.Totals.Segments, b.Totals.SegmentsFreed = 5, 3 }

func updates(n int64) symptom { return func(a, _ *Witness) { a.UpdatesSinceData = n } }

func stall(answered bool, symptoms ...symptom) Stall {
	end := func(name string) Witness {
		return Witness{Name: name, Timers: Timers{AckTimeout: time.Millisecond}, Ledger: &msgr.Ledger{SendSlots: 8, ReceivesPosted: 6, Credits: msgr.Credits{Held: 4, Window: 4, Threshold: 2}}}
	}
	s := Stall{From: end("a"), To: end("b"), Answered: answered, Quiet: quiet}
	for _, apply := range symptoms {
		apply(&s.From, &s.To)
	}
	return s
}

func TestExplain(t *testing.T) {
	const unknown = "The ledgers show no known cause."
	for _, test := range []struct {
		name  string
		stall Stall
		cause msgr.Cause
		says  string
		cycle bool
	}{
		{"nothing amiss", stall(false), msgr.CauseUnexplainedStall, unknown + " a has 0 messages queued, 0 of 8 send slots in use and 6 receives posted.", false},
		{"held buffers", stall(false, holding), msgr.CauseReceiverPaused, "b has received 2 segments that", false},
		{"held buffers beat every other cause", stall(false, holding, stranded, noSignal, starved), msgr.CauseReceiverPaused, "", false},
		{"held replies", stall(true, reversed(holding)), msgr.CauseReceiverPaused, "a has received 2", false},
		{"the other flow's held buffers", stall(false, reversed(holding)), msgr.CauseUnexplainedStall, unknown, false},
		{"a sleeping receiver", stall(false, stranded, starved), msgr.CauseLostWakeup, "b sleeps with 1 completion in", false},
		{"a sleeping sender", stall(false, reversed(stranded), stuck), msgr.CauseLostWakeup, "a sleeps", false},
		{"no signal", stall(false, noSignal, starved), msgr.CauseUnsignalledQueue, "All 8 of a's send slots", false},
		{"no signal among the updates", stall(false, reversed(noSignal), starved), msgr.CauseUnsignalledQueue, "b's send slots", false},
		{"a full queue with a signal", stall(false, noSignal, func(a, _ *Witness) { a.SignalPending = true }), msgr.CauseUnexplainedStall, unknown, false},
		{"endless RNR retries", stall(false, stuck, noReceives, retransmitted), msgr.CauseReceiverNotReady, "b has no receive posted, and a keeps retrying 3 sends.", false},
		{"retransmissions", stall(false, stuck, retransmitted), msgr.CausePeerUnreachable, "a has retransmitted 3 sends", false},
		{"a stuck update", stall(false, starved, reversed(stuck), reversed(retransmitted)), msgr.CausePeerUnreachable, "b has retransmitted", false},
		{"old retransmissions", stall(false, retransmitted), msgr.CauseUnexplainedStall, unknown, false},
		{"a silent device", stall(false, stuck, starved), msgr.CauseUnexplainedStall, "neither completed nor failed", false},
		{"data that has not shown", stall(false, starved, lostSegments), msgr.CauseUnexplainedStall, "a completed 2 segments that b has not seen.", false},
		{
			"a grant that has not shown", stall(false, starved, func(_, b *Witness) { b.Totals.GrantsSent = 4 }), msgr.CauseUnexplainedStall,
			"b completed sends with 4 credits that a has not seen.", false,
		},
		{"circulating updates", stall(false, starved, updates(41)), msgr.CauseLivelock, "41 updates have passed", false},
		{"a plausible number of updates", stall(false, starved, updates(40), owing(4, 5)), msgr.CauseNoCredit, "", true},
		{"updates with no data waiting", stall(false, updates(1000)), msgr.CauseUnexplainedStall, unknown, false},
		{
			"a threshold above the window", stall(false, starved, owing(4, 5)), msgr.CauseNoCredit,
			"a → b has delivered nothing for 5s. a has 12 messages queued and 0 of 4 credits. b owes 4 credits and returns them at 5.", true,
		},
		{"credits with nothing to ride on", stall(false, starved, owing(4, 2)), msgr.CauseNoCredit, "has sent no update", true},
		{"both ends blocked", stall(false, starved, owing(4, 2), reversed(starved), reversed(owing(4, 2))), msgr.CauseNoCredit, "which makes a cycle.", true},
		{"a lost grant", stall(false, starved, owing(1, 2)), msgr.CauseNoCredit, "3 credits are missing", true},
		{"a made-up credit", stall(false, starved, owing(5, 6)), msgr.CauseNoCredit, "There is 1 credit more than the window.", true},
		{"a policy with no window", stall(false, starved, func(_, b *Witness) { b.Credits = msgr.Credits{} }), msgr.CauseNoCredit, "and 0 credits. b owes 0 credits.", false},
		{"starved replies", stall(true, reversed(starved), reversed(owing(4, 5))), msgr.CauseNoCredit, "b has 12 messages queued", true},
		{
			"credits that are held and not used", stall(false, starved, func(a, _ *Witness) { a.Credits.Held = 4 }), msgr.CauseNoCredit,
			"4 of 4 credits, yet its policy lets no data go.", false,
		},
		{"a full ring", stall(false, func(a, _ *Witness) { a.Waiting, a.RingUsed, a.RingSize = msgr.RingSpace, 900, 1000 }), msgr.CauseRingFull, "900B of its ring of 1000B", false},
		{"unanswered datagrams", stall(true, func(a, _ *Witness) { a.Unanswered = 2 }), msgr.CausePeerUnreachable, "a has sent 2 datagrams again", false},
		{"vanished segments", stall(false, lostSegments), msgr.CauseCorruption, "a completed 2 segments that never reached b.", false},
		{"a receiver that has seen nothing", stall(false, func(a, _ *Witness) { a.Totals.Segments = 2 }), msgr.CauseUnexplainedStall, "that b has not seen", false},
		{"lost datagrams", stall(false, lostSegments, func(a, _ *Witness) { a.Datagrams = true }), msgr.CauseUnexplainedStall, unknown, false},
		{"segments still in flight", stall(false, lostSegments, func(a, _ *Witness) { a.SendsInFlight = 2 }), msgr.CauseUnexplainedStall, unknown, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			d := Explain(test.stall)
			if d.Cause != test.cause || !strings.Contains(d.Message, test.says) || (len(d.Cycle) > 0) != test.cycle {
				t.Errorf("got %+v\nwant %s, saying %q, cycle %t", d, test.cause, test.says, test.cycle)
			}
			test.stall.From.Withheld, test.stall.To.Withheld = 4, 4
			if again := Explain(test.stall); again.Message != d.Message {
				t.Errorf("the diagnosis reads what only a fault can tell: %s", again.Message)
			}
		})
	}
}
