package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// ExplainCasualty gives the cause that the case would have, if it had only some flows and ended
// now. One of them must have a trouble, or be among the stalled.
func ExplainCasualty(now *evidence.Run, flows []layout.Flow, stalled []evidence.StalledFlow) evidence.Casualty {
	alone := *now
	alone.Stalled, alone.Last = stalled, troublesOf(now.Last, flows)
	f := cmp.Or(firstTrouble(&alone, false), firstTrouble(&alone, true), stall(&alone))
	f.AtNS = int64(now.Ended)
	named := func(flow layout.Flow) bool {
		return len(f.Ends) > 0 && f.Ends[0].Host == now.EndName(flow.From) && f.Ends[1].Host == now.EndName(flow.To)
	}
	return evidence.Casualty{Flow: flows[max(0, slices.IndexFunc(flows, named))], Failure: f}
}

// troublesOf is the samples without the troubles of other flows.
func troublesOf(all evidence.Samples, flows []layout.Flow) evidence.Samples {
	own := map[layout.EndRef]bool{}
	for _, f := range flows {
		for _, e := range []layout.EndRef{f.From, f.To} {
			own[layout.EndRef{Host: e.Host, Part: e.Part, Connection: e.Connection}] = true
			own[layout.EndRef{Host: e.Host, Part: e.Part, Connection: messenger.NoLink}] = true
		}
	}
	samples := slices.Clone(all)
	for host := range samples {
		samples[host].Trouble = slices.DeleteFunc(slices.Clone(samples[host].Trouble), func(t control.Trouble) bool {
			return !own[layout.EndRef{Host: host, Part: t.Traffic, Connection: t.Link}]
		})
	}
	return samples
}

// outlived is the failure of a case that went on without some flows: whatever ended it
// early, or else its first casualty. One that the case does not expect comes before one that it does.
func outlived(r *evidence.Run) *result.Failure {
	failures := slices.DeleteFunc([]*result.Failure{
		r.Imposed, failedFault(r), overrun(r), misuse(r), failedProgram(r), r.ObservedStall, stalledProgram(r), timeout(r),
	}, func(f *result.Failure) bool { return f == nil })
	for _, c := range r.Casualties {
		failures = append(failures, casualtyFailure(r, c))
	}
	unexpected := func(f *result.Failure) bool { return !slices.Contains(r.Case.ExpectFailure, f.Cause) }
	return new(*failures[max(0, slices.IndexFunc(failures, unexpected))])
}

// casualtyFailure asks the last ledgers too. Only they can show a lost wake-up, since to look for one would cure it.
func casualtyFailure(r *evidence.Run, c evidence.Casualty) *result.Failure {
	at := slices.IndexFunc(r.Stalled, func(s evidence.StalledFlow) bool { return s.Flow == c.Flow })
	if at < 0 || c.Resumed > 0 || r.Reports[c.From.Host] == nil || r.Reports[c.To.Host] == nil ||
		r.EndReport(c.From).Ledger.Stranded+r.EndReport(c.To).Ledger.Stranded == 0 {
		return c.Failure
	}
	alone := *r
	alone.Stalled = r.Stalled[at : at+1]
	f := stall(&alone)
	if f.AtNS = c.Failure.AtNS; f.Cause != msgr.CauseLostWakeup {
		return c.Failure
	}
	return f
}

// ListCasualties adds the flows that a run went on without, whether or not it has ended.
func ListCasualties(r *evidence.Run, run *result.Run) {
	const mostTold = 10
	var lines []string
	for i, c := range r.Casualties {
		f := casualtyFailure(r, c)
		flow := result.FailedFlow{Traffic: f.Traffic, From: r.EndName(c.From), To: r.EndName(c.To), Cause: f.Cause, Message: f.Message, AtNS: f.AtNS}
		line := fmt.Sprintf("After %s, %s → %s of %q failed with %s", quantity.FormatDuration(time.Duration(f.AtNS)), flow.From, flow.To, f.Traffic, f.Cause)
		if c.Resumed > 0 {
			flow.ResumedNS = new(int64(c.Resumed))
			line += ", and moved again after " + quantity.FormatDuration(c.Resumed)
		}
		if run.FailedFlows = append(run.FailedFlows, flow); i < mostTold {
			lines = append(lines, line+".")
		}
	}
	if len(lines) == 0 {
		return
	}
	all := len(r.Casualties) + r.MoreCasualties
	if all > mostTold {
		lines = append(lines, fmt.Sprintf("The result's failed_flows has the first %d.", len(r.Casualties)))
	}
	story := fmt.Sprintf("The case kept going through %s:\n  %s", quantity.FormatCount(all, "failure"), strings.Join(lines, "\n  "))
	if run.Failure == nil {
		run.Warnings = append(run.Warnings, story)
	} else {
		run.Failure.Message += "\n" + story
	}
}
