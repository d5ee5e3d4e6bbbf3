package verdict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

func failedFault(r *evidence.Run) *result.Failure {
	for i, ref := range r.Faults {
		if record := r.FaultRecord(ref); record.Error != "" {
			return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s failed: %s.", r.Case.Faults[i].Kind, r.FaultSite(i), record.Error)
		}
	}
	return nil
}

func unfiredFault(r *evidence.Run) *result.Failure {
	for i, ref := range r.Faults {
		f := &r.Case.Faults[i]
		if r.FaultRecord(ref).Fired > 0 {
			continue
		}
		due := "at " + quantity.FormatDuration(f.At)
		if f.AfterMessages > 0 {
			due = fmt.Sprintf("after %d messages", f.AfterMessages)
		}
		if len(f.After) > 0 {
			due += fmt.Sprintf(", counted from when %s ready or had ended", programsWere(f.After))
		}
		return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s never fired: it was due %s, and the case ended before that.", f.Kind, r.FaultSite(i), due)
	}
	return nil
}

// lateFault finds a fault that first fired once the traffic was over, and before
// the controller knew it. Whatever it then did is beside the point.
func lateFault(r *evidence.Run) *result.Failure {
	if !r.Finished || len(r.Programs) > 0 {
		return nil
	}
	var over time.Duration
	for _, s := range r.AtEnd {
		over = max(over, s.LastMoved)
	}
	for i, ref := range r.Faults {
		if spans := r.FaultRecord(ref).Spans; len(spans) > 0 && spans[0].From > over {
			return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s came too late: it fired after %s, and the traffic was over after %s.",
				r.Case.Faults[i].Kind, r.FaultSite(i), quantity.FormatDuration(spans[0].From), quantity.FormatDuration(over))
		}
	}
	return nil
}

// chatter is the most packets that a link is taken to carry of its own accord while
// a fault lasts: those of ARP and of IPv6's discovery.
const chatter = 16

// missedFaults warns of faults that fired, and hit nothing.
func missedFaults(r *evidence.Run) (warnings []string) {
	for i, ref := range r.Faults {
		f, record, watched := &r.Case.Faults[i], r.FaultRecord(ref), r.Watched[i]
		var why string
		switch packets := record.Packets; {
		case record.Fired == 0 || record.Error != "" || r.FirstLoss() != nil || fault.Of(f.Kind).Traits().Target == fault.Agent:
			continue
		case packets != nil && *packets > chatter:
			continue
		case f.Kind == fault.QPError && brokeConnection(r, f.Host):
			continue
		case !watched.MetWork && len(watched.Unready) > 0:
			why = fmt.Sprintf("it was in force only before %s ready. A fault's after makes it wait for a program", programsWere(watched.Unready))
		case !watched.MetWork:
			why = "nothing within its reach had work to do while it was in force"
		case firedOnLastMessage(r, f, record):
			why = "it fired as the host's last message was delivered. Lower after_messages, or send more"
		case packets != nil && *packets == 0:
			why = "the link dropped or delayed no packet while it was in force"
		case packets != nil && len(r.Programs) > 0 && !anyRetransmitted(r): // a program counts as work even while it sends nothing
			warnings = append(warnings, fmt.Sprintf("The %s fault on %s may have had no effect: the link dropped or delayed only %s, as ARP and IPv6's discovery can explain, and no device retransmitted.",
				f.Kind, r.FaultSite(i), quantity.FormatCount(int(*packets), "packet")))
			continue
		default:
			continue
		}
		warnings = append(warnings, fmt.Sprintf("The %s fault on %s had no effect: %s.", f.Kind, r.FaultSite(i), why))
	}
	return warnings
}

func anyRetransmitted(r *evidence.Run) bool {
	return slices.ContainsFunc(r.Reports, func(report *control.Report) bool {
		return report != nil && slices.ContainsFunc(report.Counters, func(c verbs.Counters) bool {
			count, _ := counters.Retransmits(c)
			return count > 0
		})
	})
}

// unmeasuredFaults warns of faults that came and went in the warm-up. Only after_messages and after start one so soon.
func unmeasuredFaults(r *evidence.Run) (warnings []string) {
	if !r.Finished || len(r.Case.Traffic) == 0 {
		return nil
	}
	for i, ref := range r.Faults {
		f, spans := &r.Case.Faults[i], r.FaultRecord(ref).Spans
		traits := fault.Of(f.Kind).Traits()
		if len(spans) == 0 || f.Every > 0 || f.AfterMessages == 0 && len(f.After) == 0 || traits.OnlyPrograms || traits.Target == fault.Programs {
			continue
		}
		over := spans[0].To
		if traits.Momentary {
			over = spans[0].From
		}
		if over < r.Case.Warmup {
			warnings = append(warnings, fmt.Sprintf("The %s fault on %s was over after %s, within the warmup of %s, so the traffic's figures may show nothing of it. Start it later, or shorten the warmup.",
				f.Kind, r.FaultSite(i), quantity.FormatDuration(over), quantity.FormatDuration(r.Case.Warmup)))
		}
	}
	return warnings
}

// brokeConnection reports whether a host lost a queue pair, which it can do with no work in hand.
func brokeConnection(r *evidence.Run, host int) bool {
	if r.Reports[host] == nil {
		return false
	}
	rebuilt := func(e layout.EndRef) bool { return e.Host == host && r.EndReport(e).Condition.Reconnections.Count > 0 }
	return len(r.Last[host].Trouble) > 0 ||
		slices.ContainsFunc(slices.Concat(r.Connections...), func(c layout.Flow) bool { return rebuilt(c.From) || rebuilt(c.To) })
}

// firedOnLastMessage is for a fault that can act only on the messages of its own host.
// Messages are counted in batches, so the last may come sooner than after_messages suggests.
func firedOnLastMessage(r *evidence.Run, f *plan.Fault, record fault.Record) bool {
	target := fault.Of(f.Kind).Traits().Target
	if f.AfterMessages == 0 || record.Followed || target == fault.Link || target == fault.Anything {
		return false
	}
	flushed := func(s control.Sample) bool { return len(s.Trouble) > 0 }
	lostSome := func(f layout.Flow) bool { return r.Reports[f.From.Host] == nil || r.EndReport(f.From).Lost > 0 }
	return r.Finished && len(r.Programs) == 0 && !slices.ContainsFunc(r.Last, flushed) && !slices.ContainsFunc(slices.Concat(r.Flows...), lostSome)
}

func programsWere(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	if len(names) == 1 {
		return "program " + quoted[0] + " was"
	}
	return "programs " + strings.Join(quoted, ", ") + " were"
}
