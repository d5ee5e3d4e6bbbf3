package verdict

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// causesFirst gives the stalled flows. Those of a collective that have delivered their
// steps, and lack only the replies, come last: no other host waits for them.
func causesFirst(r *evidence.Run) []evidence.StalledFlow {
	var causes, echoes []evidence.StalledFlow
	for _, s := range r.Stalled {
		if r.Part(s.From).Seat != nil && r.AtEnd.End(s.To).Delivered >= r.AtEnd.End(s.From).Submitted {
			echoes = append(echoes, s)
		} else {
			causes = append(causes, s)
		}
	}
	return append(causes, echoes...)
}

// heldUp tells what waits for a stalled flow of one of the case's traffics.
func heldUp(r *evidence.Run, traffic int) (text string) {
	t := &r.Case.Traffic[traffic]
	if pattern.CollectiveOf(t.Pattern) != nil {
		text = fmt.Sprintf(" The rest of the %s waits for it.", t.Pattern)
	}
	for i := range r.Case.Traffic {
		if waiter := &r.Case.Traffic[i]; r.AwaitsCue(i) && slices.Contains(waiter.After, t.Name) {
			return text + fmt.Sprintf(" Traffic %q comes after it, and has not started.", waiter.Name)
		}
	}
	return text
}

// longSilence tells of the flow that had been silent for longest at the timeout, if that was for most of
// the case. More time would not have helped it, and stall_after kept it from being diagnosed.
func longSilence(r *evidence.Run) (text string) {
	longest := r.Case.Timeout / 2
	for _, f := range slices.Concat(r.Flows...) {
		if r.Reports[f.From.Host] == nil || r.Reports[f.To.Host] == nil || r.Over(f, r.AtEnd) || !r.AtEnd.Pending(f) {
			continue
		}
		silent := r.EndReport(f.To).Inbound.OpenGap
		if r.Part(f.From).Pattern.OneSided() {
			silent = r.EndReport(f.From).Outbound.OpenGap
		}
		if t := r.Part(f.From); t.Rate > 0 && silent.Seconds() <= float64(max(1, t.BurstMessages))/t.Rate {
			continue // an open loop is silent for that long by design
		}
		if silent > longest && silent < r.Case.StallAfter {
			longest = silent
			text = fmt.Sprintf(" But %s → %s had delivered nothing for %s. Set stall_after (%s) below that to learn why.",
				r.EndName(f.From), r.EndName(f.To), quantity.FormatDuration(silent), quantity.FormatDuration(r.Case.StallAfter))
		}
	}
	return text
}

// unstarted tells of the first traffic that still waits for others.
func unstarted(r *evidence.Run) string {
	for i := range r.Case.Traffic {
		if awaited := r.AwaitedByTraffic(i, r.AtEnd); r.AwaitsCue(i) && len(awaited) > 0 {
			for j := range awaited {
				awaited[j] = strconv.Quote(awaited[j])
			}
			return fmt.Sprintf(" Traffic %q had not started: it waited for %s.", r.Case.Traffic[i].Name, someOf(awaited))
		}
	}
	return ""
}
