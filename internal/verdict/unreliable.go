package verdict

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

// deafReceiver finds messages over UC that look lost, where the receiver is at fault and not the network.
func deafReceiver(r *evidence.Run) *result.Failure {
	if !r.Finished {
		return nil
	}
	for _, f := range slices.Concat(r.Flows...) {
		if !r.AtEnd.Missing(f) {
			continue
		}
		if d := diagnose.ExplainLoss(witness(r, f.From), witness(r, f.To)); d != nil {
			failure := Failuref(d.Cause, "%s → %s is missing messages. %s", r.EndName(f.From), r.EndName(f.To), d.Message)
			AttachEnds(r, failure, f)
			return failure
		}
	}
	return nil
}

// losses warns of what traffic over UD or UC has lost, or could lose unseen.
func losses(r *evidence.Run, run *result.Run) (warnings []string) {
	for i := range r.Case.Traffic {
		t := &r.Case.Traffic[i]
		switch figures := run.Traffic[t.Name]; {
		case figures == nil:
		case pattern.Unconnected(t.Pattern) && figures.MessagesLost > 0:
			warnings = append(warnings, fmt.Sprintf("Traffic %q lost %d of %d messages, which had no answer when their retries ran out. "+
				"Its latency tells only of the messages that arrived.", t.Name, figures.MessagesLost, figures.MessagesSent))
		case t.Connections[0].From.Settings.QP.Transport != verbs.UC:
		case t.Pattern.OneSided():
			warnings = append(warnings, fmt.Sprintf("Traffic %q writes over UC, where a write completes as it leaves, and neither end learns of a loss. "+
				"Its figures are of what was sent, and messages_lost counts nothing. Sends over UC do count their losses.", t.Name))
		case figures.MessagesLost > 0:
			warnings = append(warnings, fmt.Sprintf("Traffic %q lost %d of %d messages. UC drops a message that lacks a packet or meets no posted receive, "+
				"and does not send it again. Its latency is the time that each message took to leave, whether or not it arrived.", t.Name, figures.MessagesLost, figures.MessagesSent))
		}
	}
	return warnings
}

// awaitedLosses explains a timeout that passed while messages over UC could still have come.
func awaitedLosses(r *evidence.Run) string {
	if !slices.ContainsFunc(slices.Concat(r.Flows...), r.AtEnd.Missing) {
		return ""
	}
	return " Messages over UC were missing, and they count as lost only after stall_after."
}
