// Package verdict decides from the evidence of a run whether it passed, and if not, why.
// It chooses among the causes that compete. The reason for a stall comes from package diagnose.
package verdict

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/figures"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Judge gives a run that was not cut short its status and its failure.
func Judge(r *evidence.Run, run *result.Run) {
	run.Warnings = slices.Concat(pauses(r), shortfalls(r, run), losses(r, run), programWarnings(r), holds(r), waitAfterFlush(r), figures.Doubts(r))
	run.Failure = cmp.Or(lateFault(r), r.FirstLoss())
	if run.Failure == nil {
		run.Failure = Cause(r)
	}
	expected := run.Failure != nil && slices.Contains(r.Case.ExpectFailure, run.Failure.Cause)
	if run.Failure == nil || expected {
		// An expected failure proves nothing if the fault behind it was not there.
		if f := cmp.Or(unfiredFault(r), unhitCall(r), failedAssertions(r, run)); f != nil {
			run.Failure, expected = f, slices.Contains(r.Case.ExpectFailure, f.Cause)
		}
	}
	switch {
	case expected:
	case run.Failure != nil && len(r.Case.ExpectFailure) > 0:
		run.Status = result.Fail
		run.Failure.Message += fmt.Sprintf("\nThe case was expected to fail with %s.", expectation(r.Case))
	case run.Failure != nil:
		run.Status = result.Fail
	case len(r.Case.ExpectFailure) > 0:
		run.Status = result.Fail
		run.Failure = Missing(r.Case)
	}
	run.Warnings = slices.Concat(run.Warnings, observerWarnings(r), uncollected(r))
	if run.Failure == nil || run.Failure.Cause != msgr.CauseFaultNotApplied {
		run.Warnings = slices.Concat(run.Warnings, missedFaults(r), unmeasuredFaults(r))
	}
	if run.Failure != nil && (len(r.Casualties) == 0 || run.Failure.AtNS == 0) { // a casualty has its own time
		run.Failure.AtNS = int64(r.Ended)
	}
}

// waitAfterFlush says why the rates of a case are low if a flush alone ended it, which takes until the flow stalls.
func waitAfterFlush(r *evidence.Run) []string {
	flushed := r.Last.Flushed()
	at := slices.IndexFunc(r.Stalled, func(s evidence.StalledFlow) bool { return flushed(s.From) || flushed(s.To) })
	if at < 0 || r.Case.KeepGoing || r.Last.Troubled() {
		return nil
	}
	return []string{fmt.Sprintf("A queue pair of %q broke with no error but a flush, and rdmactl waited the stall_after of %s for one. The rates include that wait.",
		r.Case.Traffic[r.Stalled[at].Traffic].Name, quantity.FormatDuration(r.Case.StallAfter))}
}

// Missing is the failure of a case that was expected to fail, and did not.
func Missing(c *plan.Case) *result.Failure {
	return Failuref(msgr.CauseAssertion, "The case was expected to fail with %s, and nothing went wrong.", expectation(c))
}

func expectation(c *plan.Case) string {
	causes := make([]string, len(c.ExpectFailure))
	for i, cause := range c.ExpectFailure {
		causes[i] = string(cause)
	}
	return strings.Join(causes, " or ")
}

// Cause is what went wrong while the case ran, or nil. It takes the causes in the
// order in which they compete.
func Cause(r *evidence.Run) *result.Failure {
	if len(r.Casualties) > 0 {
		return outlived(r)
	}
	return cmp.Or(r.Imposed, failedFault(r), overrun(r), firstTrouble(r, false), firstTrouble(r, true),
		misuse(r), failedProgram(r), stall(r), deafReceiver(r), r.ObservedStall, stalledProgram(r), timeout(r))
}

