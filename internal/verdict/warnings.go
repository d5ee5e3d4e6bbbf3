package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// noticeablePause is the shortest pause of an agent that is worth a warning.
const noticeablePause = time.Second

// pauses warns of agents that did not run for a while. The watchdog has left that
// time out, but the figures have not.
func pauses(r *evidence.Run) []string {
	var hosts []string
	var longest time.Duration
	for i := range r.Jobs {
		if pause := r.Latest(i).LongestPause; pause >= noticeablePause {
			hosts, longest = append(hosts, r.Name(i)), max(longest, pause)
		}
	}
	const consequence = " The gap in the figures is not the fabric's."
	switch len(hosts) {
	case 0:
		return nil
	case 1:
		return []string{fmt.Sprintf("The agent of %s did not run for %s: its process or its machine was paused."+consequence, hosts[0], quantity.FormatDuration(longest))}
	}
	return []string{fmt.Sprintf("The agents of %s did not run for up to %s: their processes or machines were paused."+consequence, someOf(hosts), quantity.FormatDuration(longest))}
}

// shortfalls warns of finished traffic whose figures cover less than was asked for.
func shortfalls(r *evidence.Run, run *result.Run) (warnings []string) {
	for i := range r.Case.Traffic {
		name := r.Case.Traffic[i].Name
		figures := run.Traffic[name]
		if figures == nil || !r.Finished {
			continue
		}
		if late := figures.StartedNS; figures.MessagesSent == 0 && late != nil && time.Duration(*late) >= r.Case.Warmup+r.Case.Duration {
			warnings = append(warnings, fmt.Sprintf("Traffic %q measured nothing: the duration had ended when its turn came.", name))
		} else if figures.MessagesSent == 0 {
			warnings = append(warnings, fmt.Sprintf(
				"Traffic %q measured nothing: no message was submitted between the end of the warm-up and the end of the duration.", name))
		}
		var behind time.Duration
		for _, f := range r.Flows[i] {
			behind = max(behind, r.EndReport(f.From).Behind)
		}
		if behind > r.Case.Duration/100 {
			warnings = append(warnings, fmt.Sprintf(
				"Traffic %q could not keep to its rate: a flow was %s behind when the duration ended. What it never sent is not in the latency.",
				name, quantity.FormatDuration(behind)))
		}
	}
	return warnings
}

// programWarnings passes on what the agents noticed of the programs that ran.
func programWarnings(r *evidence.Run) (warnings []string) {
	printed := make([]program.Printed, len(r.Programs))
	for i := range r.Programs {
		p := &r.Programs[i]
		printed[i].Program = &p.Bound
		if report := r.Reports[p.Host]; report != nil {
			printed[i].Sample, printed[i].Output = report.Sample.Programs[p.Name], report.Outputs[p.Name]
		}
	}
	doubts := program.Doubts(printed)
	for i, end := range printed {
		if exit := end.Sample.Exit; exit != nil && exit.Error != "" {
			continue
		}
		for _, warning := range append(slices.Clip(end.Sample.Warnings), doubts[i], cmp.Or(neverReady(end), endedEarly(end, len(r.Programs[i].After) > 0, r.Ended))) {
			if warning != "" {
				warnings = append(warnings, title(r, &r.Programs[i])+" "+warning)
			}
		}
	}
	return warnings
}

// neverReady is a warning if only its end released what waited for a program. One that
// failed or was stopped has a better explanation.
func neverReady(p program.Printed) string {
	exit := p.Sample.Exit
	// A port is looked at only now and then, so a brief listener may have been missed.
	if exit == nil || exit.Code != 0 || exit.Stopped || p.Sample.Ready || p.Program.Ready == "" || p.Program.ReadyPort != 0 {
		return ""
	}
	return fmt.Sprintf("ended without printing its ready pattern, %q. Whatever comes after it waited until it had ended.", p.Program.Ready)
}

// endedEarly is a warning if a service was gone for most of a case. Many a server ends with its one client, which is no fault.
func endedEarly(p program.Printed, waited bool, caseTook time.Duration) string {
	exit := p.Sample.Exit
	if !p.Program.Service || exit == nil || exit.Code != 0 || exit.Stopped || exit.Elapsed >= caseTook/2 {
		return ""
	}
	if waited || p.Sample.Restarts > 0 {
		return "" // it began late, so a short life may have lasted to the end
	}
	return fmt.Sprintf("is a service, and exited by itself after %s of a case that took %s. If it went into the background, it was killed: keep it in the foreground.",
		quantity.FormatDuration(exit.Elapsed), quantity.FormatDuration(caseTook))
}
