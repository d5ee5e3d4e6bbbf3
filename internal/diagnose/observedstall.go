package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
)

// A waitRule looks at a queue pair whose program is quiet, and waits for a completion.
// It returns nil unless it is sure that something is wrong.
type waitRule func(waiter *party) *Diagnosis

// waitRules are in the order in which causes compete.
var waitRules = []waitRule{
	atEitherEnd(overran), ignoredError, peerStoppedPolling, atEitherEnd(sleepsPastCompletion),
	atEitherEnd(sendsStuck), atEitherEnd(neverSignals), atEitherEnd(messagesLost),
}

func atEitherEnd(rule waitRule) waitRule {
	return func(waiter *party) *Diagnosis {
		if d := rule(waiter); d != nil || waiter.peer == nil || waiter.peer.Ended {
			return d
		}
		return rule(waiter.peer)
	}
}

// ProgramStall explains why a program that has been quiet for so long cannot go on. It is
// nil if nothing shows that it cannot: it may be idle, computing or still starting.
func ProgramStall(programs []Program, quiet time.Duration) *Diagnosis {
	isQuiet := func(p *Program) bool { return !p.Ended && p.Quiet >= quiet }
	headed := func(p *Program, d *Diagnosis) *Diagnosis {
		d.Message = fmt.Sprintf("%s has completed nothing for %s. %s", p.Name, quantity.FormatDuration(quiet), d.Message)
		return d
	}
	for i := range programs {
		if p := &programs[i]; p.Ledger != nil && isQuiet(p) {
			if d := cmp.Or(blockedInDestroy(p), stopped(p)); d != nil {
				d.Message += lastCalls(p)
				return headed(p, d)
			}
		}
	}

	all := parties(programs)
	for _, p := range all {
		p.quiet = isQuiet(p.Program)
	}
	waiters := slices.DeleteFunc(slices.Clone(all), func(p *party) bool {
		// A service may outlive its clients, and whatever they leave behind.
		return !p.quiet || p.Destroyed || p.replaced() || !p.waits() || p.Service && (p.peer == nil || p.peer.gone() || p.failed())
	})
	// Whoever the case is waiting for comes first.
	slices.SortStableFunc(waiters, func(a, b *party) int { return rank(a.Service) - rank(b.Service) })
	for _, rule := range waitRules {
		for _, w := range waiters {
			if d := w.withCalls(rule(w)); d != nil {
				return headed(w.Program, d)
			}
		}
	}
	if !nobodyWillAct(programs, all, isQuiet) {
		return nil
	}
	waiters = slices.DeleteFunc(waiters, func(p *party) bool { return p.Service })
	// One connection that was closed in good order does not explain why another waits.
	for _, rule := range []waitRule{mutualWait, peerLeft} {
		for _, w := range waiters {
			if d := w.withCalls(rule(w)); d != nil {
				return headed(w.Program, d)
			}
		}
	}
	return nil
}

func rank(later bool) int {
	if later {
		return 1
	}
	return 0
}

// nobodyWillAct reports whether every program that runs is only waiting, and for
// nobody but the others. One that does anything else may be what they wait for.
func nobodyWillAct(programs []Program, all []*party, isQuiet func(*Program) bool) bool {
	waiting := map[*Program]bool{}
	connected := map[*Program]bool{}
	hungUp := map[*Program]bool{} // it has closed a connection, or lost it in a restart
	for _, p := range all {
		hungUp[p.Program] = hungUp[p.Program] || p.gone() && p.peer != nil
		if p.gone() || p.Transport != observe.UD && p.Peer.Number == 0 {
			continue
		}
		if p.peer == nil {
			return false
		}
		connected[p.Program], waiting[p.Program] = true, waiting[p.Program] || p.onlyWaits()
	}
	for i := range programs {
		p := &programs[i]
		if bystander := (p.Service || hungUp[p] && isQuiet(p) && isBlocked(p)) && !connected[p]; !p.Ended && !bystander && (!waiting[p] || !isQuiet(p)) {
			return false
		}
	}
	return true
}

// isBlocked reports whether a program has a process left, and no thread that runs or naps.
func isBlocked(p *Program) bool {
	processes := p.Ledger.Processes
	return slices.ContainsFunc(processes, func(process observe.Process) bool { return !process.Gone }) &&
		!slices.ContainsFunc(processes, func(process observe.Process) bool { return process.Runs || process.Busy }) &&
		!slices.ContainsFunc(p.Ledger.CQs, func(cq observe.CQ) bool { return cq.Poller == observe.Napping })
}

