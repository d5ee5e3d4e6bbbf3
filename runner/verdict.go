package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// judge gives a run that was not cut short its status and its failure.
func (t *trial) judge(run *result.Run) {
	run.Warnings = append(t.pauses(), t.shortfalls(run)...)
	run.Failure = firstFailure(t.lateFault(), firstFailure(t.lost...))
	if run.Failure == nil {
		run.Failure = t.trafficFailure()
	}
	expected := run.Failure != nil && slices.Contains(t.c.ExpectFailure, run.Failure.Cause)
	if run.Failure == nil || expected {
		// An expected failure proves nothing if the fault behind it was not there.
		if f := firstFailure(t.unfiredFault(), t.failedAssertions(&run.Figures)); f != nil {
			run.Failure, expected = f, slices.Contains(t.c.ExpectFailure, f.Cause)
		}
	}
	switch {
	case expected:
	case run.Failure != nil && len(t.c.ExpectFailure) > 0:
		run.Status = result.Fail
		run.Failure.Message += fmt.Sprintf("\nThe case was expected to fail with %s.", expectation(t.c))
	case run.Failure != nil:
		run.Status = result.Fail
	case len(t.c.ExpectFailure) > 0:
		run.Status = result.Fail
		run.Failure = missingFailure(t.c)
	}
	if run.Failure != nil {
		run.Failure.AtNS = int64(t.observed.ended)
	}
}

func missingFailure(c *spec.Case) *result.Failure {
	return failuref(msgr.CauseAssertion, "The case was expected to fail with %s, and nothing went wrong.", expectation(c))
}

func expectation(c *spec.Case) string {
	causes := make([]string, len(c.ExpectFailure))
	for i, cause := range c.ExpectFailure {
		causes[i] = string(cause)
	}
	return strings.Join(causes, " or ")
}

// trafficFailure takes the causes in the order in which they compete.
func (t *trial) trafficFailure() *result.Failure {
	return firstFailure(t.observed.imposed, t.failedFault(), t.overrun(), t.firstTrouble(false), t.firstTrouble(true),
		t.failedProgram(), t.stall(), t.stalledProgram(), t.timeout())
}

func firstFailure(failures ...*result.Failure) *result.Failure { return cmp.Or(failures...) }

