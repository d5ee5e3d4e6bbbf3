package verdict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// failedProgram tells of those that had failed when the run ended. What failed
// after that may only have missed a peer that was stopped.
func failedProgram(r *evidence.Run) *result.Failure {
	if r.Last == nil {
		return nil
	}
	var accounts []string
	for i := range r.Programs {
		p := &r.Programs[i]
		exit := r.Last.Program(p).Exit
		if !exit.Failed() {
			continue
		}
		how := fmt.Sprintf("exited with status %d", exit.Code)
		if exit.Error != "" {
			how = "could not run: " + exit.Error
		} else if exit.Signal != "" {
			how = "was killed by " + exit.Signal
		}
		accounts = append(accounts, fmt.Sprintf("%s %s.%s", title(r, p), how, lastLines(r, p)))
	}
	if accounts == nil {
		return nil
	}
	return withVerbsError(r, Failuref(msgr.CauseProgramFailed, "%s", strings.Join(accounts, "\n")))
}

func stalledProgram(r *evidence.Run) *result.Failure {
	at := slices.IndexFunc(r.Programs, func(p evidence.Program) bool { return p.Stalled })
	if at < 0 {
		return nil
	}
	p, s := &r.Programs[at], r.AtEnd
	f := Failuref(msgr.CauseUnexplainedStall, "%s stalled: its progress stayed at %s for %s.",
		title(r, p), strconv.FormatFloat(*s.Program(p).Progress, 'f', -1, 64), quantity.FormatDuration(r.Case.StallAfter))
	if p.Service {
		f.Message = fmt.Sprintf("%s stalled: it is a service, and printed no line of progress for %s.", title(r, p), quantity.FormatDuration(r.Case.StallAfter))
	}
	if paused := slices.IndexFunc(r.Programs, func(p evidence.Program) bool { return s.Program(&p).Paused }); paused >= 0 {
		f.Cause = msgr.CauseReceiverPaused
		f.Message += fmt.Sprintf(" %s is paused.", title(r, &r.Programs[paused]))
	}
	if explained := ObservedStall(r, r.Case.StallAfter); explained != nil {
		return explained
	}
	f.Message += lastLines(r, p) + observedAccount(r)
	return f
}

// unfinishedPrograms says what each program was waiting for at a timeout.
func unfinishedPrograms(r *evidence.Run) (account string) {
	s := r.AtEnd
	for i := range r.Programs {
		switch p := &r.Programs[i]; {
		case p.Finished(s):
		case !p.Launched:
			account += fmt.Sprintf("\n%s had not started.", title(r, p))
		case p.ReadyPort != 0 && !s.Program(p).Ready:
			account += fmt.Sprintf("\n%s was not ready: it had not listened on port %d%s.%s", title(r, p), p.ReadyPort, orPattern(p.Ready), lastLines(r, p))
		case p.Ready != "" && !s.Program(p).Ready:
			account += fmt.Sprintf("\n%s had not printed its ready pattern, %q.%s", title(r, p), p.Ready, lastLines(r, p))
		default:
			account += fmt.Sprintf("\n%s had not ended.%s", title(r, p), lastLines(r, p))
		}
	}
	return account + observedAccount(r)
}

func orPattern(ready string) string {
	if ready == "" {
		return ""
	}
	return fmt.Sprintf(", or had not printed %q", ready)
}

// uncollected warns of files that a program left, and that were not brought back.
func uncollected(r *evidence.Run) (warnings []string) {
	for i := range r.Programs {
		if p := &r.Programs[i]; len(p.Uncollected) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s has files that were not collected: %s.", title(r, p), strings.Join(p.Uncollected, "; ")))
		}
	}
	return warnings
}

func title(r *evidence.Run, p *evidence.Program) string {
	return fmt.Sprintf("Program %q on %s", p.Name, r.Name(p.Host))
}

func lastLines(r *evidence.Run, p *evidence.Program) string {
	const mostLines, mostBytes = 10, 2000
	report := r.Reports[p.Host]
	if report == nil {
		return ""
	}
	output := strings.TrimSpace(report.Outputs[p.Name])
	if output == "" {
		return ""
	}
	lines := strings.Split(strings.ToValidUTF8(output[max(0, len(output)-mostBytes):], ""), "\n")
	return " The last that it printed:\n  " + strings.Join(lines[max(0, len(lines)-mostLines):], "\n  ")
}
