// Package diagnose explains a stall from the ledgers of a flow's two ends. It
// knows nothing of faults or of a policy's name, so it explains a user's policy
// as well as its own.
//
// diagnose.go does that for rdmactl's messenger. The files named observed do it for the
// user's own programs, from the ledgers of package observe.
//
// A rule may read only what an end could know by itself. So none reads Ledger.Withheld,
// which only the delay_completions fault can tell.
package diagnose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
)

// Witness is one end of a stalled flow, frozen.
type Witness struct {
	Name string
	*msgr.Ledger
	messenger.Condition
	Timers
	// Retransmitted and MetRNR say that the end's device counted retransmissions, and "receiver not ready".
	Retransmitted, MetRNR bool
	// Unreliable says that its queue pair is UC, which has no timers and sends nothing again.
	Unreliable bool
}

// Stall is a flow that has work pending and has delivered nothing for a while.
type Stall struct {
	From, To Witness
	Answered bool // the flow waits for replies too
	Quiet    time.Duration
}

// Diagnosis is the reason for a stall.
type Diagnosis struct {
	Cause   msgr.Cause
	Message string
	Cycle   []string // the waits, if they form a circle

	echo int // how likely it is to follow from another diagnosis
}

// A rule looks at data that should go from sender to receiver. It returns nil
// unless it is sure.
type rule func(sender, receiver Witness, quiet time.Duration) *Diagnosis

// rules are in the order in which causes compete. What a sender waits for comes
// last, since each earlier cause ends in such a wait.
var rules = []rule{heldByApplication, lostWakeup, reconnecting, unsignalled, peerInError, stuckInDevice, lostForGood, livelock, unseen, noCredit, ringFull, unanswered, vanished}

// Explain finds the reason for a stall.
func Explain(s Stall) Diagnosis {
	d := explain(s).add(Rebuilt(s.From, s.To))
	d.Message = fmt.Sprintf("%s → %s has delivered nothing for %s. %s", s.From.Name, s.To.Name, quantity.FormatDuration(s.Quiet), d.Message)
	return *d
}

func explain(s Stall) *Diagnosis {
	for _, rule := range rules {
		if d := rule(s.From, s.To, s.Quiet); d != nil {
			return d
		}
		if !s.Answered {
			continue
		}
		if d := rule(s.To, s.From, s.Quiet); d != nil {
			return d
		}
	}
	return diagnosis(msgr.CauseUnexplainedStall, "The ledgers show no known cause. %s %s", state(s.From), state(s.To))
}

