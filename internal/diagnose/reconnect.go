package diagnose

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
)

func reconnecting(s, r Witness, _ time.Duration) *Diagnosis {
	return either(s, r, func(end, _ Witness) *Diagnosis {
		if !end.Reconnections.UnderWay {
			return nil
		}
		return diagnosis(msgr.CausePeerUnreachable, "%s", Repair(end))
	})
}

// Repair says how far an end has come with a reconnection, or nothing if none is under way.
func Repair(end Witness) string {
	if !end.Reconnections.UnderWay {
		return ""
	}
	return fmt.Sprintf("%s is reconnecting. %s.", end.Name, end.Repair)
}

// Rebuilt says how often a connection was, or nothing if it never was.
func Rebuilt(end, peer Witness) string {
	n := max(end.Reconnections.Count, peer.Reconnections.Count)
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("The connection has had %s.", quantity.FormatCount(int(n), "reconnection"))
}

// awaitsBreak is for an end whose sends go unanswered.
func awaitsBreak(end Witness) string {
	if !end.Reconnects {
		return ""
	}
	return fmt.Sprintf("%s reconnects only once its retries have run out.", end.Name)
}
