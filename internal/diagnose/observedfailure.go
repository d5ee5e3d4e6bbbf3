package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Misuse explains what strict has found in a program, or is nil.
func Misuse(p *Program) *Diagnosis {
	if p.Ledger == nil || p.Ledger.Misuse == nil {
		return nil
	}
	var d *Diagnosis
	switch m := p.Ledger.Misuse; m.Kind {
	case observe.Unsignalled:
		d = diagnosis(msgr.CauseUnsignalledQueue, "%s posted to a send queue of %d whose slots all held unsignalled requests, from %s. "+
			"Soft-RoCE frees such slots by itself. A NIC frees them only with a later completion, and refuses the post.", p.Name, m.Limit, m.Site)
	case observe.TooManySends:
		d = diagnosis(msgr.CauseVerbsMisuse, "%s has %d sends in flight on a queue for which it asked %d slots, from %s. "+
			"A slot is free only once its completion, or a later one, has been polled. A NIC refuses the post.", p.Name, m.Value, m.Limit, m.Site)
	case observe.TooManyReceives:
		d = diagnosis(msgr.CauseVerbsMisuse, "%s has %d receives posted on a queue for which it asked %d slots, from %s. A NIC may refuse the post.", p.Name, m.Value, m.Limit, m.Site)
	case observe.BufferChanged:
		d = diagnosis(msgr.CauseVerbsMisuse, "%s changed a buffer of %d bytes while its %s send was in flight. It was posted from %s. "+
			"The device may read a buffer until its completion has been polled.", p.Name, m.Limit, ordinal(m.Value), m.Site)
	case observe.SendRegionFreed:
		d = diagnosis(msgr.CauseVerbsMisuse, "%s deregistered a region that holds %s of sends in flight, from %s.", p.Name, count(m.Value, "buffer"), m.Site)
	default:
		d = diagnosis(msgr.CauseVerbsMisuse, "%s deregistered a region while a working queue pair had %s posted in it, from %s.", p.Name, count(m.Value, "receive"), m.Site)
	}
	d.Message += lastCalls(p)
	return d
}

// fresh reports whether something that went wrong at a time was not since left behind by
// good work, as it is in a program that has reconnected or found another way.
func (s *survey) fresh(at time.Duration) bool {
	const windingDown = 2 * time.Second
	return s.lastWork <= at+windingDown
}

// ProgramFailure finds the verbs error behind the programs that have failed, or nil.
// A crash is left to speak for itself, and so is whatever it did to its peers.
func ProgramFailure(programs []Program) *Diagnosis {
	var found []*Diagnosis
	for _, p := range parties(programs) {
		if p.Failed {
			if d := p.withCalls(atEitherEnd(overran)(p)); d != nil {
				return d
			}
			if p.fresh(p.FailedAt) && (p.peer == nil || !p.peer.Killed || p.peer.failed()) {
				found = append(found, p.withCalls(connectionError(p)))
			}
		}
	}
	for i := range programs {
		if p := &programs[i]; p.Failed && !p.Killed && p.Ledger != nil {
			found = append(found, refusal(p))
		}
	}
	// An end that gives up is unreachable to the other, so that cause comes last.
	found = slices.DeleteFunc(found, func(d *Diagnosis) bool { return d == nil })
	slices.SortStableFunc(found, func(a, b *Diagnosis) int { return a.echo - b.echo })
	return cmp.Or(found...)
}

// connectionError explains the first error at either end of a connection, or is nil.
func connectionError(p *party) *Diagnosis {
	first := p
	if peer := p.peer; peer != nil && peer.Error != verbs.Success && (p.Error == verbs.Success || p.Error == verbs.RetryExceeded && peer.Error != verbs.RetryExceeded) {
		first = peer
	}
	switch a := &first.Attributes; first.Error {
	case verbs.Success:
		if p.Flushed == 0 || p.Disconnected {
			return nil // a program that disconnects asks for its flushes
		}
		d := diagnosis(msgr.CauseWorkRequestError, "The queue pair of %s is in the error state: %s flushed, and it has polled no other error.%s",
			p.Name, were(p.Flushed, "request"), raised(p))
		if p.inFlight() > 0 {
			d.Message += fmt.Sprintf(" It had %s in flight. If one failed, its error may wait in the CQ behind the flush.", count(p.inFlight(), "send"))
		}
		d.echo = 1
		return d
	case verbs.RNRRetryExceeded:
		d := diagnosis(msgr.CauseReceiverNotReady, "A send of %s failed with %v: %s had no receive posted, and an rnr_retry of %d ran out.",
			first.Name, first.Error, first.peerName(), a.RNRRetry)
		if peer := first.peer; peer != nil {
			d.Message += fmt.Sprintf(" %s had sent %s, and %s had posted %s in all.",
				first.Name, count(first.Posted.Messages, "message"), peer.Name, count(peer.Receives.Ever, "receive"))
		}
		return d
	case verbs.RetryExceeded:
		d := diagnosis(msgr.CausePeerUnreachable, "A send of %s failed with %v: %s did not acknowledge it, and %s of %s ran out.",
			first.Name, first.Error, first.peerName(), retries(a.Retry), quantity.FormatDuration(a.AckTimeout.Duration()))
		if peer := first.peer; peer != nil && peer.Error == verbs.Success && peer.Flushed > 0 && !peer.Disconnected {
			d.Message += fmt.Sprintf(" The queue pair of %s is in the error state.%s", peer.Name, raised(peer))
		} else if peer != nil && peer.gone() && peer.Error == verbs.Success {
			d.Message += fmt.Sprintf(" %s %s.", peer.Name, howGone(peer))
		}
		d.echo = 2
		return d
	}
	d := diagnosis(msgr.CauseWorkRequestError, "A request of %s failed with %v (vendor code %#x).%s", first.Name, first.Error, first.VendorError, raised(first))
	if peer := first.peer; peer != nil && peer.Error != verbs.Success {
		d.Message += fmt.Sprintf(" One of %s failed with %v.", peer.Name, peer.Error)
	}
	return d
}

func were(n int64, noun string) string {
	if n == 1 {
		return count(n, noun) + " was"
	}
	return count(n, noun) + " were"
}

func retries(n int) string {
	if n == 1 {
		return "1 retry"
	}
	return strconv.Itoa(n) + " retries"
}

func raised(p *party) string {
	if p.Event == "" {
		return ""
	}
	return " Its device raised " + p.Event + "."
}

// refusal explains a call that failed shortly before its program did.
func refusal(p *Program) *Diagnosis {
	r := p.Ledger.Refusal
	if r == nil || !surveyOf(p).fresh(r.At) {
		return nil
	}
	d := diagnosis(msgr.CauseWorkRequestError, "%v failed in %s with %s, from %s.", r.Call, p.Name, r.Error, r.Site)
	var at *party // the latest with that number, which may have been used before
	for i := range p.Ledger.QPs {
		if qp := &p.Ledger.QPs[i]; r.Call == observe.PostSend && qp.Local.Number == r.QP {
			at = &party{Program: p, QP: qp}
		}
	}
	if at != nil && at.inFlight() >= max(1, int64(at.Attributes.SendDepth)) {
		d.Cause, d.Message = msgr.CauseSendQueueFull, d.Message+fmt.Sprintf(" It had %s in flight on a queue of %d.", count(at.inFlight(), "send"), at.Attributes.SendDepth)
		if at.signalsDue() == 0 {
			d.Cause, d.Message = msgr.CauseUnsignalledQueue, d.Message+" None was signalled, so none would have freed a slot."
		}
	}
	d.Message += lastCalls(p)
	return d
}
