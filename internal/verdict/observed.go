package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

// witnesses are the programs that have been launched, as the latest inspection saw them.
func witnesses(r *evidence.Run, s evidence.Samples) (all []diagnose.Program) {
	if len(r.Inspections) == 0 {
		return nil
	}
	earliest, latest := r.Inspections[0], r.Inspections[len(r.Inspections)-1]
	for i := range r.Programs {
		p := &r.Programs[i]
		if !p.Launched {
			continue
		}
		grew := func(count func(verbs.Counters) (uint64, bool)) bool {
			before, _ := count(earliest[p.Host].Counters)
			after, _ := count(latest[p.Host].Counters)
			return after != before // it may have wrapped
		}
		exit := s.Program(p).Exit
		w := diagnose.Program{
			Name: p.Name, Service: p.Service, Ended: exit != nil, Failed: exit.Failed(), Killed: exit.Failed() && exit.Signal != "", Quiet: p.Quiet,
			Retransmits: grew(counters.Retransmits), MetRNR: grew(counters.RNREvents),
		}
		// A program that made no queue pair may still have had a call refused.
		if ledger := latest[p.Host].Ledgers[p.Name]; ledger != nil && (ledger.Blind() == "" || len(ledger.QPs) == 0) {
			w.Ledger = ledger
		}
		all = append(all, w)
	}
	return all
}

func failureOf(d *diagnose.Diagnosis) *result.Failure {
	if d == nil {
		return nil
	}
	return &result.Failure{Cause: d.Cause, Message: d.Message, WaitCycle: d.Cycle}
}

// ObservedStall is the failure that the latest inspection shows in a program which has
// been quiet for so long, or nil.
func ObservedStall(r *evidence.Run, quiet time.Duration) *result.Failure {
	return failureOf(diagnose.ProgramStall(witnesses(r, r.Last), quiet))
}

// misuse is what strict had found when the run ended.
func misuse(r *evidence.Run) *result.Failure {
	for _, w := range witnesses(r, r.Last) {
		if f := failureOf(diagnose.Misuse(&w)); f != nil {
			return f
		}
	}
	return nil
}

// withVerbsError gives a failure of programs the cause that their ledgers show, if any.
func withVerbsError(r *evidence.Run, f *result.Failure) *result.Failure {
	behind := failureOf(diagnose.ProgramFailure(witnesses(r, r.Last)))
	if behind == nil {
		return f
	}
	behind.Message += "\n" + f.Message
	return behind
}

// observedAccount says what the ledgers know of a run that ended with no sure cause, or
// else that there could have been ledgers.
func observedAccount(r *evidence.Run) string {
	account := diagnose.Account(witnesses(r, r.AtEnd))
	if slices.ContainsFunc(r.Programs, func(p evidence.Program) bool { return p.Launched && !p.Observe && r.AtEnd.Program(&p).Exit == nil }) {
		account += "\nSet observe = true on the programs at both ends, and rdmactl can say what they are waiting for."
	}
	return account
}

// observerWarnings tells of programs that could not be observed, and of unsafe settings in those that were.
func observerWarnings(r *evidence.Run) (warnings []string) {
	for i := range r.Programs {
		p := &r.Programs[i]
		ledger := r.Ledger(p)
		if ledger == nil {
			continue
		}
		if why := ledger.Blind(); why != "" {
			warnings = append(warnings, fmt.Sprintf("%s was not observed, so its verbs figures are null: %s.", title(r, p), why))
			continue
		}
		if ledger.Gaps&observe.UnreadableBuffer != 0 {
			warnings = append(warnings, title(r, p)+" sent from memory that strict could not read, so changes to those buffers were not looked for.")
		}
		if ledger.Misuse != nil {
			continue // the failure says more
		}
		for _, what := range ledger.Unsafe() {
			warnings = append(warnings, fmt.Sprintf("%s is unsafe: %s.", title(r, p), what))
		}
	}
	return warnings
}

// unhitCall finds a fault that was to fail a call, in programs that never made it.
func unhitCall(r *evidence.Run) *result.Failure {
	for i := range r.Case.Faults {
		f := &r.Case.Faults[i]
		if f.Call == "" || r.Reports[f.Host] == nil {
			continue
		}
		hit := slices.ContainsFunc(r.Programs, func(p evidence.Program) bool {
			ledger := r.Ledger(&p)
			return p.Host == f.Host && ledger != nil && ledger.MadeToFail[observe.CallNamed(f.Call)] == f.Nth
		})
		if !hit {
			return Failuref(msgr.CauseFaultNotApplied, "The %s fault on %s failed no call: no observed program there made call %d of %s while it was in force.",
				f.Kind, r.Name(f.Host), f.Nth, f.Call)
		}
	}
	return nil
}
