package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// witness is all that one end of a connection knew when it stopped.
func witness(r *evidence.Run, e layout.EndRef) diagnose.Witness {
	report, part, counted := r.EndReport(e), r.Part(e), r.Reports[e.Host].Counters[e.Rail]
	retransmits, _ := counters.Retransmits(counted)
	rnrEvents, _ := counters.RNREvents(counted)
	path := r.Connection(e).Path
	if !pattern.Unconnected(part.Pattern) {
		held, unreported := r.HeldPath(e)
		path = withHeldTimers(path, held, unreported)
	}
	return diagnose.Witness{
		Name: r.EndName(e), Ledger: &report.Ledger, Condition: report.Condition, Retransmitted: retransmits > 0, MetRNR: rnrEvents > 0,
		Unreliable: r.Connection(e).Local.QP.Transport == verbs.UC,
		Timers: diagnose.Timers{
			AckTimeout: path.AckTimeout.Duration(), Retry: int(path.Retry), RNRDelay: path.RNRDelay.Duration(),
			ConsumeTime: part.ConsumeTime, ConsumeLeft: report.ConsumeLeft,
		},
	}
}

// withHeldTimers prefers what a device says that it holds. Where it says nothing, the path
// keeps what was asked for, since a timeout of 0 would pass for "none".
func withHeldTimers(asked, held verbs.Path, unreported nic.Attributes) verbs.Path {
	if unreported&nic.AckTimeout == 0 {
		asked.AckTimeout = held.AckTimeout
	}
	if unreported&nic.Retry == 0 {
		asked.Retry = held.Retry
	}
	if unreported&nic.RNRDelay == 0 {
		asked.RNRDelay = held.RNRDelay
	}
	return asked
}

// deviceEvents has one sentence for each kind of event, however many devices raised it.
func deviceEvents(r *evidence.Run) (text string) {
	var kinds []verbs.EventKind
	hosts := map[verbs.EventKind][]string{}
	for i, s := range r.Last {
		for _, e := range s.Events {
			name := plan.NICName(r.Plan, plan.NIC{Host: i, Rail: e.Rail})
			// Each queue pair on an SRQ raises this as it breaks, so it only echoes the failure.
			if e.Kind == abi.EventQPLastWQEReached || slices.Contains(hosts[e.Kind], name) {
				continue
			}
			if hosts[e.Kind] == nil {
				kinds = append(kinds, e.Kind)
			}
			hosts[e.Kind] = append(hosts[e.Kind], name)
		}
	}
	for _, kind := range kinds {
		devices := "devices"
		if len(hosts[kind]) == 1 {
			devices = "device"
		}
		text += fmt.Sprintf(" The %s of %s raised %v.", devices, someOf(hosts[kind]), kind)
	}
	return text
}

// someOf lists the first few names, and counts the rest.
func someOf(names []string) string {
	const most = 4
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
