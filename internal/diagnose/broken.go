package diagnose

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
)

// brokenFromOutside reports whether an end's queue pair is in the error state with no
// failed request of its own. A failure at its peer cannot have done that.
func brokenFromOutside(end Witness) bool { return end.InError && !end.Failed }

// WhoBrokeFirst is for a request that failed at one end, at a time from the start. It
// says what the two queue pairs add to that, or nothing.
func WhoBrokeFirst(end, peer Witness, cause msgr.Cause, at time.Duration) string {
	switch {
	case brokenFromOutside(end) && !peer.InError:
		return fmt.Sprintf("%s broke first: no request of its own had failed, and %s's queue pair is not in the error state.", end.Name, peer.Name)
	case !brokenFromOutside(peer) || cause != msgr.CausePeerUnreachable:
		return ""
	case peer.Flushed && peer.FlushedAt > at:
		return fmt.Sprintf("%s's queue pair is in the error state too, but %[1]s saw its first flush only afterwards.", peer.Name)
	}
	return fmt.Sprintf("%s broke first, and %s's send failed because of that. %s", peer.Name, end.Name, inError(peer))
}

func inError(end Witness) string {
	text := fmt.Sprintf("%s's queue pair is in the error state, with no failed request of its own, so it acknowledges nothing.", end.Name)
	if end.Flushed {
		text += fmt.Sprintf(" Its first flush came %s into the run.", quantity.FormatDuration(max(0, end.FlushedAt)))
	}
	return text
}

// peerInError finds an end that broke without a flush to show for it, as one that has
// no receives of its own does.
func peerInError(s, r Witness, _ time.Duration) *Diagnosis {
	return either(s, r, func(end, peer Witness) *Diagnosis {
		if !brokenFromOutside(peer) || end.InError || end.SendsInFlight == 0 || end.Unreliable {
			return nil
		}
		return diagnosis(msgr.CausePeerUnreachable, "%s %s has %s waiting because of that.", inError(peer), end.Name, quantity.FormatCount(end.SendsInFlight, "send"))
	})
}