func failuref(cause msgr.Cause, format string, args ...any) *result.Failure {
	return &result.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func (t *trial) name(host int) string { return t.plan.Hosts[host].Name }

func (t *trial) overrun() *result.Failure {
	for i, s := range t.observed.last {
		if overran(s.Events) {
			return failuref(msgr.CauseCQOverrun, "A CQ of %s overflowed and lost completions: the device raised CQ_ERR. It is too small for the queues that complete into it.", t.name(i))
		}
	}
	return nil
}

// firstTrouble is the earliest error of any host that is, or is not, a flush.
func (t *trial) firstTrouble(flush bool) *result.Failure {
	var first *control.Trouble
	var host int
	for i, s := range t.observed.last {
		for j := range s.Trouble {
			if trouble := &s.Trouble[j]; trouble.Flush == flush && (first == nil || trouble.At < first.At) {
				first, host = trouble, i
			}
		}
	}
	if first == nil {
		return nil
	}
	traffic := &t.jobs[host].Traffic[first.Traffic]
	f := failuref(first.Cause, "At %s: %s.", t.name(host), first.Message)
	if first.Link != messenger.NoLink {
		connection := t.connections[traffic.Index][traffic.Connections[first.Link].ID]
		f.Message = fmt.Sprintf("%s → %s failed at %s: %s.", t.name(connection.from.host), t.name(connection.to.host), t.name(host), first.Message)
		t.attachEnds(f, connection)
	}
	f.Traffic = traffic.Name
	for i, s := range t.observed.last {
		if len(s.Events) > 0 {
			f.Message += fmt.Sprintf(" The device of %s raised %v.", t.name(i), s.Events[0].Kind)
		}
	}
	return f
}

func (t *trial) endReport(e endRef) *control.EndReport {
	return &t.reports[e.host].Traffic[e.traffic].Ends[e.connection]
}

func (t *trial) attachEnds(f *result.Failure, of flow) {
	f.Traffic = t.traffic(of.from).Name
	for _, e := range []endRef{of.from, of.to} {
		c := t.connection(e)
		f.Ends = append(f.Ends, result.End{
			Host: t.name(e.host), Ledger: t.endReport(e).Ledger, History: t.observed.history.gauges(t.traffic(e).Index, c.ID, c.From),
		})
	}
}

// stall explains one of the stalled flows: a paused receiver if there is one, and
// otherwise the first that can be explained.
func (t *trial) stall() *result.Failure {
	rank := func(cause msgr.Cause) int {
		switch cause {
		case msgr.CauseReceiverPaused:
			return 0
		case msgr.CauseUnexplainedStall:
			return 2
		}
		return 1
	}
	end := func(e endRef) diagnose.Witness {
		retransmits, _ := counters.Retransmits(t.reports[e.host].Counters)
		return diagnose.Witness{Name: t.name(e.host), Ledger: &t.endReport(e).Ledger, Retransmitted: retransmits > 0}
	}
	var best *result.Failure
	for _, s := range t.observed.stalled {
		d := diagnose.Explain(diagnose.Stall{From: end(s.from), To: end(s.to), Answered: s.answered, Quiet: t.c.StallAfter})
		if best == nil || rank(d.Cause) < rank(best.Cause) {
			best = &result.Failure{Cause: d.Cause, Message: d.Message, WaitCycle: d.Cycle}
			t.attachEnds(best, s.flow)
		}
	}
	if n := len(t.observed.stalled); n > 1 {
		best.Message += fmt.Sprintf(" In all, %d flows stalled.", n)
	}
	return best
}

func (t *trial) timeout() *result.Failure {
	if !t.observed.timedOut {
		return nil
	}
	flows := slices.Concat(t.flows...)
	if len(flows) == 0 {
		return failuref(msgr.CauseTimeout, "The timeout of %s passed.%s", quantity.FormatDuration(t.c.Timeout), t.unfinishedPrograms())
	}
	unfinished := len(slices.DeleteFunc(slices.Clone(flows), samples(t.observed.atEnd).finished))
	return failuref(msgr.CauseTimeout, "After the timeout of %s, %d of %d flows had not finished. None had stalled.%s",
		quantity.FormatDuration(t.c.Timeout), unfinished, len(flows), t.unfinishedPrograms())
}

// latest is the last that was heard from a host. It is empty before the start.
func (t *trial) latest(host int) *control.Sample {
	if report := t.reports[host]; report != nil {
		return &report.Sample
	}
	if t.observed.last == nil {
		return new(control.Sample)
	}
	return &t.observed.last[host]
}

func (t *trial) faultRecord(ref faultRef) control.FaultRecord {
	if records := t.latest(ref.host).Faults; ref.index < len(records) {
		return records[ref.index]
	}
	return control.FaultRecord{}
}

func (t *trial) failedFault() *result.Failure {
	for i, ref := range t.faults {
		if record := t.faultRecord(ref); record.Error != "" {
			return failuref(msgr.CauseFaultNotApplied, "The %s fault on %s failed: %s.", t.c.Faults[i].Kind, t.name(ref.host), record.Error)
		}
	}
	return nil
}

func (t *trial) unfiredFault() *result.Failure {
	for i, ref := range t.faults {
		f := &t.c.Faults[i]
		if t.faultRecord(ref).Fired > 0 {
			continue
		}
		due := "at " + quantity.FormatDuration(f.At)
		if f.AfterMessages > 0 {
			due = fmt.Sprintf("after %d messages", f.AfterMessages)
		}
		return failuref(msgr.CauseFaultNotApplied, "The %s fault on %s never fired: it was due %s, and the case ended before that.", f.Kind, t.name(ref.host), due)
	}
	return nil
}

// lateFault finds a fault that first fired once the traffic was over, and before
// the controller knew it. Whatever it then did is beside the point.
func (t *trial) lateFault() *result.Failure {
	if !t.observed.finished || len(t.programs) > 0 {
		return nil
	}
	var over time.Duration
	for _, s := range t.observed.atEnd {
		over = max(over, s.LastMoved)
	}
	for i, ref := range t.faults {
		if spans := t.faultRecord(ref).Spans; len(spans) > 0 && spans[0].From > over {
			return failuref(msgr.CauseFaultNotApplied, "The %s fault on %s came too late: it fired after %s, and the traffic was over after %s.",
				t.c.Faults[i].Kind, t.name(ref.host), quantity.FormatDuration(spans[0].From), quantity.FormatDuration(over))
		}
	}
	return nil
}

func (t *trial) failedAssertions(figures *result.Figures) *result.Failure {
	data, err := json.Marshal(figures)
	if err != nil {
		return failuref(msgr.CauseAssertion, "The figures cannot be read: %v.", err)
	}
	if failed := t.c.Check(data); len(failed) > 0 {
		return failuref(msgr.CauseAssertion, "%s", strings.Join(failed, "\n"))
	}
	return nil
}