func blockedInDestroy(p *Program) *Diagnosis {
	for _, t := range p.Ledger.Threads {
		if t.Inside == 0 || t.Inside == observe.GetCQEvent || t.Unacknowledged <= 0 {
			continue
		}
		// Another thread may yet acknowledge them.
		if process := p.Ledger.Process(t.PID); process == nil || !process.Gone && !process.Busy {
			return diagnosis(msgr.CauseVerbsMisuse, "It called %v with %s unacknowledged, and that call waits for ever for the acknowledgement.",
				t.Inside, count(int64(t.Unacknowledged), "event"))
		}
	}
	return nil
}

func stopped(p *Program) *Diagnosis {
	if p.Service || !slices.ContainsFunc(p.Ledger.Processes, func(process observe.Process) bool { return process.Stopped }) {
		return nil
	}
	return diagnosis(msgr.CauseReceiverPaused, "Its process is stopped.")
}

func overran(p *party) *Diagnosis {
	for _, cq := range []*observe.CQ{p.cq(p.SendCQ), p.cq(p.RecvCQ)} {
		switch {
		case cq.Overran:
			return diagnosis(msgr.CauseCQOverrun, "A CQ of %s, with room for %d, overflowed and lost completions: the device raised CQ_ERR.", p.Name, cq.Size)
		case cq.MayHaveOverrun && cq.Size < cq.Demand:
			return diagnosis(msgr.CauseCQOverrun, "A CQ of %s has room for %d, for queues of %d. It filled up, and the device raised an event that the program has not read, "+
				"so it has overflowed and lost completions.", p.Name, cq.Size, cq.Demand)
		}
	}
	return nil
}

// ignoredError is for a program that goes on waiting on a connection that has failed.
func ignoredError(w *party) *Diagnosis {
	if !w.onlyWaits() {
		return nil // it may be about to reconnect
	}
	d := connectionError(w)
	if d != nil {
		d.Message += fmt.Sprintf(" %s still waits for a completion.", w.Name)
	}
	return d
}

func peerStoppedPolling(w *party) *Diagnosis {
	peer := w.peer
	switch {
	case peer == nil || peer.gone() || w.Service && peer.Service:
		return nil
	case peer.process().Stopped:
		return diagnosis(msgr.CauseReceiverPaused, "It waits for %s, whose process is stopped.", peer.Name)
	}
	// A peer that runs is computing, and one that has never polled is still starting.
	cq := peer.cq(peer.RecvCQ)
	eventIgnored := willRaiseEvent(cq) && !cq.Sleeper
	if peer.unpolled() == 0 || peer.polls(cq) || sleepsOn(cq) && !eventIgnored || peer.process().Runs || cq.Polls == 0 {
		return nil
	}
	// A peer may leave a message for later while it sends, or naps before its next request.
	if !peer.quiet && peer.fresh(peer.Last) || w.Service && cq.Poller == observe.Napping {
		return nil
	}
	doing := "is blocked on something other than that CQ"
	if cq.Poller == observe.Napping {
		doing = "sleeps on a timer. If it is meant to, it needs a longer stall_after"
	}
	return diagnosis(msgr.CauseReceiverPaused, "%s has stopped polling: it has taken %s from %s, and its CQ holds %d more. It %s.",
		peer.Name, count(peer.Received, "message"), w.Name, peer.unpolled(), doing)
}

func sleepsPastCompletion(p *party) *Diagnosis {
	asleep := func(cq *observe.CQ) bool { return p.waits() && sleepsOn(cq) && !p.polls(cq) && !willRaiseEvent(cq) }
	receiveCQ, sendCQ := p.cq(p.RecvCQ), p.cq(p.SendCQ)
	// A program may leave completions for later, and count on its peer's next message to wake it.
	leavesSome := receiveCQ.OnlySolicited || receiveCQ != sendCQ && willRaiseEvent(receiveCQ)
	switch {
	case leavesSome && p.peer != nil && (p.peer.mayGoOn() || p.Service && p.peer.Service):
		return nil
	case asleep(receiveCQ) && p.unpolled() > 0:
		return diagnosis(msgr.CauseLostWakeup, "%s sleeps with %s from %s in its CQ, and no event will wake it: %s.",
			p.Name, count(p.unpolled(), "message"), p.peerName(), whyNoEvent(receiveCQ))
	case asleep(sendCQ) && p.signalsDue() > 0 && p.allArrived():
		return diagnosis(msgr.CauseLostWakeup, "%s sleeps, though %s has taken all that it sent and its CQ holds %s. No event will wake it: %s.",
			p.Name, p.peerName(), count(p.signalsDue(), "completion"), whyNoEvent(sendCQ))
	}
	for _, cq := range []*observe.CQ{receiveCQ, sendCQ} {
		if cq.Sleeper && p.Active && p.quiet && p.onlyWaits() && !p.Service && !p.armed[channel{cq.PID, cq.Channel}] {
			return diagnosis(msgr.CauseLostWakeup, "%s sleeps in ibv_get_cq_event, and no event will wake it: no CQ on that channel is armed.", p.Name)
		}
	}
	return nil
}