// Failuref makes a failure with a formatted message.
func Failuref(cause msgr.Cause, format string, args ...any) *result.Failure {
	return &result.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func overrun(r *evidence.Run) *result.Failure {
	for i, s := range r.Last {
		if at := slices.IndexFunc(s.Events, evidence.IsOverrun); at >= 0 {
			nic := plan.NICName(r.Plan, plan.NIC{Host: i, Rail: s.Events[at].Rail})
			return Failuref(msgr.CauseCQOverrun, "A CQ of %s overflowed and lost completions: the device raised CQ_ERR. It is too small for the queues that complete into it.", nic)
		}
	}
	return nil
}

// firstTrouble is the earliest error of any host that is, or is not, a flush.
func firstTrouble(r *evidence.Run, flush bool) *result.Failure {
	var first *control.Trouble
	var host int
	for i, s := range r.Last {
		for j := range s.Trouble {
			if trouble := &s.Trouble[j]; trouble.Flush == flush && (first == nil || trouble.At < first.At) {
				first, host = trouble, i
			}
		}
	}
	if first == nil {
		return nil
	}
	part := &r.Jobs[host].Traffic[first.Traffic]
	where := plan.NICName(r.Plan, plan.NIC{Host: host, Rail: part.Rail})
	f := Failuref(first.Cause, "At %s: %s.", where, first.Message)
	if first.Link != messenger.NoLink {
		connection := r.Connections[part.Index][part.Connections[first.Link].ID]
		f.Message = fmt.Sprintf("%s → %s failed at %s: %s.", r.EndName(connection.From), r.EndName(connection.To), where, first.Message)
		AttachEnds(r, f, connection)
		if !part.Connections[first.Link].From {
			connection = connection.Reversed()
		}
		if end, peer := witness(r, connection.From), witness(r, connection.To); end.Reconnects {
			f.Message += aboutReconnections(end, peer, first.Cause)
		} else {
			f.Message += sentence(diagnose.WhoBrokeFirst(end, peer, first.Cause, first.At))
		}
		if first.Cause == msgr.CausePeerUnreachable {
			blameFabric(r, f, connection, cmp.Or(r.Connection(connection.From).Path.AckTimeout.Duration(), r.Case.StallAfter), f.Message)
		}
	}
	f.Traffic = part.Name
	f.Message += deviceEvents(r)
	return f
}

// AttachEnds adds a connection's ledgers and history to a failure.
func AttachEnds(r *evidence.Run, f *result.Failure, of layout.Flow) {
	f.Traffic = r.Part(of.From).Name
	for _, e := range []layout.EndRef{of.From, of.To} {
		c := r.Connection(e)
		f.Ends = append(f.Ends, result.End{
			Host: r.EndName(e), Ledger: r.EndReport(e).Ledger, History: r.History.Gauges(r.Part(e).Index, c.ID, c.From),
		})
	}
}

// stall explains one of the stalled flows: a paused receiver if there is one, and
// otherwise the first that can be explained.
func stall(r *evidence.Run) *result.Failure {
	rank := func(cause msgr.Cause) int {
		switch cause {
		case msgr.CauseReceiverPaused:
			return 0
		case msgr.CauseUnexplainedStall:
			return 2
		}
		return 1
	}
	var best *result.Failure
	for _, s := range causesFirst(r) {
		d := diagnose.Explain(diagnose.Stall{From: witness(r, s.From), To: witness(r, s.To), Answered: s.Answered, Quiet: r.Case.StallAfter})
		f := &result.Failure{Cause: d.Cause, Message: d.Message, WaitCycle: d.Cycle}
		blameFabric(r, f, s.Flow, r.Case.StallAfter, stallSymptom(r, s.Flow))
		f.Message += heldUp(r, s.Traffic)
		if best == nil || rank(f.Cause) < rank(best.Cause) {
			best = f
			AttachEnds(r, best, s.Flow)
		}
	}
	if n := len(r.Stalled); n > 1 {
		best.Message += fmt.Sprintf(" In all, %d flows stalled.", n)
	}
	return best
}

func timeout(r *evidence.Run) *result.Failure {
	if !r.TimedOut {
		return nil
	}
	flows := slices.Concat(r.Flows...)
	if len(flows) == 0 {
		return Failuref(msgr.CauseTimeout, "The timeout of %s passed.%s", quantity.FormatDuration(r.Case.Timeout), unfinishedPrograms(r))
	}
	unfinished := len(slices.DeleteFunc(slices.Clone(flows), func(f layout.Flow) bool { return r.Over(f, r.AtEnd) }))
	none := "None"
	if len(r.Casualties) > 0 {
		none = "None of those"
	}
	return Failuref(msgr.CauseTimeout, "After the timeout of %s, %d of %d flows had not finished. %s had stalled.%s",
		quantity.FormatDuration(r.Case.Timeout), unfinished, len(flows), none, longSilence(r)+stillReconnecting(r)+unstarted(r)+awaitedLosses(r)+unfinishedPrograms(r))
}

// failedAssertions also gives the run the warnings of those that hold.
func failedAssertions(r *evidence.Run, run *result.Run) *result.Failure {
	if !plan.HasAssertions(r.Case) {
		return nil
	}
	data, err := json.Marshal(&run.Figures)
	if err != nil {
		return Failuref(msgr.CauseAssertion, "The figures cannot be read: %v.", err)
	}
	failed, warnings := plan.JudgeAssertions(r.Case, data)
	if run.Warnings = append(run.Warnings, warnings...); len(failed) > 0 {
		return Failuref(msgr.CauseAssertion, "%s", strings.Join(failed, "\n"))
	}
	return nil
}
