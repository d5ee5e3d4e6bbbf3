package diagnose

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
)

// lostForGood is for UC, where a send completes whether or not it arrives.
func lostForGood(s, r Witness, _ time.Duration) *Diagnosis {
	lost := s.Totals.Segments - r.Totals.SegmentsFreed - int64(r.ReceivesHeld)
	if !s.Unreliable || s.SendsInFlight > 0 || lost <= 0 {
		return nil
	}
	if r.InError {
		return diagnosis(msgr.CausePeerUnreachable, "%s's queue pair is in the error state, so it drops what comes. %s of %s never reached it.",
			r.Name, quantity.FormatCount(int(lost), "message"), s.Name)
	}
	return diagnosis(msgr.CausePeerUnreachable, "%s has sent %s, and %d never reached %s. UC does not send again, so the exchange cannot go on.",
		s.Name, quantity.FormatCount(int(s.Totals.Segments), "message"), lost, r.Name)
}

// ExplainLoss is for a flow over UC that has ended with messages missing. That is no failure,
// and it returns nil, unless the receiver itself is why they did not show.
func ExplainLoss(sender, receiver Witness) *Diagnosis {
	if receiver.InError {
		return lostForGood(sender, receiver, 0)
	}
	return lostWakeup(receiver, receiver, 0)
}
