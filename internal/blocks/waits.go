package blocks

import (
	"time"

	"github.com/hashicorp/hcl/v2"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
)

// warnIfOutlasts warns of a wait that the watchdog would take for a stall. It is no
// refusal, since a run may never meet the wait.
func (r *caseReader) warnIfOutlasts(at hcl.Range, name string, wait time.Duration, consequence string) {
	if limit := r.result.StallAfter; wait > limit {
		// The name is in the format, because a place gets one warning for each format.
		r.Warnf(at, name+" (%s) is longer than stall_after (%s), so %s. Shorten it, or raise stall_after.",
			quantity.FormatDuration(wait), quantity.FormatDuration(limit), consequence)
	}
}

// checkWaits looks at the waits that a traffic has whatever the settings of its ends.
func (t *trafficReader) checkWaits() {
	r := t.parent
	r.warnIfOutlasts(t.PlaceOf("consume_time"), "consume_time", t.workload.ConsumeTime, "the case fails as a stall before a message is consumed")
	if lab := &r.loader.plan.Lab; lab.Kind == plan.LabSim {
		r.warnIfOutlasts(r.PlaceOf("stall_after"), "a round trip at the lab's latency", 2*lab.Latency, "the case can fail as a stall before an answer arrives")
	}
}

// checkTimers looks at one end's timers. Where the spec leaves one at its default, stall_after is to blame.
func (t *trafficReader) checkTimers(side *endSettings, end, peer *msgr.Settings) {
	r, qp, shape := t.parent, &end.QP, t.workload.Pattern
	watchdog, timeout := r.PlaceOf("stall_after"), qp.AckTimeout.Duration()
	r.warnIfOutlasts(side.placeOf(watchdog, "ack_timeout"), "ack_timeout", timeout, "one lost packet fails the case as a stall before it is sent again")
	if timeout == 0 && side.has("ack_timeout") && !pattern.Unconnected(shape) {
		r.Warnf(side.placeOf(watchdog, "ack_timeout"), `ack_timeout is "none", so a lost packet is sent again only if a later one shows the gap. Otherwise it fails the case as a stall.`)
	}
	if pattern.Unconnected(shape) && timeout <= r.result.StallAfter && (side.has("ack_timeout") || side.has("retry")) {
		r.warnIfOutlasts(side.placeOf(watchdog, "ack_timeout", "retry"), "ack_timeout, once it has doubled for each retry", timeout<<qp.Retry,
			"a datagram that stays unanswered fails the case as a stall before it counts as lost")
	}
	if peer.QP.RNRRetry > 0 && !rules.PreventsRNR(end.FlowControl.Policy) {
		r.warnIfOutlasts(side.placeOf(watchdog, "rnr_delay"), "rnr_delay", qp.RNRDelay.Duration(), "a send that meets no receive fails the case as a stall before it is sent again")
	}
}

// checkFaultDelays looks at how long a fault block holds packets or completions back.
func (r *caseReader) checkFaultDelays(s hcleval.Scope, faults []plan.Fault) {
	for i := range faults {
		r.warnIfOutlasts(s.PlaceOf("by"), "by", faults[i].By, "the case can fail as a stall before what is delayed arrives")
	}
}