func diagnosis(cause msgr.Cause, format string, args ...any) *Diagnosis {
	return &Diagnosis{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// add appends a sentence, unless it is empty.
func (d *Diagnosis) add(sentence string) *Diagnosis {
	if sentence != "" {
		d.Message += " " + sentence
	}
	return d
}

func heldByApplication(_, r Witness, quiet time.Duration) *Diagnosis {
	if r.ReceivesHeld == 0 {
		return nil
	}
	return diagnosis(msgr.CauseReceiverPaused, "%s has received %s that its application has not consumed.", r.Name, quantity.FormatCount(r.ReceivesHeld, "segment")).
		add(consumeTimer(r, quiet))
}

// either applies a test to both ends, because each needs the other's sends:
// one for data, the other for credits.
func either(s, r Witness, test func(end, peer Witness) *Diagnosis) *Diagnosis {
	if d := test(s, r); d != nil {
		return d
	}
	return test(r, s)
}

func lostWakeup(s, r Witness, _ time.Duration) *Diagnosis {
	return either(s, r, func(end, _ Witness) *Diagnosis {
		if end.Stranded == 0 {
			return nil
		}
		return diagnosis(msgr.CauseLostWakeup, "%s sleeps with %s in its CQ and no event to wake it.", end.Name, quantity.FormatCount(end.Stranded, "completion"))
	})
}

func unsignalled(s, r Witness, _ time.Duration) *Diagnosis {
	return either(s, r, func(end, _ Witness) *Diagnosis {
		if end.SendsInFlight == 0 || end.SendsInFlight < end.SendSlots || end.SignalPending {
			return nil
		}
		return diagnosis(msgr.CauseUnsignalledQueue,
			"All %d of %s's send slots hold unsignalled requests, so none will complete: it signals one in %d.", end.SendSlots, end.Name, end.SignalEvery)
	})
}

func stuckInDevice(s, r Witness, quiet time.Duration) *Diagnosis {
	stuck := func(end Witness) bool { return end.SignalPending && end.SendsStuckFor >= quiet/2 }
	if !stuck(s) && !stuck(r) {
		return nil
	}
	d := either(s, r, func(end, peer Witness) *Diagnosis {
		sends, rnr := quantity.FormatCount(end.SendsInFlight, "send"), rnrTimer(end, peer, quiet)
		switch {
		case !stuck(end) || end.Unreliable:
		case peer.ReceivesPosted == 0 && !peer.OneSided:
			return diagnosis(msgr.CauseReceiverNotReady, "%s has no receive posted, and %s keeps retrying %s.", peer.Name, end.Name, sends).add(rnr)
		case rnr != "": // before the retransmissions, among which Soft-RoCE counts these retries
			return diagnosis(msgr.CauseReceiverNotReady, "%s has receives posted now, but a send has met none, and %s has %s waiting.", peer.Name, end.Name, sends).add(rnr)
		case end.Retransmitted:
			return diagnosis(msgr.CausePeerUnreachable, "%s has retransmitted %s that %s does not acknowledge.", end.Name, sends, peer.Name).add(cmp.Or(ackTimer(end, quiet), retriesLeft(end))).
				add(awaitsBreak(end))
		}
		return nil
	})
	if d == nil {
		d = either(s, r, func(end, _ Witness) *Diagnosis {
			timer := ackTimer(end, quiet)
			if !stuck(end) || timer == "" {
				return nil
			}
			// The timer tells why nothing was sent again, but not what became of the sends.
			return diagnosis(msgr.CauseUnexplainedStall, "%s has had %s in flight for %s, and none has completed. %s",
				end.Name, quantity.FormatCount(end.SendsInFlight, "send"), quantity.FormatDuration(end.SendsStuckFor), timer)
		})
	}
	if d == nil {
		d = diagnosis(msgr.CauseUnexplainedStall, "The device has neither completed nor failed the sends that it was given. Large ones on a slow link may need a longer stall_after. %s %s", state(s), state(r))
	}
	return d
}

func livelock(s, r Witness, _ time.Duration) *Diagnosis {
	// A sound policy sends no more updates than there are receives to report.
	plausible := int64(16 + 2*(s.ReceivesPosted+r.ReceivesPosted))
	if s.Queued == 0 || s.UpdatesSinceData <= plausible {
		return nil
	}
	return diagnosis(msgr.CauseLivelock, "%s has %s queued, while %d updates have passed between the two ends since the last data.",
		s.Name, quantity.FormatCount(s.Queued, "message"), s.UpdatesSinceData)
}

// unseen finds something that one end has finished sending, and that has not shown at
// the other. The fault then lies below flow control, which would otherwise get the blame.
// It also takes a receiver that has never seen a segment, where vanished would be a guess.
func unseen(s, r Witness, _ time.Duration) *Diagnosis {
	if waits := s.Waiting == msgr.Credit || s.Waiting == msgr.RingSpace; s.Datagrams || r.OneSided || !waits && r.Totals.SegmentsFreed > 0 {
		return nil
	}
	const why = "The completions there are late or lost."
	if n := s.Totals.Segments - r.Totals.SegmentsFreed - int64(r.ReceivesHeld); n > 0 && s.SendsInFlight == 0 {
		return diagnosis(msgr.CauseUnexplainedStall, "%s completed %s that %s has not seen. %s", s.Name, quantity.FormatCount(int(n), "segment"), r.Name, why)
	}
	if n := r.Totals.GrantsSent - s.Totals.GrantsReceived; n > 0 && r.SendsInFlight == 0 {
		return diagnosis(msgr.CauseUnexplainedStall, "%s completed sends with %s that %s has not seen. %s", r.Name, quantity.FormatCount(int(n), "credit"), s.Name, why)
	}
	return nil
}

func noCredit(s, r Witness, _ time.Duration) *Diagnosis {
	if s.Waiting != msgr.Credit {
		return nil
	}
	held := quantity.FormatCount(s.Credits.Held, "credit")
	if r.Credits.Window > 0 {
		held = fmt.Sprintf("%d of %s", s.Credits.Held, quantity.FormatCount(r.Credits.Window, "credit"))
	}
	if s.Credits.Held > 0 {
		return diagnosis(msgr.CauseNoCredit, "%s has %s queued and %s, yet its policy lets no data go.", s.Name, quantity.FormatCount(s.Queued, "message"), held)
	}
	d := diagnosis(msgr.CauseNoCredit, "%s has %s queued and %s. %s owes %s", s.Name, quantity.FormatCount(s.Queued, "message"), held, r.Name, quantity.FormatCount(r.Credits.Owed, "credit"))
	waits := fmt.Sprintf("%s waits for credits from %s", s.Name, r.Name)
	switch owed := r.Credits.Owed; {
	case owed > 0 && r.Waiting == msgr.Credit && s.Credits.Owed > 0 && owed >= r.Credits.Threshold:
		d.Message += fmt.Sprintf(" and has not sent them: it has %s queued and waits for the %s that %s owes, which makes a cycle.",
			quantity.FormatCount(r.Queued, "message"), quantity.FormatCount(s.Credits.Owed, "credit"), s.Name)
		d.Cycle = []string{waits, fmt.Sprintf("%s holds them behind data that waits for credits from %s", r.Name, s.Name)}
	case owed < r.Credits.Threshold:
		d.Message += fmt.Sprintf(" and returns them at %d.", r.Credits.Threshold)
		d.Cycle = []string{waits, fmt.Sprintf("%s waits for %s from %s before it returns any", r.Name, quantity.FormatCount(r.Credits.Threshold-owed, "more segment"), s.Name)}
	case owed > 0:
		d.Message += " and has sent no update, nor any data that could carry them."
		d.Cycle = []string{waits, fmt.Sprintf("%s waits for a send of its own to carry them", r.Name)}
	default:
		d.Message += "."
	}
	if missing := messenger.MissingCredits(s.Ledger, r.Ledger); missing != 0 {
		d.Message += " " + Imbalance(missing)
	}
	return d
}

// Imbalance puts a result of messenger.MissingCredits other than 0 into words.
func Imbalance(missing int) string {
	verb := "are"
	if missing == 1 || missing == -1 {
		verb = "is"
	}
	if missing < 0 {
		return fmt.Sprintf("There %s %s more than the window.", verb, quantity.FormatCount(-missing, "credit"))
	}
	return fmt.Sprintf("%s %s missing: not held, owed, in use or on the wire.", quantity.FormatCount(missing, "credit"), verb)
}

func ringFull(s, r Witness, _ time.Duration) *Diagnosis {
	if s.Waiting != msgr.RingSpace {
		return nil
	}
	return diagnosis(msgr.CauseRingFull, "%s has %s queued, and %s has not reported free %s of its ring of %s.",
		s.Name, quantity.FormatCount(s.Queued, "message"), r.Name, quantity.FormatBytes(int64(s.RingUsed)), quantity.FormatBytes(int64(s.RingSize)))
}

func unanswered(s, r Witness, quiet time.Duration) *Diagnosis {
	if s.Unanswered == 0 && s.RetryIn > 0 && s.AckTimeout > quiet {
		return diagnosis(msgr.CauseUnexplainedStall, "%s has no answer from %s.", s.Name, r.Name).add(datagramTimer(s, quiet))
	}
	if s.Unanswered == 0 {
		return nil
	}
	return diagnosis(msgr.CausePeerUnreachable, "%s has sent %s again, and has no answer from %s.", s.Name, quantity.FormatCount(s.Unanswered, "datagram"), r.Name).
		add(datagramTimer(s, quiet))
}

func vanished(s, r Witness, _ time.Duration) *Diagnosis {
	missing := s.Totals.Segments - r.Totals.SegmentsFreed
	if s.Datagrams || s.Queued > 0 || s.SendsInFlight > 0 || missing <= 0 {
		return nil
	}
	return diagnosis(msgr.CauseCorruption, "%s completed %s that never reached %s.", s.Name, quantity.FormatCount(int(missing), "segment"), r.Name)
}

func state(e Witness) string {
	var waiting string
	if e.Waiting != msgr.NoResource {
		waiting = " waiting for " + strings.ReplaceAll(string(e.Waiting), "_", " ")
	}
	return fmt.Sprintf("%s has %s queued%s, %d of %d send slots in use and %s posted.",
		e.Name, quantity.FormatCount(e.Queued, "message"), waiting, e.SendsInFlight, e.SendSlots, quantity.FormatCount(e.ReceivesPosted, "receive"))
}
