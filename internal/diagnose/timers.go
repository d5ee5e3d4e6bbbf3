package diagnose

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Timers are the waits that an end was set up with.
type Timers struct {
	AckTimeout time.Duration // 0 for none
	Retry      int
	RNRDelay   time.Duration // that it asks of its peer
	// ConsumeTime is what its application takes over a message, and ConsumeLeft what remains of that.
	ConsumeTime, ConsumeLeft time.Duration
}

// outlasts names a timer that is longer than the watchdog, and says what it would have led to.
func outlasts(end Witness, name string, timer, quiet time.Duration, outcome string) string {
	return longerThanWatchdog(end, name, timer, quiet, outcome) + " Shorten it, or raise stall_after."
}

func longerThanWatchdog(end Witness, name string, timer, quiet time.Duration, outcome string) string {
	return fmt.Sprintf("%s's %s (%s) is longer than stall_after (%s), and %s.",
		end.Name, name, quantity.FormatDuration(timer), quantity.FormatDuration(quiet), outcome)
}

func later(d time.Duration) string { return "about " + quantity.FormatDuration(d) + " later" }

// Each of these is empty unless its timer is still running because the watchdog is shorter.

func consumeTimer(end Witness, quiet time.Duration) string {
	if end.ConsumeLeft <= 0 || end.ConsumeTime <= quiet {
		return ""
	}
	return outlasts(end, "consume_time", end.ConsumeTime, quiet, "it would have finished a message "+later(end.ConsumeLeft))
}

// rnrTimer can give only a bound, since no end learns when a device was told to wait.
func rnrTimer(end, peer Witness, quiet time.Duration) string {
	if peer.RNRDelay <= quiet || peer.OneSided || peer.ReceivesPosted > 0 && !end.MetRNR && !peer.MetRNR {
		return ""
	}
	return outlasts(peer, "rnr_delay", peer.RNRDelay, quiet, end.Name+" would have sent again within that time")
}

// ackTimer takes the timer to have started when the sends last moved.
func ackTimer(end Witness, quiet time.Duration) string {
	switch {
	case end.Datagrams || end.Unreliable:
		return ""
	case end.AckTimeout == 0:
		return end.Name + `'s ack_timeout is "none", so its queue pair has no timer, and will never retransmit if its last packet or the acknowledgement was lost. Give it a duration.`
	case end.AckTimeout <= quiet:
		return ""
	}
	outcome := "would have fired " + later(end.AckTimeout-end.SendsStuckFor%end.AckTimeout)
	if end.Retransmitted {
		return outlasts(end, "ack_timeout", end.AckTimeout, quiet, outcome)
	}
	// Nothing shows a loss, and a send that is still crossing looks the same.
	return longerThanWatchdog(end, "ack_timeout", end.AckTimeout, quiet, outcome) +
		" If a packet was lost, shorten it or raise stall_after. Large sends may still be crossing, and then only a longer stall_after helps."
}

// retriesLeft is for an end whose timer has been firing.
func retriesLeft(end Witness) string {
	left := end.AckTimeout*time.Duration(end.Retry+1) - end.SendsStuckFor
	if left <= 0 || end.Datagrams {
		return ""
	}
	return fmt.Sprintf("With an ack_timeout of %s and a retry of %d, it would have given up %s.", quantity.FormatDuration(end.AckTimeout), end.Retry, later(left))
}

func datagramTimer(end Witness, quiet time.Duration) string {
	switch {
	case end.RetryIn <= 0:
		return ""
	case end.AckTimeout > quiet:
		return outlasts(end, "ack_timeout", end.AckTimeout, quiet, "would have fired "+later(end.RetryIn))
	}
	return fmt.Sprintf("Its ack_timeout of %s doubles with each retry, and would next have fired %s.", quantity.FormatDuration(end.AckTimeout), later(end.RetryIn))
}
