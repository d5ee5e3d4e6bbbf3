package blocks

import (
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// checkVerbs refuses the settings of an end that its pattern, its transport or the lab cannot run.
func (t *trafficReader) checkVerbs(side *endSettings) {
	w, qp := &t.workload, &side.QP
	refuse := func(name, format string, args ...any) {
		t.Errorf(side.placeOf(t.At, name), "Invalid "+name, format, args...)
	}
	if qp.Transport == verbs.UC {
		if why := pattern.NeedsRC(w); why != "" {
			refuse("transport", `This traffic cannot run over UC, since %s. Use transport = "rc".`, why)
		}
		if qp.Connect == msgr.ConnectRDMACM {
			refuse("connect", "rdma_cm does not connect UC queue pairs. Use %q or %q.", msgr.ConnectController, msgr.ConnectTCP)
		}
		if qp.SRQDepth > 0 {
			refuse("srq_depth", "libibverbs gives a shared receive queue only to RC and UD queue pairs, and this is UC. Use recv_depth.")
		}
	}
	t.checkReconnect(side)
	if qp.AckTimeout == 0 && pattern.Unconnected(w.Pattern) {
		refuse("ack_timeout", "%s needs a timeout to count a request as lost. To send nothing again, set retry = 0.", w.Pattern)
	}
	if side.Polling.Mode != msgr.PollBusy && pattern.Of(w.Pattern).Traits().Watches {
		refuse("mode", "%s spins on memory, and a write raises no event that could wake it. Use %q.", w.Pattern, msgr.PollBusy)
	}
	if qp.HugePages && t.parent.loader.plan.Lab.Kind == plan.LabSim {
		refuse("huge_pages", `The simulator translates no addresses, so huge pages would change nothing. Use a real lab, or write huge_pages = lab.kind != "sim".`)
	}
}