// allArrived reports whether the peer has polled every send in flight, so that they are done.
func (p *party) allArrived() bool {
	onlyMessages := p.Posted.Messages-p.Done.Messages == p.inFlight()
	return p.comparable() && onlyMessages && p.peer.Received >= p.Posted.Messages && !p.Retransmits
}

func whyNoEvent(cq *observe.CQ) string {
	switch {
	case !cq.Armed:
		return "it has not armed the CQ since its last event"
	case cq.OnlySolicited:
		return "it armed the CQ only for solicited messages"
	}
	return "it armed the CQ after they had come, and did not then poll it empty"
}

// sendsStuck is for sends that the device has neither completed nor failed.
func sendsStuck(p *party) *Diagnosis {
	if p.Transport != observe.RC || p.gone() || p.failed() || p.inFlight() == 0 {
		return nil
	}
	peer, sends := p.peer, count(p.inFlight(), "send")
	due := p.signalsDue() > 0 && p.wouldSee(p.cq(p.SendCQ))
	undelivered := p.comparable() && p.Posted.Messages > peer.Received+peer.unpolled()
	switch {
	case undelivered && !peer.gone() && peer.Receives.Posted == peer.unpolled():
		if starting := peer.Receives.Ever == 0; !peer.waits() && (starting || peer.process().Runs) {
			return nil
		}
		return diagnosis(msgr.CauseReceiverNotReady, "%s has no receive posted, and %s keeps retrying %s. %s has posted %s in all, and taken %s.",
			peer.Name, p.Name, count(p.Posted.Messages-peer.Received-peer.unpolled(), "send"), peer.Name, count(peer.Receives.Ever, "receive"), count(peer.Received, "message"))
	case !p.quiet:
		return nil // it always has some in flight, and its peer sees nothing of one-sided ones
	case peer == nil && p.MetRNR && p.waits():
		return diagnosis(msgr.CauseReceiverNotReady, "%s has %s in flight, and %s answers that it has no receive posted.", p.Name, sends, p.peerName())
	case undelivered && p.MetRNR && peer.Receives.Refilled && !peer.gone():
		return diagnosis(msgr.CauseReceiverNotReady, "%s keeps running out of receives, and %s waits %s each time before it tries again. %s has %s posted now.",
			peer.Name, p.Name, quantity.FormatDuration(peer.Attributes.RNRDelay.Duration()), peer.Name, count(peer.Receives.Posted, "receive"))
	case p.Retransmits && due && p.Attributes.AckTimeout == 0: // so those were for an earlier gap, or of another queue pair
		return diagnosis(msgr.CausePeerUnreachable, "%s has %s in flight that %s does not acknowledge. %s", p.Name, sends, p.peerName(), noTimer)
	case p.Retransmits && (due || undelivered || p.signalsDue() > 0 && p.waits()):
		return diagnosis(msgr.CausePeerUnreachable, "%s keeps retransmitting %s that %s does not acknowledge.", p.Name, sends, p.peerName())
	case !due:
		return nil
	case peer != nil && peer.gone():
		return diagnosis(msgr.CausePeerUnreachable, "%s has %s in flight to %s, which %s.", p.Name, sends, peer.Name, howGone(peer))
	}
	why := "Large ones on a slow link may need a longer stall_after."
	if timeout := p.Attributes.AckTimeout.Duration(); timeout == 0 {
		why = noTimer
	} else if timeout > p.Quiet/2 {
		why = fmt.Sprintf("Its ack timeout is %s, so a lost packet may not have been sent again yet.", quantity.FormatDuration(timeout))
	}
	return diagnosis(msgr.CauseUnexplainedStall, "The device has neither completed nor failed %s of %s. %s", sends, p.Name, why)
}

const noTimer = "Its ack timeout is 0, so its queue pair has no timer, and will never retransmit if its last packet or the acknowledgement was lost."

func neverSignals(p *party) *Diagnosis {
	depth := int64(p.Attributes.SendDepth)
	if p.gone() || p.inFlight() < max(depth, 1) || p.signalsDue() > 0 || !p.onlyWaits() || p.peer != nil && !p.peer.waits() && !p.peer.Ended {
		return nil
	}
	return diagnosis(msgr.CauseUnsignalledQueue, "%s has %s in flight on a send queue of %d. None is signalled, so none will complete and free a slot.",
		p.Name, count(p.inFlight(), "send"), depth)
}

