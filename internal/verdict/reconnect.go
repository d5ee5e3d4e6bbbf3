package verdict

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/msgr"
)

// aboutReconnections is what they add to a failure at one end of a connection.
func aboutReconnections(end, peer diagnose.Witness, cause msgr.Cause) string {
	text := sentence(diagnose.Rebuilt(end, peer))
	if cause == msgr.CausePeerUnreachable {
		text += sentence(diagnose.Repair(peer))
	}
	return text
}

// stillReconnecting describes the first unfinished flow that has an end at it.
func stillReconnecting(r *evidence.Run) string {
	for _, f := range slices.Concat(r.Flows...) {
		for _, e := range []layout.EndRef{f.From, f.To} {
			if !r.AtEnd.Finished(f) && r.EndReport(e).Condition.Reconnections.UnderWay {
				return " Of " + r.EndName(f.From) + " → " + r.EndName(f.To) + ", " + diagnose.Repair(witness(r, e))
			}
		}
	}
	return ""
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return " " + text
}
