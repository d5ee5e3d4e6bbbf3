package blocks

import (
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// leastBackoff keeps an end from flooding its manager.
const leastBackoff = 100 * time.Microsecond

// checkReconnect refuses reconnect even in a profile that other traffic can use, since the
// spec would promise what this traffic cannot keep.
func (t *trafficReader) checkReconnect(side *endSettings) {
	qp, why := &side.QP, pattern.Lacks(t.workload.Pattern, pattern.Messenger)
	switch {
	case !qp.Reconnect:
	case why != "":
		t.Errorf(side.placeOf(t.At, "reconnect"), "Invalid reconnect", "The traffic %q cannot reconnect, since %s. Set reconnect = false for it.", t.workload.Name, why)
	case qp.ReconnectBackoff < leastBackoff:
		t.Errorf(side.placeOf(t.At, "reconnect_backoff"), "Invalid reconnect_backoff", "It must be at least %s.", quantity.FormatDuration(leastBackoff))
	case qp.ReconnectBackoff > qp.ReconnectMaxBackoff:
		t.Errorf(side.placeOf(t.At, "reconnect_max_backoff", "reconnect_backoff"), "Invalid reconnect_max_backoff",
			"reconnect_max_backoff (%s) must be at least reconnect_backoff (%s).", quantity.FormatDuration(qp.ReconnectMaxBackoff), quantity.FormatDuration(qp.ReconnectBackoff))
	}
}

// checkFaultCanRecur refuses to break a host's queue pairs again if nothing there makes new ones.
func (r *caseReader) checkFaultCanRecur(s hcleval.Scope, f *plan.Fault) {
	if f.Every == 0 || !fault.Of(f.Kind).Traits().Momentary {
		return
	}
	rebuilds := func(e plan.End) bool {
		return e.Host == f.Host && (f.Rail == nil || e.Rail == *f.Rail) && e.Settings.QP.Reconnect
	}
	for i := range r.result.Traffic {
		if slices.ContainsFunc(r.result.Traffic[i].Connections, func(c plan.Connection) bool { return rebuilds(c.From) || rebuilds(c.To) }) {
			return
		}
	}
	r.Errorf(s.PlaceOf("every"), "No effect", "A %s fault recurs only for traffic with reconnect = true, and %s has none.", f.Kind, plan.SiteName(&r.loader.plan, f))
}