// messagesLost is for UC and UD, where a send completes whether or not it arrives.
func messagesLost(receiver *party) *Diagnosis {
	if receiver.Transport == observe.RC || !receiver.comparable() || !receiver.Active || !receiver.onlyWaits() {
		return nil
	}
	sender := receiver.peer
	lost, cq := sender.Posted.Messages-receiver.Received, receiver.cq(receiver.RecvCQ)
	// An old loss is no stall while the sender computes or naps, and will send again.
	senderMayGoOn := !sender.gone() && sender.Quiet >= receiver.Quiet/2 && (sender.process().Busy || !sender.waits() && (sender.process().Runs || sender.cq(sender.SendCQ).Poller == observe.Napping))
	if lost <= 0 || !receiver.wouldSee(cq) || senderMayGoOn || sender.Service && receiver.Service {
		return nil
	}
	facts := fmt.Sprintf("%s has sent %s, and %d never reached %s. %s does not send again, and %s still waits.",
		sender.Name, count(sender.Posted.Messages, "message"), lost, receiver.Name, receiver.Transport, receiver.Name)
	if receiver.Receives.Posted == 0 {
		return diagnosis(msgr.CauseReceiverNotReady, "%s It has no receive posted.", facts)
	}
	if fewest := receiver.Receives.Fewest; fewest != nil && *fewest == 0 {
		return diagnosis(msgr.CauseReceiverNotReady, "%s Its receives ran out at least once, and what comes then is dropped.", facts)
	}
	return diagnosis(msgr.CausePeerUnreachable, "%s", facts)
}

func howGone(p *party) string {
	switch {
	case p.Ended || p.process().Gone:
		return "has exited"
	case p.Destroyed:
		return "has destroyed its queue pair"
	}
	return "has disconnected"
}

func peerLeft(w *party) *Diagnosis {
	if w.gone() || w.peer == nil || !w.peer.gone() {
		return nil
	}
	return diagnosis(msgr.CausePeerUnreachable, "It waits for %s, which %s. %s", w.peer.Name, howGone(w.peer), exchange(w))
}

func mutualWait(w *party) *Diagnosis {
	if w.gone() || w.peer == nil || w.peer.gone() || !w.peer.waits() {
		return nil
	}
	// The end that has sent less is the one that answers, or returns credits.
	sender, answerer := w, w.peer
	if answerer.Posted.Requests > sender.Posted.Requests {
		sender, answerer = answerer, sender
	}
	d := diagnosis(msgr.CauseMutualWait, "%s Both wait for a completion. %s", exchange(sender), habit(answerer))
	d.Cycle = []string{w.Name + " waits for a message from " + w.peer.Name, w.peer.Name + " waits for a message from " + w.Name}
	return d
}

// exchange says what has become of one end's sends.
func exchange(p *party) string {
	switch sent, taken := p.Posted.Messages, p.peer.Received; {
	case p.Posted.Requests == 0:
		return p.Name + " has sent nothing."
	case sent == 0:
		return fmt.Sprintf("%s has posted %s, of which %s sees none.", p.Name, count(p.Posted.Requests, "one-sided request"), p.peer.Name)
	case taken < sent:
		return fmt.Sprintf("%s has sent %s and %s has taken %d.", p.Name, count(sent, "message"), p.peer.Name, taken)
	}
	return fmt.Sprintf("%s has sent %s and %s has taken them all.", p.Name, count(p.Posted.Messages, "message"), p.peer.Name)
}

// habit says when an end last sent, and how often it used to.
func habit(p *party) string {
	switch {
	case p.Posted.Requests == 0:
		return p.Name + " has never sent."
	case p.ReceivedAtLastSend == 0:
		return p.Name + " last sent before its first receive."
	}
	text := fmt.Sprintf("%s last sent after its %s receive", p.Name, ordinal(p.ReceivedAtLastSend))
	if p.Posted.Requests < 2 {
		return text + "."
	}
	if each := math.Round(float64(p.ReceivedAtLastSend) / float64(p.Posted.Requests)); each > 1 {
		return fmt.Sprintf("%s; until then it sent once for every %.0f.", text, each)
	}
	if p.Posted.Requests < p.ReceivedAtLastSend {
		return fmt.Sprintf("%s; until then it had sent %d times.", text, p.Posted.Requests)
	}
	return text + "; until then it sent at least once for each."
}
